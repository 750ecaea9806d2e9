package main

import (
	"os"
	"strings"
	"testing"
)

func TestConfigCheckListsTheToolsOrEveryFault(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("YESONCE_CONFIG", "")
	t.Setenv("PAY_URL", "http://127.0.0.1:1/private")
	for name, text := range map[string]string{
		"yesonce.yaml": "tools:\n  refund: {http: {url: '${PAY_URL}'}, idempotent: 1d}\n",
		"bad.yaml":     "tools:\n  a: {}\n  b: {caller: {}, summary: '{{oops}}'}\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args   string
		status int
		want   []string
	}{
		{"check", 0, []string{"yesonce.yaml is valid", "PAY_URL", "refund  exactly_once"}},
		{"check --config bad.yaml", 1, []string{"\nbad.yaml:2: ", "\nbad.yaml:3: ", "oops"}},
		{"check none.yaml", 1, []string{"there is no none.yaml"}},
		{"chek", 1, []string{"chek"}},
	} {
		var out strings.Builder
		status := execute(t.Context(), strings.Fields("config "+c.args), nil, &out, &out)
		for _, part := range c.want {
			if status != c.status || !strings.Contains(out.String(), part) || strings.Contains(out.String(), "private") {
				t.Errorf("%s: exit %d, want %d and %q in:\n%s", c.args, status, c.status, part, &out)
			}
		}
	}
}
