package setup

import "strings"

// Parts of DefaultMatch. It holds no single quote (\x27), so that it reads the same inside a shell's.
const (
	// opening is where a command can begin. Words elsewhere, as in a commit message or a grep, are not commands.
	opening = `(?:^|[;&|\n(\x60]|\{\s|\s-(?:exec(?:dir)?|-)\s|sh\s+-\w*c\s+["\x27]?|\b(?:eval|ssh\s[^"\x27\n]*)\s*["\x27])\s*`
	// wrappers run the command that follows them.
	wrappers = `(?:(?:\w+=(?:"[^"]*"|\x27[^\x27]*\x27|\S)*|then|do|else|if|!|` +
		`(?:sudo|doas|env|xargs|time|timeout|nice|nohup|exec|command|npx|pnpm|uvx|uv run|python3? -m|(?:ssh|docker exec)(?:\s+-\S+(?:\s+\S+)?)*\s+\S+)` +
		`(?:\s+-\S+(?:\s+[\w{}]+)?|\s+\d\w*)*)\s+)*\\?(?:[\w./-]*/)?`
	// words are further arguments of the same command, up to the start of one.
	words = `(?:[ \t]+[^\s;&|]+|[ \t]*\\\n)*[ \t]+`
	// options may stand between a program and its subcommand.
	options = `(?:\s+-\S+(?:\s+[^\s;&|-]\S*)?)*\s+`
	wordEnd = `(?:$|[\s;&|)"\x27\x60])`

	sqlClient = `\b(?:psql|mysql|mariadb|sqlite3|duckdb|sqlcmd|clickhouse|cockroach|cqlsh|bq)\b`
	sqlDrop   = `(?i:\bdrop\s+(?:table|database|schema|column|keyspace|index|(?:materialized\s+)?view|owned|role|user)\b|\btruncate\s+[\w"])`
)

var irreversible = []string{
	`git` + options + `push` + words + `(?:--(?:force|delete|mirror|prune)\b|-[a-z]*[fd][a-z]*` + wordEnd + `|["\x27]?[+:]\w)`,
	`git` + options + `(?:reset` + words + `--hard|clean` + words + `(?:--force|-[dxXq]*f))`,
	`rm` + words + `(?:-[a-zA-Z]*[rR]|--recursive)`,
	`(?i:remove-item` + words + `-r)`,
	`find` + words + `(?:-delete|-exec\s+rm)\b`,
	`(?:terraform|tofu|terragrunt(?:\s+run-all)?)` + options + `(?:apply|destroy)\b`,
	`(?:pulumi|cdk)` + options + `destroy\b`,
	`(?:kubectl|oc|helm)` + options + `(?:delete|uninstall)\b`,
	`aws` + options + `s3\s+(?:rb\s|rm` + words + `--recursive)`,
	`dropdb\s|(?i:drop\s+(?:table|database|schema)\s)`,
	`(?:npm|pnpm|yarn(?:\s+npm)?|bun|cargo|poetry|uv|hatch|flit|jsr|deno)` + options + `(?:un)?publish` + wordEnd,
	`twine\s+upload\b|(?:gem|nuget|dotnet\s+nuget|docker)\s+push\b|mvn` + words + `deploy\b`,
	`gh\s+(?:release\s+(?:create|delete)|repo\s+delete)\b`,
}

// DefaultMatch finds the shell commands that cannot be undone. It guards against accidents, not against a hostile agent.
var DefaultMatch = opening + wrappers + `(?:` + strings.Join(irreversible, "|") + `)` +
	`|` + sqlClient + `(?s:.*)` + sqlDrop + `|` + sqlDrop + `(?s:.*)\|.*` + sqlClient
