package auth_test

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/auth/oidctest"
)

const (
	publicURL = "https://gate.example.com"
	anaMail   = "ana@example.com"
)

type oidcFixture struct {
	fixture
	server   *oidctest.Provider
	provider *auth.Provider
	problem  string
}

func newOIDCFixture(t *testing.T) *oidcFixture {
	f := &oidcFixture{fixture: newFixture(t), server: oidctest.Start(t)}
	f.provider = auth.NewProvider(auth.ProviderOptions{
		Issuer: f.server.Issuer(), ClientID: f.server.ClientID, GroupsClaim: "groups", TokenTTL: 7 * 24 * time.Hour,
		ClientSecret: func(context.Context) (string, error) { return f.server.ClientSecret, nil },
		Roles:        map[action.Role][]string{action.RoleAdmin: {"ops"}, action.RoleReviewer: {"finance", "support"}},
		Report:       func(problem string) { f.problem = problem },
	})
	return f
}

// visit takes a user to the provider, and returns what their browser would bring back.
func (f *oidcFixture) visit(user mockoidc.User) auth.Callback {
	f.t.Helper()
	f.server.QueueUser(user)
	page, flow, err := f.provider.Begin(f.t.Context(), publicURL)
	f.ok(err)
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, page, nil)
	f.ok(err)
	answer, err := http.DefaultTransport.RoundTrip(request)
	f.ok(err)
	f.ok(answer.Body.Close())
	back, err := answer.Location()
	f.ok(err)
	return auth.Callback{Flow: flow, State: back.Query().Get("state"), Code: back.Query().Get("code"), PublicURL: publicURL}
}

func (f *oidcFixture) finish(back auth.Callback) (auth.SignIn, error) {
	return f.SignInWithProvider(f.t.Context(), f.provider, back, address)
}

func (f *oidcFixture) signIn(subject, email string, groups ...string) (auth.SignIn, error) {
	f.t.Helper()
	return f.finish(f.visit(oidctest.User(subject, email, groups...)))
}

func (f *oidcFixture) sessionIs(cookie string, want action.Principal) {
	f.t.Helper()
	if who, err := f.Session(f.t.Context(), cookie); err != nil || !reflect.DeepEqual(who, want) {
		f.t.Fatalf("got %+v, %v; want %+v", who, err, want)
	}
}

func TestGroupsGiveTheRoleAndAreRefreshedAtEachSignIn(t *testing.T) {
	f := newOIDCFixture(t)
	first, err := f.signIn("1", "Ana@Example.com", "support", "ops", "Domain Users")
	f.ok(err)
	f.sessionIs(first.Cookie, person(anaMail, action.RoleAdmin, "Domain Users", "ops", "support"))

	f.ok(errorOf(f.signIn("1", anaMail, "finance")))
	f.sessionIs(first.Cookie, person(anaMail, action.RoleReviewer, "finance"))
	f.refused(f.Update(t.Context(), auth.Operator, anaMail, []string{"ops"}, ""), action.CodeInvalidRequest, "identity provider")

	token := f.token(anaMail, action.RoleReviewer)
	f.refused(errorOf(f.signIn("1", anaMail, "sales")), action.CodeForbidden, "no group")
	f.refused(errorOf(f.Session(t.Context(), first.Cookie)), action.CodeUnauthenticated, "")
	f.ok(errorOf(f.signIn("1", anaMail, "finance")))
	f.refused(errorOf(f.Authenticate(t.Context(), token)), action.CodeUnauthenticated, "")
	for _, kind := range []string{"name_created", "name_changed", "name_revoked", "name_restored"} {
		f.recorded(1, "system:oidc "+kind)
	}
}

func TestNobodyGetsInByDefaultOrUnverified(t *testing.T) {
	f := newOIDCFixture(t)
	unverified := oidctest.User("1", anaMail, "ops")
	unverified.EmailVerified = false
	f.refused(errorOf(f.finish(f.visit(unverified))), action.CodeForbidden, "verified")
	f.refused(errorOf(f.signIn("1", anaMail)), action.CodeForbidden, "no group")
	f.refused(errorOf(f.signIn("1", anaMail, "OPS", "admin", "reviewer")), action.CodeForbidden, "no group")
	for _, email := range []string{"", "ana", "system:gate@example.com", "a\u200b@example.com"} {
		f.refused(errorOf(f.signIn("1", email, "ops")), action.CodeForbidden, "no e-mail address")
	}
	f.recorded(7, "sign_in_failed")
	f.recorded(0, "name_created")
}

func TestAnAccountCannotTakeAnotherName(t *testing.T) {
	f := newOIDCFixture(t)
	f.token("Bot@example.com", action.RoleAgent)
	f.token("kim@example.com", action.RoleReviewer)
	f.ok(errorOf(f.signIn("1", anaMail, "finance")))

	f.refused(errorOf(f.signIn("2", "bot@example.com", "ops")), action.CodeForbidden, "agent's name")
	f.refused(errorOf(f.signIn("2", anaMail, "finance")), action.CodeForbidden, "another account")
	f.refused(errorOf(f.signIn("2", "\u212aim@example.com", "finance")), action.CodeForbidden, "another account")
	f.refused(errorOf(f.signIn("2", "kim@example.com", "ops")), action.CodeForbidden, "has the role reviewer")

	f.ok(errorOf(f.signIn("2", "kim@example.com", "finance")))
	if !f.name("kim@example.com").OIDC {
		t.Fatal("a name with the same address and role was not linked")
	}
}

