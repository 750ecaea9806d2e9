package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/yesonce/yesonce/internal/app"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/demo"
)

// greet tells whoever started serve where it is, and what to try first.
func greet(ctx context.Context, out io.Writer, gate *app.App) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Yesonce is serving at %s with its data in %s\n", gate.LocalURL(), gate.DataDir)
	if gate.Demo {
		access, err := gate.SeedDemo(ctx)
		if err != nil {
			return err
		}
		writeDemoSteps(&text, gate, access)
	} else if names, err := gate.Auth.Names(ctx, auth.Operator); err == nil && len(names) == 0 {
		text.WriteString(`
Nobody has access yet. In another terminal, with the same --config, --data-dir or --database-url:

  yesonce token create YOUR_NAME --role admin
  yesonce login-link YOUR_NAME
  yesonce token create AGENT_NAME --role agent

`)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func writeDemoSteps(text *strings.Builder, gate *app.App, access app.DemoAccess) {
	example := demo.Example()
	fmt.Fprintf(text, `
1. Open the inbox. This link signs you in once:

   %[1]s

2. Submit a write, as an agent would. Pasting it twice makes one action:

   curl %[2]s/v1/actions -H 'Authorization: Bearer %[3]s' -H 'Idempotency-Key: %[4]s' -d '{"tool":%[5]q,"args":%[6]s,"reason":%[7]q}'

3. Accept it in the inbox, then ask whether it happened:

   YESONCE_URL=%[2]s YESONCE_TOKEN=%[3]s %[8]s happened --key %[4]s

The demo's tools change the files in %[9]s. Ctrl-C stops it.

`, gate.PublicURL()+access.LoginPath, gate.LocalURL(), access.AgentToken, example.Key, example.Tool, example.Args, example.Reason,
		ownCommand(), filepath.Join(gate.DataDir, "demo"))
}

// ownCommand is how the user runs this program: under `go run` it is on nobody's PATH.
func ownCommand() string {
	switch self := os.Args[0]; {
	case strings.Contains(self, "go-build") && filepath.Base(self) == "yesonce":
		return "go run ./cmd/yesonce"
	case strings.ContainsAny(self, " '\"$\\"):
		return "yesonce"
	default:
		return self
	}
}
