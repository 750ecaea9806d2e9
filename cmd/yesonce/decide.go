package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/api"
)

const digestUsage = "the digest of the revision that you read; a script needs it once the action has changed"

func newAcceptCommand() *cobra.Command {
	var digest, note string
	cmd := &cobra.Command{
		Use:   "accept ID",
		Short: "Say yes to an action or a changeset",
		Long:  "Say yes to one revision of an action. Without --digest it shows the action, and on a terminal asks first.",
		Args:  takes(1, 1),
	}
	cmd.Flags().StringVar(&digest, "digest", "", digestUsage)
	cmd.Flags().StringVar(&note, "note", "", "a note for the history")
	grant := addGrantFlags(cmd)
	return asClient(cmd, func(s *session, args []string) error {
		if asksForGrant(cmd) {
			return s.acceptWithGrant(args[0], digest, note, *grant)
		}
		digest, err := s.confirmedDigest(args[0], digest, "Accept it?")
		if err != nil {
			return err
		}
		if api.IsChangesetID(args[0]) {
			return s.printChangeset(s.AcceptChangeset(s.ctx, args[0], digest, note))
		}
		return s.printOutcome(s.Accept(s.ctx, args[0], digest, note))
	})
}

func newRejectCommand() *cobra.Command {
	var reason string
	var mayRetry bool
	cmd := &cobra.Command{Use: "reject ID", Short: "Say no to an action or a changeset", Args: takes(1, 1)}
	cmd.Flags().StringVar(&reason, "reason", "", "why; the agent reads it")
	cmd.Flags().BoolVar(&mayRetry, "may-retry", false, "let the agent ask again")
	return asClient(cmd, func(s *session, args []string) error {
		if api.IsChangesetID(args[0]) {
			return s.printChangeset(s.RejectChangeset(s.ctx, args[0], reason, mayRetry))
		}
		return s.printOutcome(s.Reject(s.ctx, args[0], reason, mayRetry))
	})
}

func newCancelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel ID", Short: "Withdraw an action that has not started", Args: takes(1, 1)}
	return asClient(cmd, func(s *session, args []string) error {
		if api.IsChangesetID(args[0]) {
			return s.printChangeset(s.CancelChangeset(s.ctx, args[0]))
		}
		return s.printOutcome(s.Cancel(s.ctx, args[0]))
	})
}

func newResolveCommand() *cobra.Command {
	var resolution api.Resolution
	cmd := &cobra.Command{
		Use:   "resolve ID --happened yes|no",
		Short: "Say whether an uncertain or failed action took effect",
		Long:  "Say whether an uncertain or failed action took effect. Look at the target first: your word becomes the answer to `happened`.",
		Args:  takes(1, 1),
	}
	cmd.Flags().StringVar((*string)(&resolution.Happened), "happened", "", "yes or no")
	completeFlag(cmd, "happened", "yes", "no")
	cmd.Flags().BoolVar(&resolution.Retry, "retry", false, "with --happened no: run it again, counting your accept")
	cmd.Flags().StringVar(&resolution.Note, "note", "", "what you saw, for the history")
	cmd.Flags().StringVar(&resolution.Digest, "digest", "", digestUsage)
	return asClient(cmd, func(s *session, args []string) (err error) {
		var question string
		switch {
		case resolution.Happened == api.Yes && !resolution.Retry:
			question = "Record that it happened?"
		case resolution.Happened == api.No && !resolution.Retry:
			question = "Record that it did not happen?"
		case resolution.Happened == api.No:
			question = "Record that it did not happen, and run it again?"
		default:
			return errors.New("say --happened yes, or --happened no; only no goes with --retry")
		}
		if resolution.Digest, err = s.confirmedDigest(args[0], resolution.Digest, question); err != nil {
			return err
		}
		return s.printOutcome(s.Resolve(s.ctx, args[0], resolution))
	})
}

// confirmedDigest returns the given digest, or else shows the action and returns the digest of what it showed.
func (s *session) confirmedDigest(id, given, question string) (string, error) {
	if given != "" {
		return given, nil
	}
	// An unset shell variable must not turn "this revision" into "whatever is there now".
	if s.cmd.Flags().Changed("digest") {
		return "", errors.New("--digest is empty; give the digest that `yesonce show` printed, or leave the flag out")
	}
	detail, digest, revision, err := s.read(id)
	if err != nil {
		return "", err
	}
	asks := isTerminal(s.cmd.InOrStdin())
	if !asks && revision > 1 {
		return "", fmt.Errorf("%s is at revision %d, which may not be the one that you read; pass --digest with the digest that `yesonce show` prints", id, revision)
	}
	screen := s.out
	if s.json || asks {
		screen = s.cmd.ErrOrStderr()
	}
	if _, err := fmt.Fprintln(screen, detail); err != nil {
		return "", err
	}
	if asks {
		_, _ = fmt.Fprintf(screen, "%s [y/N] ", question)
		answer, _ := bufio.NewReader(s.cmd.InOrStdin()).ReadString('\n')
		if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
			return "", errors.New("nothing was decided")
		}
	}
	return digest, nil
}

// read returns an action or a changeset as it is shown to someone who decides on it.
func (s *session) read(id string) (detail, digest string, revision int, err error) {
	if api.IsChangesetID(id) {
		c, err := s.GetChangeset(s.ctx, id)
		if err != nil {
			return "", "", 0, err
		}
		return changesetDetail(c), c.Digest, c.Revision, nil
	}
	a, err := s.Get(s.ctx, id)
	if err != nil {
		return "", "", 0, err
	}
	return actionDetail(a), a.Digest, a.Revision, nil
}