func TestARevokedAccountStaysOutUntilAnAdminRestoresIt(t *testing.T) {
	f, ctx := newOIDCFixture(t), t.Context()
	f.ok(errorOf(f.signIn("1", anaMail, "finance")))
	renamed, err := f.signIn("1", "ana.new@example.com", "finance")
	f.ok(err)
	f.sessionIs(renamed.Cookie, person(anaMail, action.RoleReviewer, "finance"))

	f.ok(f.Revoke(ctx, auth.Operator, anaMail))
	f.refused(errorOf(f.signIn("1", anaMail)), action.CodeForbidden, "no group")
	f.refused(errorOf(f.signIn("1", anaMail, "finance")), action.CodeForbidden, "revoked")
	f.refused(errorOf(f.signIn("1", "fresh@example.com", "ops")), action.CodeForbidden, "revoked")

	f.ok(f.Restore(ctx, auth.Operator, anaMail, ""))
	f.ok(errorOf(f.signIn("1", anaMail, "finance")))
	f.refused(errorOf(f.Session(ctx, renamed.Cookie)), action.CodeUnauthenticated, "")
}

func TestAForgottenRevokeByAnAdminOutlastsOneByTheProvider(t *testing.T) {
	f := newOIDCFixture(t)
	f.ok(errorOf(f.signIn("1", anaMail, "finance")))
	f.refused(errorOf(f.signIn("1", anaMail)), action.CodeForbidden, "no group")

	f.ok(f.RevokeAgain(t.Context(), anaMail, "root"))
	f.refused(errorOf(f.signIn("1", anaMail, "finance")), action.CodeForbidden, "revoked")
}

func TestStateNonceAndVerifierTieTheAnswerToOneBrowser(t *testing.T) {
	f := newOIDCFixture(t)
	ana := oidctest.User("1", anaMail, "ops")
	for detail, spoil := range map[string]func(*auth.Callback){
		"this browser":    func(c *auth.Callback) { c.State = "other" },
		"not begun":       func(c *auth.Callback) { c.State, c.Flow = "", auth.Flow{} },
		"another sign-in": func(c *auth.Callback) { c.Flow.Nonce = "other" },
		"has been used":   func(c *auth.Callback) { c.Flow.Verifier = "other" },
		"access_denied":   func(c *auth.Callback) { c.Code, c.Error = "", "access_denied" },
	} {
		back := f.visit(ana)
		spoil(&back)
		f.refused(errorOf(f.finish(back)), action.CodeUnauthenticated, detail)
	}
	back := f.visit(ana)
	f.ok(errorOf(f.otherProcess().SignInWithProvider(t.Context(), auth.NewProvider(f.provider.ProviderOptions), back, address)))
	f.refused(errorOf(f.finish(back)), action.CodeUnauthenticated, "has been used")
}

// unusualUser has the given claims in its ID token, in place of the usual ones.
type unusualUser struct {
	*mockoidc.MockUser
	claims jwt.MapClaims
}

func (u unusualUser) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	claims := jwt.MapClaims{"iss": base.Issuer, "sub": base.Subject, "aud": base.Audience, "exp": base.ExpiresAt, "nonce": base.Nonce}
	for name, value := range u.claims {
		claims[name] = value
	}
	return claims, nil
}

func TestClaimsAreReadAsProvidersReallySendThem(t *testing.T) {
	f := newOIDCFixture(t)
	for groupsClaim, claims := range map[string]jwt.MapClaims{
		"groups":                     {}, // only in the user info
		"role":                       {"role": "finance"},
		"realm_access.roles":         {"realm_access": map[string]any{"roles": []any{"finance", 7}}},
		"https://example.com/groups": {"https://example.com/groups": []string{"finance"}},
	} {
		f.provider.GroupsClaim, claims["email"], claims["email_verified"] = groupsClaim, anaMail, "true"
		in, err := f.finish(f.visit(unusualUser{oidctest.User("1", anaMail, "finance"), claims}))
		f.ok(err)
		f.sessionIs(in.Cookie, person(anaMail, action.RoleReviewer, "finance"))
	}
}

// entraUser is an account as Microsoft Entra describes it: neither its ID token nor its user info has email_verified.
type entraUser struct{ unusualUser }

func (u entraUser) Userinfo([]string) ([]byte, error) {
	return json.Marshal(map[string]any{"sub": u.Subject, "email": u.Email})
}

func (f *oidcFixture) signInWithEntra(subject, email string, claims jwt.MapClaims) (auth.SignIn, error) {
	f.t.Helper()
	all := jwt.MapClaims{"email": email, "groups": []string{"finance"}}
	maps.Copy(all, claims)
	return f.finish(f.visit(entraUser{unusualUser{oidctest.User(subject, email), all}}))
}

