package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/text/visible"
)

func newHappenedCommand() *cobra.Command {
	var key, target, file string
	cmd := &cobra.Command{
		Use:   "happened (--key KEY | --target TARGET | TOOL [ARGS])",
		Short: "Ask whether something already happened",
		Long:  "Ask whether something already happened. The first line is yes, no, in_progress or maybe; each exits 0.",
		Example: "  yesonce happened --key refund-881\n" +
			`  yesonce happened refund '{"charge": "ch_1", "cents": 4200}'`,
		Args: takes(0, 2),
	}
	cmd.Flags().StringVar(&key, "key", "", "ask about the action with this key")
	cmd.Flags().StringVar(&target, "target", "", "ask about every action on this target")
	cmd.Flags().StringVarP(&file, "file", "f", "", "read TOOL's arguments from this file")

	return asClient(cmd, func(s *session, args []string) error {
		byContent := len(args) > 0 || file != ""
		switch {
		case key != "" && target == "" && !byContent:
			return s.printAnswer(s.HappenedByKey(s.ctx, key))
		case target != "" && key == "" && !byContent:
			return s.printAnswer(s.HappenedByTarget(s.ctx, target))
		case len(args) > 0 && key == "" && target == "":
			arguments, err := readArguments(args[1:], file, cmd.InOrStdin())
			if err != nil {
				return err
			}
			return s.printAnswer(s.HappenedByContent(s.ctx, args[0], arguments))
		default:
			return errors.New("ask in one way: --key KEY, or --target TARGET, or a tool and its arguments")
		}
	})
}

func (s *session) printAnswer(answer *api.Answer, err error) error {
	if err != nil {
		return err
	}
	text := fmt.Sprintf("%s\n%s\n", visible.Line(string(answer.Happened)), visible.Line(answer.Next))
	if len(answer.Actions) > 0 {
		text += "\n" + actionTable(answer.Actions)
	}
	if answer.Truncated {
		text += "More actions count towards this answer than are listed.\n"
	}
	return s.answer(answer, text)
}

func newListCommand() *cobra.Command {
	var filter api.Filter
	var states []string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List actions, newest first",
		Example: "  yesonce list --state pending,uncertain",
		Args:    takes(0, 0),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&states, "state", nil, "only actions in these states")
	completeFlag(cmd, "state", "draft", "pending", "approved", "running", "succeeded", "failed", "ran", "uncertain", "rejected", "expired", "cancelled")
	flags.StringVar(&filter.Tool, "tool", "", "only this tool's")
	flags.StringVar(&filter.Team, "team", "", "only this team's")
	flags.StringVar(&filter.Agent, "agent", "", "only this agent's")
	flags.StringVar(&filter.Target, "target", "", "only those on this target")
	flags.StringVarP(&filter.Query, "query", "q", "", "only those that hold these words")
	flags.IntVar(&filter.Limit, "limit", 50, "the size of the page, at most 200")
	flags.StringVar(&filter.Cursor, "cursor", "", "continue an earlier list")

	return asClient(cmd, func(s *session, _ []string) error {
		for _, state := range states {
			filter.States = append(filter.States, api.State(state))
		}
		page, err := s.List(s.ctx, filter)
		switch {
		case err != nil:
			return err
		case len(page.Actions) == 0:
			s.note("No actions.")
			return s.answer(page, "")
		}
		err = s.answer(page, actionTable(page.Actions))
		if page.Truncated {
			s.note("There are more: add --cursor " + page.Cursor)
		}
		return err
	})
}

func newShowCommand() *cobra.Command {
	var output bool
	var wait time.Duration
	cmd := &cobra.Command{Use: "show ID", Short: "Show an action or a changeset in full", Args: takes(1, 1)}
	cmd.Flags().BoolVar(&output, "output", false, "print only its whole output")
	cmd.Flags().DurationVar(&wait, "wait", 0, "first wait this long for the outcome, such as 90s or 2h")

	asClient(cmd, func(s *session, args []string) error {
		if api.IsChangesetID(args[0]) {
			return s.showChangeset(args[0], wait, output)
		}
		a, err := s.Wait(s.ctx, args[0], wait)
		switch {
		case err != nil:
			return err
		case output:
			return s.printOutput(a.ID)
		}
		return s.answer(a, actionDetail(a)+"\n"+visible.Line(a.Next)+"\n")
	})
	cmd.MarkFlagsMutuallyExclusive("output", "json")
	return cmd
}

// printOutput gives a file or a pipe the exact bytes, and a terminal nothing that it would act on.
func (s *session) printOutput(id string) error {
	output, err := s.Output(s.ctx, id)
	if err != nil {
		return err
	}
	if isTerminal(s.out) {
		return s.print(visible.Block(string(output)))
	}
	_, err = s.out.Write(output)
	return err
}
