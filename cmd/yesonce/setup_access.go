package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/caller"
	"github.com/yesonce/yesonce/internal/caller/hosts"
	"github.com/yesonce/yesonce/internal/caller/setup"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/doctor"
)

// saveAccess keeps the first of these that is an agent's: the token in the environment, the one saved before, and a new
// one from a gate on this machine.
func saveAccess(cmd *cobra.Command, options setup.Options, database *databaseFlags) error {
	try := func(a setup.Access) error {
		return caller.CheckAgent(cmd.Context(), api.New(a.URL, a.Token, api.WithRetryFor(0)))
	}
	saved, _ := setup.LoadAccess(options.Host) // one that cannot be read is replaced
	asked := cmp.Or(options.URL, os.Getenv("YESONCE_URL"))
	access := setup.Access{URL: cmp.Or(asked, saved.URL, defaultGateURL), Token: strings.TrimSpace(os.Getenv("YESONCE_TOKEN"))}
	var refused error
	if access.Token != "" {
		if refused = try(access); refused == nil {
			return keepAccess(cmd, options.Host, access)
		}
		if code := api.CodeOf(refused); code == api.CodeForbidden || code == api.CodeUnauthenticated {
			cmd.PrintErrf("YESONCE_TOKEN is not an agent's token of this gate. The hook would prefer it to a saved one, so unset it before you start %s.\n", options.Host.Title)
		}
	}
	otherGate := cmd.Flags().Changed("data-dir") || cmd.Flags().Changed("database-url") || cmd.Flags().Changed("config") || database.demo
	savedFits := saved.Token != "" && sameURL(access.URL, saved.URL)
	if savedFits && !otherGate && try(saved) == nil {
		return nil
	}
	if err := hasLocalGate(cmd, database); err != nil {
		if savedFits && caller.GateIsAway(try(saved)) {
			return nil
		}
		return cmp.Or(refused, err)
	}
	return withAuth(database, func(service *auth.Service) (err error) {
		access.URL = cmp.Or(asked, database.publicURL())
		if !sameURL(access.URL, database.publicURL()) && !onLoopback(access.URL) {
			return cmp.Or(refused, fmt.Errorf("%s is not the gate on this machine", access.URL))
		}
		if saved.Token != "" && sameURL(access.URL, saved.URL) {
			if err := try(saved); err == nil || caller.GateIsAway(err) && !otherGate {
				return nil
			}
		}
		if access.Token, err = service.CreateToken(cmd.Context(), auth.Operator, action.Principal{Name: options.Host.Name, Role: action.RoleAgent}); err != nil {
			return err
		}
		if err := try(access); caller.GateIsAway(err) {
			cmd.PrintErrf("The gate at %s does not answer now. Start it with `yesonce serve`.\n", access.URL)
		} else if err != nil {
			return fmt.Errorf("the gate at %s does not take a token from the database on this machine: %w", access.URL, err)
		}
		return keepAccess(cmd, options.Host, access)
	})
}

// hasLocalGate keeps setup from making a database where there is none.
func hasLocalGate(cmd *cobra.Command, database *databaseFlags) error {
	own, err := database.ownDatabase(cmd.Context())
	if err != nil || own != "" {
		return err
	}
	if _, err := os.Stat(filepath.Join(database.dataDir, "postgres", "PG_VERSION")); err != nil {
		return errors.New("no gate has its data in " + database.dataDir)
	}
	return nil
}

func onLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && config.IsLoopback(parsed.Hostname())
}

func keepAccess(cmd *cobra.Command, host *hosts.Host, access setup.Access) error {
	path, err := access.Save(host)
	if err == nil {
		cmd.PrintErrf("Saved the address %s and an agent's token in %s\n", access.URL, path)
	}
	return err
}

// hookFindings is doctor's look at the hooks of this user and directory. It runs none of them.
func hookFindings() []doctor.Finding {
	var findings []doctor.Finding
	for _, host := range hosts.All {
		for _, in := range setup.FindAll(host, ".") {
			finding := doctor.Finding{Status: doctor.OK, Check: "hook " + host.Name, Detail: in.Path}
			if err := in.CheckSettings(); err != nil {
				finding.Status, finding.Detail = doctor.Warn, err.Error()
			}
			findings = append(findings, finding)
		}
	}
	return findings
}
