package config

import (
	"strings"
	"testing"
)

func TestAnOIDCSectionThatIsUnsafeOrLetsNobodyInIsRefused(t *testing.T) {
	const sound = "oidc:\n  issuer: https://id.example.com\n  client_id: gate\n  roles: {reviewer: [finance]}\n"
	file, err := Parse("yesonce.yaml", []byte(sound))
	if err != nil || file.OIDC.GroupsClaim != "groups" || file.OIDC.Scopes != nil {
		t.Fatalf("got %+v, %v", file, err)
	}
	for _, c := range []struct{ from, to, want string }{
		{"https://", "http://", `:2: oidc.issuer: "http://id.example.com" is not https`},
		{"https://", "", `:2: oidc.issuer: "id.example.com" is not an issuer's URL`},
		{"https://", "https://me:pw@", `:2: oidc.issuer: the URL holds a user name`},
		{"  client_id: gate\n", "", `"client_id" is missing`},
		{"reviewer: [finance]", "", `:4: oidc.roles: no group has a role`},
		{"reviewer", "agent", `:4: oidc.roles: unknown key "agent"`},
		{"finance", `"*"`, `nobody gets a role by default`},
	} {
		_, err := Parse("yesonce.yaml", []byte(strings.Replace(sound, c.from, c.to, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q for %q: got %v, want %s", c.to, c.from, err, c.want)
		}
	}
}
