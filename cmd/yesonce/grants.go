package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/policy"
	"github.com/yesonce/yesonce/internal/text/visible"
)

func newGrantCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the grants in force", Args: takes(0, 0)}
	revoke := &cobra.Command{Use: "revoke ID", Short: "End a grant; what it allowed and has not started returns to the inbox", Args: takes(1, 1)}
	return commandGroup(&cobra.Command{
		Use:     "grant",
		Aliases: []string{"grants"},
		Short:   "List and revoke grants",
		Long:    "A grant lets an agent do something for a while without asking. `yesonce accept ID --for 1h` makes one.",
	}, asClient(list, (*session).listGrants), asClient(revoke, (*session).revokeGrant))
}

func (s *session) listGrants([]string) error {
	grants, err := s.Grants(s.ctx)
	switch {
	case err != nil:
		return err
	case len(grants) == 0:
		return s.answer(api.GrantList{Grants: grants}, "No grant is in force. Make one with: yesonce accept ID --for 1h\n")
	}
	rows := [][]string{{"ID", "ENDS", "USED", "BY", "AGENT", "SCOPE", "MADE WITH", "WHEN"}}
	for _, g := range grants {
		rows = append(rows, []string{g.ID, localTime(g.ExpiresAt), fmt.Sprintf("%d/%d", g.Used, g.Uses), g.By, g.Agent, g.Scope, g.Summary, cmp.Or(g.When, "-")})
	}
	return s.answer(api.GrantList{Grants: grants}, table(rows))
}

func (s *session) revokeGrant(args []string) error {
	grant, err := s.RevokeGrant(s.ctx, args[0])
	if err != nil {
		return err
	}
	return s.answer(grant, fmt.Sprintf("%s has ended, after %d of %d uses. Whatever it allowed and has not started is back in the inbox.\n",
		visible.Line(grant.ID), grant.Used, grant.Uses))
}

func addGrantFlags(cmd *cobra.Command) *api.GrantTerms {
	terms := &api.GrantTerms{Uses: new(int)}
	cmd.Flags().StringVar(&terms.For, "for", "", "also make a grant that allows the same for this long, such as 1h; at most 24h")
	cmd.Flags().IntVar(terms.Uses, "uses", action.DefaultGrantUses, "with --for: the most actions that the grant allows")
	cmd.Flags().StringVar(&terms.Scope, "scope", api.ScopeArgs, "with --for: args (equal arguments), target (this target) or tool (any arguments)")
	completeFlag(cmd, "scope", api.ScopeArgs, api.ScopeTarget, api.ScopeTool)
	cmd.Flags().StringVar(&terms.When, "when", "", "with --for: a condition, as in a policy")
	return terms
}

func asksForGrant(cmd *cobra.Command) bool {
	return slices.ContainsFunc([]string{"for", "uses", "scope", "when"}, cmd.Flags().Changed)
}

// acceptWithGrant says what the grant will cover before it asks, and again once it is made.
func (s *session) acceptWithGrant(id, digest, note string, asked api.GrantTerms) error {
	// An unset shell variable must not widen the grant.
	if s.cmd.Flags().Changed("when") && asked.When == "" {
		return errors.New("--when is empty; give a condition, or leave the flag out")
	}
	if api.IsChangesetID(id) {
		return errors.New("no grant can be made with a changeset; accept it without --for, --uses, --scope and --when")
	}
	terms, err := policy.GrantRequest{For: asked.For, Uses: asked.Uses, Scope: asked.Scope, When: asked.When}.Terms()
	if err != nil {
		return err
	}
	a, err := s.Get(s.ctx, id)
	if err != nil {
		return err
	}
	covers := visible.Line(fmt.Sprintf("For %s, and for at most %d actions, nobody is asked: %s",
		asked.For, terms.Uses, terms.Scope.Words(a.Agent, a.Tool, a.Target, terms.When)))
	if digest, err = s.confirmedDigest(id, digest, covers+"\nAccept it, and make that grant?"); err != nil {
		return err
	}
	a, err = s.AcceptWithGrant(s.ctx, id, digest, note, asked)
	if err := s.printOutcome(a, err); err != nil || s.json || a.State == api.Rejected {
		return err
	}
	var made string
	for _, d := range a.Decisions {
		made = cmp.Or(d.Grant, made)
	}
	return s.printMadeGrant(made)
}

// printMadeGrant reads the grant, since a command that is run again names the one that it made the first time.
func (s *session) printMadeGrant(id string) error {
	g, err := s.Grant(s.ctx, id)
	switch {
	case err != nil:
		return fmt.Errorf("the grant %s was made, and cannot be read now: %w", id, err)
	case !g.InForce:
		return s.print(fmt.Sprintf("\nThe grant %s, which was made with this accept, has ended.\n", visible.Line(g.ID)))
	}
	return s.print(fmt.Sprintf("\nUntil %s, and for at most %d actions, nobody is asked: %s\nA deny or a review policy still wins. To end it sooner: yesonce grant revoke %s\n",
		localTime(g.ExpiresAt), g.Uses, visible.Line(g.Covers), visible.Line(g.ID)))
}
