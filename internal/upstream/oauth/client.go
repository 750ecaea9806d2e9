package oauth

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/yesonce/yesonce/internal/config"
)

// The gate's own addresses in a sign-in.
const (
	CallbackPath = "/oauth/callback"
	DocumentPath = "/oauth/client.json"
)

func (m *Manager) clientMetadata(authMethod string) *oauthex.ClientRegistrationMetadata {
	return &oauthex.ClientRegistrationMetadata{
		ClientName: "Yesonce", RedirectURIs: []string{m.PublicURL() + CallbackPath}, TokenEndpointAuthMethod: authMethod,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}
}

// Document describes the gate to an authorization server that knows clients by the address of such a document.
func (m *Manager) Document() *oauthex.ClientRegistrationResponse {
	return &oauthex.ClientRegistrationResponse{ClientID: m.PublicURL() + DocumentPath, ClientRegistrationMetadata: *m.clientMetadata("none")}
}

// clients lists the ways in which the gate can name itself, in the order to try. The document comes last: an authorization
// server that cannot reach the gate would say so only to the browser, when it is too late for another way.
func (m *Manager) clients(ctx context.Context, settings config.MCPOAuth) ([]auth.AuthorizationCodeHandlerConfig, error) {
	if settings.ClientID != "" {
		_, secrets := m.configuration()
		secret, err := secrets.Expand(ctx, settings.ClientSecret)
		client := &oauthex.ClientCredentials{ClientID: settings.ClientID, Issuer: settings.Issuer}
		if secret != "" {
			client.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
		}
		return []auth.AuthorizationCodeHandlerConfig{{PreregisteredClient: client}}, err
	}
	ways := []auth.AuthorizationCodeHandlerConfig{
		{DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: m.clientMetadata("none")}},
		{DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: m.clientMetadata("client_secret_basic")}},
	}
	if document := m.PublicURL() + DocumentPath; strings.HasPrefix(document, "https://") {
		ways = append(ways, auth.AuthorizationCodeHandlerConfig{ClientIDMetadataDocumentConfig: &auth.ClientIDMetadataDocumentConfig{URL: document}})
	}
	return ways, nil
}