func TestEntraSignsInAnAddressWhoseDomainIsVerified(t *testing.T) {
	f := newOIDCFixture(t)
	f.token(anaMail, action.RoleReviewer)
	for _, verified := range []any{true, "true", "1"} {
		in, err := f.signInWithEntra("1", "Ana@example.com", jwt.MapClaims{"xms_edov": verified})
		f.ok(err)
		f.sessionIs(in.Cookie, person(anaMail, action.RoleReviewer, "finance"))
	}
}

func TestAnUnverifiedAddressGetsNoNameOldOrNew(t *testing.T) {
	f := newOIDCFixture(t)
	f.token(anaMail, action.RoleReviewer)
	for _, claims := range []jwt.MapClaims{
		{}, {"xms_edov": false}, {"xms_edov": "0"}, {"xms_edov": true, "email_verified": false},
		{"xms_edov": true, "email": nil, "groups": nil}, // the address is only in the user info
	} {
		for _, email := range []string{anaMail, "new@example.com"} {
			f.refused(errorOf(f.signInWithEntra("1", email, claims)), action.CodeForbidden, "is verified")
		}
	}
	f.recorded(0, "system:oidc")
	f.recorded(0, "signed_in")
}

func TestGroupsThatEntraLeavesOutRevokeNobody(t *testing.T) {
	f := newOIDCFixture(t)
	f.ok(errorOf(f.signInWithEntra("1", anaMail, jwt.MapClaims{"xms_edov": true})))
	overage := jwt.MapClaims{
		"xms_edov": true, "groups": nil, "_claim_names": map[string]string{"groups": "src1"},
		"_claim_sources": map[string]any{"src1": map[string]string{"endpoint": f.server.Issuer() + "/groups"}},
	}
	f.refused(errorOf(f.signInWithEntra("1", anaMail, overage)), action.CodeForbidden, "too many")
	f.recorded(0, "name_revoked")
}

func TestAChangeToTheConfiguredRolesHoldsWithoutASignIn(t *testing.T) {
	f, ctx := newOIDCFixture(t), t.Context()
	f.UseProvider(f.provider)
	in, err := f.signIn("1", anaMail, "ops")
	f.ok(err)
	token, local := f.token(anaMail, action.RoleAdmin), f.token("root", action.RoleAdmin)

	f.provider.Roles = map[action.Role][]string{action.RoleAuditor: {"ops"}}
	f.sessionIs(in.Cookie, person(anaMail, action.RoleAuditor, "ops"))
	f.refused(f.Revoke(ctx, in.Who, "root"), action.CodeForbidden, "no longer an admin")

	f.provider.Roles = nil
	f.refused(errorOf(f.Session(ctx, in.Cookie)), action.CodeUnauthenticated, "")
	f.refused(errorOf(f.Authenticate(ctx, token)), action.CodeUnauthenticated, "")
	f.refused(errorOf(f.Lookup(ctx, anaMail)), action.CodeUnauthenticated, "")
	f.ok(errorOf(f.Authenticate(ctx, local)))
}

func TestAnIDTokenThatDoesNotVerifyLetsNobodyIn(t *testing.T) {
	f := newOIDCFixture(t)
	for name, value := range map[string]any{"aud": "another-client", "iss": "https://other.example.com", "exp": 1} {
		claims := jwt.MapClaims{"email": anaMail, "email_verified": true, "groups": "ops", name: value}
		f.refused(errorOf(f.finish(f.visit(unusualUser{oidctest.User("1", anaMail), claims}))), action.CodeUnavailable, "does not verify")
	}
	f.recorded(0, "signed_in")
}

func TestAFailingProviderLetsNobodyInAndIsReported(t *testing.T) {
	f, ctx := newOIDCFixture(t), t.Context()
	back := f.visit(oidctest.User("1", anaMail, "ops"))
	f.server.Down.Store(true)
	f.refused(errorOf(f.finish(back)), action.CodeUnavailable, "identity provider")
	f.refused(f.provider.Probe(ctx), action.CodeUnavailable, "cannot be reached")
	if !strings.Contains(f.problem, "502") {
		t.Fatalf("problem: %q", f.problem)
	}
	f.server.Down.Store(false)
	if f.ok(f.provider.Probe(ctx)); f.problem != "" {
		t.Fatalf("after recovery: %q", f.problem)
	}

	// This provider echoes a wrong secret in its error.
	f.provider.ClientSecret = func(context.Context) (string, error) { return "wrong-secret", nil }
	f.refused(errorOf(f.signIn("1", anaMail, "ops")), action.CodeUnavailable, "refused")
	f.ok(f.provider.Probe(ctx))
	if !strings.Contains(f.problem, "client_secret") || strings.Contains(f.problem+f.log(), "wrong-secret") {
		t.Fatalf("problem: %q", f.problem)
	}
	f.recorded(0, "signed_in")
}
