package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/yesonce/yesonce/internal/action"
)

// The events of a connection. The data of each has the server's name.
const (
	EventConnectionNeeded  action.EventType = "connection_needed" // the server asks for a sign-in, or the one that it had has lapsed
	EventConnectionMade    action.EventType = "connection_made"
	EventConnectionRemoved action.EventType = "connection_removed"
)

// Connection is the gate's OAuth sign-in to an MCP server. Its table says what each field holds.
type Connection struct {
	ID, Server, Version  string
	Sealed               []byte
	Lapse, Challenge     string
	Scopes, WantedScopes []string
	ConnectedBy          string
	ChangedAt            time.Time
}

// OAuthConnections lists them all, by server.
func (s *Store) OAuthConnections(ctx context.Context) ([]Connection, error) {
	return collect(ctx, s, pgx.RowToStructByPos[Connection], "list_connections", args{})
}

// AskToConnect notes that a server has asked for a sign-in, unless it has a connection already.
func (s *Store) AskToConnect(ctx context.Context, id, server, challenge string) error {
	return s.changeConnection(ctx, "ask_to_connect", args{"id": id, "server": server, "challenge": plainText(challenge)},
		action.NewEvent(action.ActorGate, EventConnectionNeeded, action.Data{"server": server}))
}

// Connect puts the tokens of a new sign-in in the place of any earlier ones.
func (s *Store) Connect(ctx context.Context, c Connection) error {
	return s.changeConnection(ctx, "connect", args{"id": c.ID, "server": c.Server, "sealed": c.Sealed, "scopes": c.Scopes, "by": c.ConnectedBy},
		action.NewEvent(c.ConnectedBy, EventConnectionMade, action.Data{"server": c.Server, "scopes": c.Scopes}))
}

// LapseConnection drops tokens that no longer work, unless they have been replaced since c was read.
func (s *Store) LapseConnection(ctx context.Context, c Connection, why string) error {
	return s.changeConnection(ctx, "lapse_connection", args{"id": c.ID, "version": c.Version, "lapse": plainText(why)},
		action.NewEvent(action.ActorGate, EventConnectionNeeded, action.Data{"server": c.Server}))
}

func (s *Store) changeConnection(ctx context.Context, statement string, arguments args, event action.Event) error {
	return s.withEvents(ctx, func(tx pgx.Tx) ([]action.Event, error) { return eventIfChanged(ctx, tx, statement, arguments, event) })
}

// Disconnect forgets all about a connection. Saying it twice changes nothing.
func (s *Store) Disconnect(ctx context.Context, by, id string) error {
	return s.withEvents(ctx, func(tx pgx.Tx) ([]action.Event, error) {
		return collectOn(ctx, tx, func(row pgx.CollectableRow) (action.Event, error) {
			server, err := pgx.RowTo[string](row)
			return action.NewEvent(by, EventConnectionRemoved, action.Data{"server": server}), err
		}, "disconnect", args{"id": id})
	})
}

// WantScopes adds to the scopes that the next sign-in asks for.
func (s *Store) WantScopes(ctx context.Context, id string, scopes []string) error {
	return s.exec(ctx, "want_scopes", args{"id": id, "scopes": scopes})
}

// ClaimRenewal gives one process the use of c's refresh token. It fails while another has it, and once it has been replaced.
func (s *Store) ClaimRenewal(ctx context.Context, c Connection, lease time.Duration) (bool, error) {
	return zeroIfNotFound(one(ctx, s, pgx.RowTo[bool], "claim_renewal", args{"id": c.ID, "version": c.Version, "lease": lease}))
}

// ReleaseRenewal ends a claim that brought no tokens.
func (s *Store) ReleaseRenewal(ctx context.Context, c Connection) error {
	return s.exec(ctx, "release_renewal", args{"id": c.ID, "version": c.Version})
}

// SaveRenewal ends a claim with new tokens, unless an admin has connected or disconnected meanwhile.
func (s *Store) SaveRenewal(ctx context.Context, c Connection, sealed []byte) error {
	return s.exec(ctx, "save_renewal", args{"id": c.ID, "version": c.Version, "sealed": sealed})
}

// ConnectionAttempt is how far an admin's sign-in has come.
type ConnectionAttempt struct {
	Server       string
	Taken, Ended bool
	Failure      string
}

// BeginConnectionAttempt notes a sign-in for which this process waits.
func (s *Store) BeginConnectionAttempt(ctx context.Context, stateHash, admin, server string, lifetime time.Duration) error {
	return s.exec(ctx, "begin_connection_attempt", args{"state_hash": stateHash, "admin": admin, "server": server, "lifetime": lifetime})
}

// AnswerConnectionAttempt leaves an answer for the process that waits. It is ErrNotFound if the admin has no such attempt.
func (s *Store) AnswerConnectionAttempt(ctx context.Context, stateHash, admin, answer string) error {
	_, err := one(ctx, s, ignoreRow, "answer_connection_attempt", args{"state_hash": stateHash, "admin": admin, "answer": answer})
	return err
}

// TakeConnectionAnswer is ErrNotFound until there is one.
func (s *Store) TakeConnectionAnswer(ctx context.Context, stateHash string) (string, error) {
	return one(ctx, s, pgx.RowTo[string], "take_connection_answer", args{"state_hash": stateHash})
}

// EndConnectionAttempt says how it ended. failure is empty if it worked.
func (s *Store) EndConnectionAttempt(ctx context.Context, stateHash, failure string) error {
	return s.exec(ctx, "end_connection_attempt", args{"state_hash": stateHash, "failure": plainText(failure)})
}

// ConnectionAttempt reads one.
func (s *Store) ConnectionAttempt(ctx context.Context, stateHash string) (ConnectionAttempt, error) {
	return one(ctx, s, pgx.RowToStructByPos[ConnectionAttempt], "read_connection_attempt", args{"state_hash": stateHash})
}
