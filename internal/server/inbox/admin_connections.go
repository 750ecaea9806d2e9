package inbox

import (
	"net/http"
	"strconv"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/upstream/oauth"
	"github.com/yesonce/yesonce/web"
)

// MountConnections lets admins connect the gate to MCP servers.
func (in *Inbox) MountConnections(connections *oauth.Manager) {
	in.connections = connections
	in.form("/admin/connect", permitted(action.OpConnect, (*Request).connect))
	in.form("/admin/disconnect", permitted(action.OpConnect, (*Request).disconnect))
	in.Page(oauth.CallbackPath, permitted(action.OpConnect, (*Request).finishConnecting))
	in.Public(http.MethodGet, oauth.DocumentPath, func(r *Request) error { return r.JSON(http.StatusOK, connections.Document()) })
}

func (r *Request) listConnections() ([]oauth.Status, error) {
	if r.connections == nil {
		return nil, nil
	}
	return r.connections.List(r.ctx)
}

// connect answers with a page that moves on, since our own security policy keeps a form from being redirected to another site.
func (r *Request) connect() error {
	server := r.posted("server")
	signIn, err := r.connections.Begin(r.ctx, r.Who.Name, server)
	if err != nil {
		return err
	}
	r.Response().Header().Set("Refresh", "0; url="+signIn.String())
	return r.Show(http.StatusOK, "Connect", web.ConnectPage(server, signIn))
}

func (r *Request) finishConnecting() error {
	server, err := r.connections.Finish(r.ctx, r.Who.Name, r.Request().URL.Query())
	if err != nil {
		return err
	}
	return r.leadTo("/admin", web.Good, server+" is connected. Writes that waited for it start within half a minute.")
}

// disconnect ends only the connection that the page showed.
func (r *Request) disconnect() error {
	connections, err := r.listConnections()
	if err != nil {
		return err
	}
	for _, connection := range connections {
		if connection.ID == r.posted("id") && strconv.FormatInt(connection.Since.UnixMicro(), 10) == r.posted("since") {
			if err := r.connections.Disconnect(r.ctx, r.Who.Name, connection.ID); err != nil {
				return err
			}
			return r.leadTo("/admin", web.Good, "The gate has forgotten its sign-in to "+connection.Server+".")
		}
	}
	return r.leadTo("/admin", web.Warn, "That connection has changed since the page was shown, and was left as it is now.")
}
