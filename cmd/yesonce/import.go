package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/internal/caller/hosts"
	"github.com/yesonce/yesonce/internal/caller/setup"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/mcpimport"
	"github.com/yesonce/yesonce/internal/text/visible"
)

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp FILE",
		Short: "Move the MCP servers of a host's file behind the gate",
		Long: "Read the file of Claude Code, Claude Desktop, Codex, Cursor or VS Code. Print its servers as a block for yesonce.yaml,\n" +
			"and the one entry that replaces them in the host. --write changes both files, and keeps a backup of each.\n" +
			"Credentials go to private files in ~/.yesonce/secrets, and are never printed.",
		Example: "  yesonce import mcp .mcp.json\n  yesonce import mcp ~/.codex/config.toml --write",
		Args:    takes(1, 1),
	}
	write := cmd.Flags().Bool("write", false, "change both files, and save an agent's token for the host")
	hostName := cmd.Flags().String("host", "", "whose file it is: "+strings.Join(mcpimport.HostNames(), ", ")+" (default: told from the file)")
	gateURL := cmd.Flags().String("url", "", "the gate's address (default $YESONCE_URL, or that of the gate on this machine)")
	completeFlag(cmd, "host", mcpimport.HostNames()...)
	database := addDatabaseFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options := mcpimport.Options{
			File: args[0], Config: cmp.Or(database.configPath, os.Getenv("YESONCE_CONFIG"), config.DefaultName),
			GateURL: cmp.Or(*gateURL, os.Getenv("YESONCE_URL"), defaultGateURL), Program: hookProgram,
		}
		if *hostName != "" {
			if options.Host, err = mcpimport.FindHost(*hostName); err != nil {
				return err
			}
		}
		plan, err := mcpimport.NewPlan(options)
		if err != nil {
			return err
		}
		if !*write {
			return printImport(cmd, plan, options)
		}
		return writeImport(cmd, plan, options, setup.Options{Host: bridgeAccess(plan.Host), URL: *gateURL}, database)
	}
	return commandGroup(&cobra.Command{Use: "import", Short: "Take over the settings of another program"}, cmd)
}

// bridgeAccess names the agent and the token file of a host's bridge, apart from those of its hook.
func bridgeAccess(host *mcpimport.Host) *hosts.Host {
	return &hosts.Host{Name: host.Name + "-mcp", Title: host.Title}
}

func printImport(cmd *cobra.Command, plan *mcpimport.Plan, options mcpimport.Options) error {
	moved := strings.Join(plan.Moved, ", ")
	var parts []string
	if plan.Block != "" {
		parts = append(parts, fmt.Sprintf("# Add to %s:\n%s", options.Config, plan.Block))
	}
	switch {
	case plan.Entry != "":
		parts = append(parts, fmt.Sprintf("# In %s, replace %s with:\n%s", options.File, moved, plan.Entry))
	case moved != "":
		parts = append(parts, fmt.Sprintf("# In %s, remove %s. It has the gate's entry already.\n", options.File, moved))
	}
	if _, err := fmt.Fprint(cmd.OutOrStdout(), visible.Block(strings.Join(parts, "\n"))); err != nil {
		return err
	}
	printImportNotes(cmd, plan, options)
	if moved != "" {
		cmd.PrintErrln("\nNothing was changed. --write changes both files, fills the files of the credentials, and saves the token that the entry needs.")
	}
	return nil
}

func printImportNotes(cmd *cobra.Command, plan *mcpimport.Plan, options mcpimport.Options) {
	if len(plan.Moved) == 0 {
		cmd.PrintErrln(visible.Block(options.File + " has no server to move."))
	} else if len(plan.Notes) > 0 {
		cmd.PrintErrln()
	}
	for _, note := range plan.Notes {
		cmd.PrintErrln("- " + visible.Line(note))
	}
}

func writeImport(cmd *cobra.Command, plan *mcpimport.Plan, options mcpimport.Options, access setup.Options, database *databaseFlags) error {
	if err := plan.Write(func(line string) { _ = printLine(cmd, line, nil) }); err != nil {
		return err
	}
	var noAccess error
	if plan.NeedsAccess {
		noAccess = saveAccess(cmd, access, database)
	}
	printImportNotes(cmd, plan, options)
	if len(plan.Moved) > 0 {
		cmd.PrintErrln(visible.Block(fmt.Sprintf("\nMoved %s. Restart the gate with %s, and then %s.\n"+
			"Every tool of these servers now needs a yes, and no resource or prompt can be read, until you list it under read.\n"+
			"`yesonce doctor` names the tools that you could list, and counts the rest.",
			strings.Join(plan.Moved, ", "), options.Config, plan.Host.Title)))
	}
	if noAccess != nil {
		cmd.PrintErrf("\nNo token was saved: %v.\nUntil it has one, %s cannot reach the gate. Start the gate and repeat this command with its "+
			"--config or --data-dir.\nFor a gate elsewhere, set YESONCE_URL and an agent's YESONCE_TOKEN first.\n", noAccess, plan.Host.Title)
	}
	return nil
}
