package oauth

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// maxChallengeBytes bounds what is kept of a WWW-Authenticate header.
const maxChallengeBytes = 4096

// ErrNotConnected says that a request must not be sent. Problem says why.
var ErrNotConnected = errors.New("it is not connected")

// Connection is the sign-in to one server at one address.
type Connection struct {
	manager    *Manager
	id, server string

	stored
	changed chan struct{}
	refused bool // the server has refused the stored token

	renewing chan struct{} // closed when the renewal under way ends; nil if there is none
	outage   string        // why the last renewal of the stored token failed
	failedAt time.Time
}

// adopt is called with the manager's mu held.
func (c *Connection) adopt(now stored) {
	was := c.stored
	if c.stored = now; now.Version != was.Version {
		c.refused, c.outage, c.failedAt = false, "", time.Time{}
	}
	if !now.ChangedAt.Equal(was.ChangedAt) || now.unreadable != was.unreadable {
		close(c.changed)
		c.changed = make(chan struct{})
	}
}

// Changed returns a channel that is closed when the connection is made, lapses or is removed, but not when it is renewed.
func (c *Connection) Changed() <-chan struct{} {
	c.manager.mu.Lock()
	defer c.manager.mu.Unlock()
	return c.changed
}

// Problem says, for an admin, why nothing can be sent. It is empty if a request may be tried.
func (c *Connection) Problem() string {
	c.manager.mu.Lock()
	defer c.manager.mu.Unlock()
	return c.problem()
}

func (c *Connection) problem() string {
	if c.outage != "" && c.grant != nil && !c.usable() {
		return "Its token cannot be renewed: " + c.outage + ". Its writes wait, and the gate keeps trying."
	}
	return c.stored.problem()
}

func (c *Connection) usable() bool { return !c.refused && !c.grant.expired() }

// Token returns the access token for a request, which is empty if the server has never asked for one.
func (c *Connection) Token(ctx context.Context) (string, error) {
	// The second wait is for when the first only found another process's token, which has expired too.
	for range 3 {
		token, renewed, err := c.tokenOrRenewal()
		if renewed == nil {
			return token, err
		}
		select {
		case <-renewed:
		case <-ctx.Done():
			return "", ErrNotConnected
		}
	}
	return "", ErrNotConnected
}

func (c *Connection) tokenOrRenewal() (token string, renewed <-chan struct{}, err error) {
	c.manager.mu.Lock()
	defer c.manager.mu.Unlock()
	switch {
	case c.ID == "":
		return "", nil, nil
	case c.grant == nil:
		return "", nil, ErrNotConnected
	case !c.usable():
		return "", c.startRenewal(), ErrNotConnected
	case c.grant.dueForRenewal():
		c.startRenewal()
	}
	return c.grant.AccessToken, nil, nil
}

// Refusal is a server's word that it did not act on a request, for want of the right token. The zero value is none.
type Refusal struct {
	// Token says that the token was missing or is not valid, so that the request may work later.
	Token bool
	// Scope says that it allows too little. Scopes are those that the server asks for, if it names any.
	Scope  bool
	Scopes []string
}

// scopeToken is the form of a scope in RFC 6749.
var scopeToken = lazy.Regexp(`^[!#-\[\]-~]{1,200}$`)

func splitScopes(text string) []string {
	const maxScopes = 100
	scopes := slices.DeleteFunc(strings.Fields(text), func(scope string) bool { return !scopeToken().MatchString(scope) })
	return scopes[:min(len(scopes), maxScopes)]
}

// Observe takes note of the server's answer to a request that carried token.
func (c *Connection) Observe(ctx context.Context, token string, response *http.Response) Refusal {
	if response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
		return Refusal{}
	}
	m, header := c.manager, response.Header.Values("WWW-Authenticate")
	challenges, _ := oauthex.ParseWWWAuthenticate(header) // one that cannot be read is as good as none
	var bearer oauthex.Challenge
	if i := slices.IndexFunc(challenges, func(c oauthex.Challenge) bool { return c.Scheme == "bearer" }); i >= 0 {
		bearer = challenges[i]
	}
	switch {
	case response.StatusCode == http.StatusForbidden && bearer.Params["error"] != "insufficient_scope":
		return Refusal{}
	case token == "" && bearer.Scheme == "":
		return Refusal{}
	case token == "":
		challenge := strings.Join(header, ", ")
		if len(challenge) > maxChallengeBytes {
			challenge = ""
		}
		c.note(ctx, m.Store.AskToConnect(ctx, c.id, c.server, challenge))
	case response.StatusCode == http.StatusForbidden:
		scopes := splitScopes(bearer.Params["scope"])
		c.note(ctx, m.Store.WantScopes(ctx, c.id, scopes))
		return Refusal{Scope: true, Scopes: scopes}
	default:
		m.mu.Lock()
		defer m.mu.Unlock()
		c.refused = c.refused || c.grant != nil && c.grant.AccessToken == token
	}
	return Refusal{Token: true}
}

// note reads a change back. One that could not be stored is made again at the server's next refusal.
func (c *Connection) note(ctx context.Context, err error) {
	if err == nil {
		err = c.manager.load(ctx)
	}
	if err != nil && ctx.Err() == nil {
		c.manager.Log.Warn("cannot note what an MCP server asks of its connection", "server", c.server, "error", err)
	}
}
