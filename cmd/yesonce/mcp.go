package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/caller/bridge"
	"github.com/yesonce/yesonce/internal/caller/setup"
	"github.com/yesonce/yesonce/internal/mcpimport"
)

func newMCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve a running gate's tools to an MCP host, on standard input and output",
		Long: "An MCP host starts this command, with YESONCE_URL and an agent's YESONCE_TOKEN in its environment.\n" +
			"A host that speaks HTTP can call the gate's /mcp directly instead.",
		Example: "  claude mcp add yesonce --env YESONCE_TOKEN=TOKEN -- yesonce mcp",
		Args:    takes(0, 0),
	}
	flags := addConnectionFlags(cmd)
	host := cmd.Flags().String("host", "", "use the address and token that an import saved for this host")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *host != "" {
			imported, err := mcpimport.FindHost(*host)
			if err != nil {
				return err
			}
			saved, _ := setup.LoadAccess(bridgeAccess(imported)) // an import replaces one that cannot be read
			if !flags.useSaved(saved) {
				return fmt.Errorf("%s has no token for the gate at %s; run `yesonce import mcp FILE --write` on its file, or set YESONCE_TOKEN",
					imported.Title, cmp.Or(flags.url, defaultGateURL))
			}
		}
		if err := flags.resolve(); err != nil {
			return err
		}
		options := bridge.Options{URL: flags.url, Token: flags.token, Version: buildVersion(), RetryFor: commandRetryFor}
		return bridge.Serve(cmd.Context(), options, cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return cmd
}
