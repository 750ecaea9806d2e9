package doctor

import (
	"context"
	"errors"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/yesonce/yesonce/internal/app"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/store"
	"github.com/yesonce/yesonce/internal/upstream/oauth"
)

// storedConnections reads the OAuth connections once, for all servers.
type storedConnections struct {
	Installation
	once  sync.Once
	found store.Inspection
	err   error
}

// check looks at a server that may sign in. It renews no token, since that would spend the gate's refresh token.
func (s *storedConnections) check(ctx context.Context, c *app.Configuration, name string) []Finding {
	check := "MCP server " + name
	key, keyErr := oauth.NewKey(s.DataDir, os.Getenv)
	address, err := c.Secrets.Expand(ctx, c.File.MCPServers[name].URL)
	if err := errors.Join(keyErr, err); err != nil {
		return []Finding{failure(check, err)}
	}
	s.once.Do(func() { s.found, s.err = inspect(ctx, s.DatabaseURL, s.DataDir) })
	status, token := oauth.Examine(s.found.Connections, key, name, address)
	switch {
	case status.Problem != "":
		return []Finding{{Status: Fail, Check: check, Detail: status.Problem}}
	case !status.Stored:
		findings := surveyed(ctx, c, name)
		if findings[0].Status == Fail && s.err != nil {
			findings[0].Fix += " If it signs in with OAuth, run this again while serve and its database are up."
		} else if findings[0].Status == Fail {
			findings[0].Fix += " If it signs in with OAuth, press Connect on the admin page."
		}
		return findings
	}
	findings := []Finding{ok(check, "%s has connected it", status.ConnectedBy)}
	if len(status.MissingScopes) > 0 {
		findings = append(findings, Finding{Warn, check, "it has refused a call for want of " + strings.Join(status.MissingScopes, ", "),
			"To grant that, press Connect on the admin page."})
	}
	if token == "" {
		return append(findings, Finding{Warn, check, "its token has expired, so its tools were not listed", "Start serve, which renews it."})
	}
	return append(findings, surveyed(ctx, withToken(c, name, token), name)...)
}

// withToken returns a copy of the configuration in which a server is sent this token.
func withToken(c *app.Configuration, name, token string) *app.Configuration {
	copied, file, server := *c, *c.File, c.File.MCPServers[name]
	headers := map[string]string{"Authorization": "Bearer " + strings.ReplaceAll(token, "${", "$${")}
	maps.Copy(headers, server.Headers)
	server.Headers, file.MCPServers = headers, maps.Clone(file.MCPServers)
	file.MCPServers[name], copied.File, copied.Secrets = server, &file, secret.New(c.File)
	copied.Secrets.MaskAlso(func() map[string][]string { return map[string][]string{"OAuth token": {token}} })
	return &copied
}
