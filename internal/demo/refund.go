package demo

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/tool"
)

type refundArgs struct {
	Charge string      `json:"charge"`
	Cents  wholeNumber `json:"cents"`
}

type charge struct {
	Description string        `json:"description"`
	Cents       wholeNumber   `json:"cents"`
	Refunds     []refundEntry `json:"refunds"`
}

type refundEntry struct {
	Action string      `json:"action"`
	Cents  wholeNumber `json:"cents"`
}

func refund(dir directory) tool.Definition {
	files := fileTool[refundArgs]{
		plan: func(a refundArgs) string {
			return fmt.Sprintf("Add a refund of %s to %s", dollars(a.Cents), dir.path("charges/"+a.Charge+".json"))
		},
		look: dir.lookAtCharge, write: dir.refund,
	}
	return tool.Definition{
		Name: "refund", Description: "Refund all or part of a charge. It cannot be undone.",
		Input: []byte(`{"type": "object", "required": ["charge", "cents"], "additionalProperties": false, "properties": {
			"charge": {"type": "string", "pattern": "^[A-Za-z0-9_]{1,64}$", "description": "ch_881, ch_907 or ch_912"},
			"cents": {"type": "integer", "minimum": 1, "maximum": 100000000}}}`),
		Summary: `Refund {{args.cents | money:"USD"}} on {{args.charge}}`, Target: "charge/{{args.charge}}",
		// The charge lists the actions that refunded it, so a second send changes nothing.
		Executor: files, SafeResend: true, Preview: files.preview, Settings: "demo refund",
	}
}

func (dir directory) charge(id string) (path string, c charge, err error) {
	path, content, err := dir.read("charges", id, ".json")
	if err == nil {
		err = json.Unmarshal(content, &c)
	}
	return path, c, err
}

func (dir directory) lookAtCharge(a refundArgs) (*action.Preview, error) {
	_, c, err := dir.charge(a.Charge)
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("%s\nPaid             %s\nRefunded so far  %s\nThis refund      %s\n",
		c.Description, dollars(c.Cents), dollars(c.refunded()), dollars(a.Cents))
	left := c.Cents - c.refunded()
	sentence := fmt.Sprintf("Leaves %s of the %s paid", dollars(left-a.Cents), dollars(c.Cents))
	if a.Cents > left {
		sentence = action.WillFail + "only " + dollars(left) + " is left to refund"
		text += "That is more than is left, so it will fail.\n"
	}
	return &action.Preview{Kind: action.PreviewText, Text: text, Effect: sentence, Compared: text}, nil
}

func (dir directory) refund(a refundArgs, actionID string) (string, error) {
	path, c, err := dir.charge(a.Charge)
	if err != nil {
		return "", err
	}
	output := fmt.Sprintf("Refunded %s on %s. The refund is in %s\n", dollars(a.Cents), a.Charge, path)
	if slices.ContainsFunc(c.Refunds, func(p refundEntry) bool { return p.Action == actionID }) {
		return output, nil
	}
	if left := c.Cents - c.refunded(); a.Cents > left {
		return "", fmt.Errorf("only %s of %s is left to refund", dollars(left), a.Charge)
	}
	c.Refunds = append(c.Refunds, refundEntry{actionID, a.Cents})
	content, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return "", err
	}
	return output, replaceFile(path, append(content, '\n'))
}

func (c charge) refunded() (cents wholeNumber) {
	for _, p := range c.Refunds {
		cents += p.Cents
	}
	return cents
}

func dollars(cents wholeNumber) string { return fmt.Sprintf("$%d.%02d", cents/100, cents%100) }
