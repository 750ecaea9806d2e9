package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/store"
)

func newTokenCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke tokens, and restore revoked names",
		Long:  "These commands work on the gate's database, whether or not the gate is running.",
	}, newTokenCreateCommand(), newTokenListCommand(), newTokenTeamsCommand(), newTokenRevokeCommand(), newTokenRestoreCommand())
}

func newTokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Create a token, and print only that",
		Long: "Creates a token, and the name if it is new. The token is shown once: only its hash is kept.\n" +
			"A name has one role. Groups, teams or an owner that are given replace those it had.",
		Example: "  yesonce token create ana --role reviewer --group finance\n  yesonce token create billing-bot --role agent --owner ana --team payments",
		Args:    oneName,
	}
	role := cmd.Flags().String("role", "", "agent, reviewer, auditor or admin")
	completeFlag(cmd, "role", "agent", "reviewer", "auditor", "admin")
	groups := cmd.Flags().StringArray("group", nil, "a group that policies can ask for (repeat it, or separate by commas)")
	teams := cmd.Flags().StringArray("team", nil, "an agent's team, or a person's teams (repeat it, or separate by commas)")
	owner := cmd.Flags().String("owner", "", "for an agent: the person who answers for it")
	var who action.Principal
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if *role == "" {
			return errors.New("--role is required: agent, reviewer, auditor or admin")
		}
		who = action.Principal{Name: args[0], Role: action.Role(*role), Groups: auth.SplitGroups(strings.Join(*groups, ",")), Owner: *owner}
		// An empty --team, as from an unset variable, must not make an agent whose actions everyone sees.
		if who.Teams = auth.SplitGroups(strings.Join(*teams, ",")); cmd.Flags().Changed("team") && len(who.Teams) == 0 {
			return errors.New("--team is empty; name a team, or leave the flag out")
		}
		return nil
	}
	return onDatabase(cmd, withAuth, func(ctx context.Context, access *auth.Service, _ []string) (string, error) {
		token, err := access.CreateToken(ctx, auth.Operator, who)
		if err == nil {
			warnOfUnknownOwner(cmd, access, who.Name)
		}
		return token, err
	})
}

// warnOfUnknownOwner only warns, because single sign-on may bring the owner later.
func warnOfUnknownOwner(cmd *cobra.Command, access *auth.Service, agent string) {
	names, _ := access.Names(cmd.Context(), auth.Operator) // the token is made, and must be printed whatever fails now
	for _, n := range names {
		if n.Name == agent && n.OwnerUnknown {
			cmd.PrintErrf("yesonce: warning: nobody with access is named %q, so not_owner bars nobody; check the spelling with yesonce token list\n", n.Owner)
		}
	}
}

func newTokenListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the names, and the ids of their tokens", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return onDatabase(cmd, withAuth, func(ctx context.Context, access *auth.Service, _ []string) (string, error) {
		names, err := access.Names(ctx, auth.Operator)
		if err == nil && *asJSON {
			return "", printJSON(cmd.OutOrStdout(), map[string][]auth.Name{"names": names})
		}
		return nameTable(names), err
	})
}

func nameTable(names []auth.Name) string {
	if len(names) == 0 {
		return "No names yet. Make one with: yesonce token create NAME --role ROLE"
	}
	rows := [][]string{{"NAME", "ROLE", "TEAMS", "GROUPS", "OWNER", "STATUS", "TOKEN IDS"}}
	for _, n := range names {
		status := "active"
		if n.Revoked {
			status = "revoked"
		}
		if n.OIDC {
			status += ", OIDC"
		}
		if n.OwnerUnknown {
			n.Owner += " (unknown)"
		}
		ids := make([]string, len(n.Tokens))
		for i, token := range n.Tokens {
			ids[i] = token.ID
		}
		rows = append(rows, []string{
			n.Name, string(n.Role), cmp.Or(strings.Join(n.Teams, ","), "-"), cmp.Or(strings.Join(n.Groups, ","), "-"),
			cmp.Or(n.Owner, "-"), status, cmp.Or(strings.Join(ids, ","), "-"),
		})
	}
	return table(rows)
}

func newTokenTeamsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "teams NAME (TEAM... | --none)",
		Short:   "Replace a name's teams",
		Long:    "Replaces a name's teams, for all its tokens and sessions. An agent's earlier actions stay with the team that it had.",
		Example: "  yesonce token teams ana payments platform",
	}
	none := cmd.Flags().Bool("none", false, "take the name out of every team")
	var teams []string
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if teams = auth.SplitGroups(strings.Join(args[min(len(args), 1):], ",")); len(args) == 0 || *none == (len(teams) > 0) {
			return errors.New("give a name, and then either its teams or --none")
		}
		return nil
	}
	return onDatabase(cmd, withAuth, func(ctx context.Context, access *auth.Service, args []string) (string, error) {
		err := access.SetTeams(ctx, auth.Operator, args[0], teams)
		return fmt.Sprintf("%s is in %s.", args[0], cmp.Or(strings.Join(teams, ", "), "no team")), err
	})
}

func newTokenRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke NAME",
		Short: "End all of a name's tokens, links and web sessions at once",
		Args:  oneName,
	}
	id := cmd.Flags().String("id", "", "end only the token with this id, as listed")
	return onDatabase(cmd, withAuth, func(ctx context.Context, access *auth.Service, args []string) (string, error) {
		name := args[0]
		// An empty --id, as from an unset variable, must not end everything.
		if cmd.Flags().Changed("id") {
			return "Revoked token " + *id + " of " + name + ".", access.RevokeToken(ctx, auth.Operator, name, *id)
		}
		return "Revoked " + name + ".", access.Revoke(ctx, auth.Operator, name)
	})
}

func newTokenRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore NAME",
		Short: "Let a revoked name have access again",
		Long:  "Restores a revoked name, with its keys, history and teams. Its old tokens, sessions, groups and owner stay gone.",
		Args:  oneName,
	}
	role := cmd.Flags().String("role", "", "for a person: another role than the one they had")
	completeFlag(cmd, "role", "reviewer", "auditor", "admin")
	return onDatabase(cmd, withAuth, func(ctx context.Context, access *auth.Service, args []string) (string, error) {
		err := access.Restore(ctx, auth.Operator, args[0], action.Role(*role))
		return fmt.Sprintf("%[1]s has access. Give it a token with: yesonce token create %[1]s --role ROLE", args[0]), err
	})
}

func newLoginLinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login-link NAME",
		Short: "Print a link that signs a person in to the inbox, once",
		Long:  fmt.Sprintf("Prints a link that works once, within %.0f minutes. It opens a page whose button signs in as NAME.", auth.LinkLifetime.Minutes()),
		Args:  oneName,
	}
	database := addDatabaseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withAuth(database, func(access *auth.Service) error {
			path, err := access.LoginLink(cmd.Context(), auth.Operator, args[0])
			return printLine(cmd, database.publicURL()+path, err)
		})
	}
	return cmd
}

func oneName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one name, not %d: %s", len(args), cmd.UseLine())
	}
	return nil
}

// withAuth opens the database for one change, and adds its advice to a refusal.
func withAuth(database *databaseFlags, use func(*auth.Service) error) error {
	err := database.withStore(func(st *store.Store) error { return use(auth.New(st, slog.Default())) })
	if refusal, ok := errors.AsType[*action.Error](err); ok {
		return fmt.Errorf("%w %s", refusal, refusal.Next)
	}
	return err
}
