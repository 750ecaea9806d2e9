package mcpserver

import (
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/yesonce/yesonce/internal/rules"
)

// maxRuleBytes bounds the bodies in one answer. The first rule always comes whole.
const maxRuleBytes = 32 << 10

type ruleView struct {
	ID      string   `json:"id"`
	Title   string   `json:"title"`
	Trigger string   `json:"trigger"`
	Tags    []string `json:"tags,omitempty"`
	Project string   `json:"project,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	Score   float64  `json:"score,omitempty"`
	Body    string   `json:"body,omitempty"`
}

type ruleAnswer struct {
	Rules     []ruleView `json:"rules"`
	Missing   []string   `json:"missing,omitempty"`
	LeftOut   []string   `json:"left_out,omitempty"`
	Truncated bool       `json:"truncated"`
	Next      string     `json:"next"`
}

func viewOfRule(r *rules.Rule, score float64, body string) ruleView {
	return ruleView{r.ID, r.Title, r.Trigger, r.Tags, r.Project, r.Paths, score, body}
}

func (c *call) listRules(in input) (*mcp.CallToolResult, error) {
	listing, err := c.Rules().List(rules.Query{Text: in.Q, Tag: in.Tag, Project: in.Project, Limit: in.Limit})
	if err != nil {
		return nil, err
	}
	answer := ruleAnswer{Rules: []ruleView{}, Truncated: listing.Truncated, Next: "Call read_rules with the ids of those whose trigger fits your task."}
	for _, match := range listing.Matches {
		answer.Rules = append(answer.Rules, viewOfRule(match.Rule, match.Score, ""))
	}
	if listing.Truncated {
		answer.Next += fmt.Sprintf(" These are %d of %d: narrow q, or raise limit.", len(answer.Rules), listing.Total)
	} else if listing.Total == 0 {
		answer.Next = "No accepted rule matches. Try other words, or go on without one."
	}
	if listing.Note != "" {
		answer.Next = listing.Note + " " + answer.Next
	}
	return say(answer), nil
}

func (c *call) readRules(in input) (*mcp.CallToolResult, error) {
	answer := ruleAnswer{Rules: []ruleView{}, Next: "Follow each rule where its trigger applies, and only for the files that match its paths, if it has any."}
	size := 0
	for _, id := range in.IDs {
		rule, err := c.Rules().Get(id)
		switch {
		case err != nil:
			answer.Missing = append(answer.Missing, id)
		case size > 0 && size+len(rule.Body) > maxRuleBytes:
			answer.LeftOut = append(answer.LeftOut, id)
		default:
			size += len(rule.Body)
			answer.Rules = append(answer.Rules, viewOfRule(rule, 0, rule.Body))
		}
	}
	if answer.Missing != nil {
		answer.Next += " The missing ids are no active rules: take ids from list_rules."
	}
	if answer.Truncated = answer.LeftOut != nil; answer.Truncated {
		answer.Next += " The answer is full: call read_rules again with the ids in left_out."
	}
	result := say(answer)
	result.IsError = len(answer.Rules) == 0
	return result, nil
}
