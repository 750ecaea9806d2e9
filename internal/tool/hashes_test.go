package tool

import (
	"testing"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/secret"
)

const everyExecutor = `
mcpServers:
  files: {command: ./server, args: [--root, "${PIN_ROOT}"], timeout: 1m}
  web: {url: "${PIN_BASE}/mcp", headers: {Authorization: "Bearer ${PIN_TOKEN}"}}
tools:
  http:
    target: "charge/{{args.id}}"
    idempotent: 24h
    http:
      url: ${PIN_BASE}/refunds
      method: PUT
      headers: {Authorization: "Bearer ${PIN_TOKEN}", X-Account: "${PIN_ACCOUNT}"}
      body: {id: "{{args.id}}", n: 1.0}
    success_when: result.json.ok
    preview:
      http: {url: "${PIN_BASE}/charges/{{args.id}}"}
      compare: result.json.amount
    check:
      http: {url: "${PIN_BASE}/search", method: POST, form: {id: "{{action.id}}"}}
      done_when: result.status == 200
  command:
    timeout: 5m
    command: {argv: [./deploy, "{{args.v}}"], env: {STAGE: "${PIN_ACCOUNT}"}, stdin: "{{args.notes}}"}
    preview:
      command: {argv: [git, diff], dir: repo}
  command_on_path:
    command: {argv: [git, push], dir: /srv/repo}
  sql:
    sql: {database_url: "${PIN_DB}", statement: "DELETE FROM t WHERE id = $1", params: ["{{args.id}}"], max_rows: 1}
    preview:
      sql: {statement: "SELECT 1"}
  sql_explained:
    sql: {database_url: "${PIN_DB}", statement: "{{args.sql}}"}
    preview: {explain: true}
  mcp:
    mcp: {server: files, tool: edit, with: {mode: strict}}
    preview:
      mcp: {server: files, tool: edit, with: {dryRun: true}}
    check:
      mcp: {server: web, tool: find}
      done_when: "true"
  web_post:
    retry_for: 0s
  caller:
    caller: {}
    check:
      command: {argv: [./look]}
      done_when: result.exit_code == 0
`

// A stored yes covers both hashes, so a release that changed one would void every yes of an unchanged file.
func TestHashesOfAnUnchangedFileNeverChange(t *testing.T) {
	for name, value := range map[string]string{
		"PIN_ROOT": "/srv/files", "PIN_BASE": "https://pay.example.com/v1", "PIN_TOKEN": "t", "PIN_ACCOUNT": "live",
		"PIN_DB": "postgres://app:pw@db.example.com/shop", "PGHOST": "", "PGPORT": "5433", "PGDATABASE": "", "PGSERVICE": "", "PGOPTIONS": "",
	} {
		t.Setenv(name, value)
	}
	want := map[string][2]string{ // settings, destination
		"caller":          {"sha256:d0107a1b88d55ff496769c803bf97d49f3645d1620c0c5f30b26ee55c749e7d0", ""},
		"command":         {"sha256:2c9c5375fcc467a46aa165bdcba49dd279d532daa9c5d66a08d09fa8df4ec74c", "sha256:353d458d1f26054e5b8998b7ff9ea9f4bb2c22cadfa50c19d40441f60347017c"},
		"command_on_path": {"sha256:2a2575ca93ec2780561a32226c24c8f4756297886610d7567860e0f10983ad63", ""},
		"http":            {"sha256:dd8a845ed9753475401efb1add80900ab3e43a77cfe696e798dc51c91740db8e", "sha256:99b68fde997fc543371884bd21e92f13940d38a0bca6785b341b6484e60efc2f"},
		"mcp":             {"sha256:97856fb1ad15e1463ee696056f0d2cd5cee4c9f9407de0ab5300452287f4594b", "sha256:237bc2dc92a1c89f2ba2dd584249b0e3acb7645258ef16cfcc0c83ca7ca9d7a4"},
		"sql":             {"sha256:308fa9ba87da32dba7ba36d0567ed5e0dfe1f80ebf3279ecfd67ca022ebdce33", "sha256:40ad9da8a94d6fe453b960f2b7636f35c9a266cead46038bf83676c9da648bbf"},
		"sql_explained":   {"sha256:d4d798780eb4f1de7aa8e03fcb9c2c669c33ee604d1523755f9c28780e585fdc", "sha256:3158f247a63073d1903944697d65c125ae7d4cebf3559520bd84e3ee4e6b4289"},
		"web_post":        {"sha256:78f7eba933e1c6f255ade5f2cf6178cb3fd3b67114a163ce9f03629aedb0fef6", "sha256:d31a01b91660791af9419b562af17fca116df39c7fb845079079f9ad9bba9732"},
	}
	file, err := config.Parse("/etc/yesonce/yesonce.yaml", []byte(everyExecutor))
	if err != nil {
		t.Fatal(err)
	}
	entries, err := Compile(file, secret.New(file))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		tool := entry.Tool()
		if got := [2]string{tool.Settings, tool.Destination(t.Context()).Hash}; got != want[tool.Name] {
			t.Errorf("%q: {%q, %q},", tool.Name, got[0], got[1])
		}
	}
}
