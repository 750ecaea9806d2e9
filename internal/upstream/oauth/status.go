package oauth

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/yesonce/yesonce/internal/store"
)

// Status is how a connection stands, for an admin. It holds no secret.
type Status struct {
	ID, Server string
	// Stored is false for a server that has never asked for a sign-in. Configured is false for one that has left the file, or moved.
	Stored, Configured bool
	HasTokens          bool
	Problem            string
	ConnectedBy        string
	Since              time.Time
	// MissingScopes are those for which the server has refused a call, and that have not been granted since.
	Scopes, MissingScopes []string
}

func (s stored) status() Status {
	return Status{
		ID: s.ID, Server: s.Server, Stored: s.ID != "", HasTokens: s.Sealed != nil, Problem: s.problem(),
		ConnectedBy: s.ConnectedBy, Since: s.ChangedAt, Scopes: s.Scopes,
		MissingScopes: slices.DeleteFunc(slices.Clone(s.WantedScopes), func(scope string) bool { return slices.Contains(s.Scopes, scope) }),
	}
}

// List returns every server that may sign in, and every other for which tokens are still kept.
func (m *Manager) List(ctx context.Context) ([]Status, error) {
	if err := m.load(ctx); err != nil {
		return nil, err
	}
	file, secrets := m.configuration()
	configured := map[string]string{}
	for name, entry := range file.MCPServers {
		if !MaySignIn(entry) {
			continue
		}
		if address, err := secrets.Expand(ctx, entry.URL); err == nil { // the server's own problem names the error
			configured[connectionID(name, address)] = name
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, name := range configured {
		m.connection(id, name)
	}
	var all []Status
	for _, c := range m.connections {
		status := c.status()
		status.Server, status.Configured, status.Problem = c.server, configured[c.id] != "", c.problem()
		if status.Configured || status.HasTokens {
			all = append(all, status)
		}
	}
	slices.SortFunc(all, func(a, b Status) int { return cmp.Or(cmp.Compare(a.Server, b.Server), b.Since.Compare(a.Since)) })
	return all, nil
}

// Disconnect forgets a connection and its tokens. The server is then reached without any, until it asks again.
func (m *Manager) Disconnect(ctx context.Context, admin, id string) error {
	if err := m.Store.Disconnect(ctx, admin, id); err != nil {
		return err
	}
	return m.load(ctx)
}

// Examine is for a look from outside the gate, which must renew nothing. token is empty unless it is good as it is.
func Examine(records []store.Connection, key Key, server, address string) (status Status, token string) {
	i := slices.IndexFunc(records, func(r store.Connection) bool { return r.ID == connectionID(server, address) })
	if i < 0 {
		return status, ""
	}
	s := key.read(records[i])
	if s.grant != nil && !s.grant.expired() {
		token = s.grant.AccessToken
	}
	return s.status(), token
}
