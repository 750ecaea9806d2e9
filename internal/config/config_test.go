package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const sample = `# A gate.
public_url: https://gate.example.com/
data_dir: ./data
twin_window: 1d12h
secrets:
  TOKEN: {file: keys/token, ttl: 50m}
tools:
  refund:
    description: |
      Refund a charge.
      Café rules apply.
    input: {type: object, properties: {cents: {maximum: 9007199254740993, multipleOf: 0.100000000000000000000000000001}}}
    http: &pay
      url: https://pay.example.com/refunds
      headers: {Authorization: "Bearer ${TOKEN}", X-Version: 2.10}
      body: {z: 1e400, a: "1", on: yes, day: 2026-01-02, none: null, ok: True, text: "$${HOME}"}
    failed_when: result.output == "$${x}"    # a comment
  void:
    http: {<<: *pay, url: "https://pay.example.com/voids"}
  own:
    caller:
`

func parse(t *testing.T, text string) *File {
	t.Helper()
	file, err := Parse("/etc/gate/yesonce.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(sample)
		return text
	}
	for name, text := range map[string]string{
		"clean": sample, "BOM": "\ufeff" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR": strings.ReplaceAll(sample, "\n", "\r"), "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"closing marker": sample + "---\n", "tab after a colon": strings.Replace(sample, "data_dir: ", "data_dir:\t", 1),
	} {
		t.Run(name, func(t *testing.T) {
			file := parse(t, text)
			refund := file.Tools["refund"]
			equal(t, file.PublicURL, "https://gate.example.com")
			equal(t, file.DataDir, "/etc/gate/data")
			equal(t, file.Secrets["TOKEN"].File, "/etc/gate/keys/token")
			equal(t, file.TwinWindow, 36*time.Hour)
			equal(t, refund.Description, "Refund a charge.\nCafé rules apply.\n")
			equal(t, string(refund.Input), `{"type":"object","properties":{"cents":{"maximum":9007199254740993,"multipleOf":0.100000000000000000000000000001}}}`)
			equal(t, string(refund.HTTP.Body), `{"z":1e400,"a":"1","on":"yes","day":"2026-01-02","none":null,"ok":true,"text":"$${HOME}"}`)
			equal(t, refund.HTTP.Headers["X-Version"], "2.10")
			equal(t, refund.FailedWhen, `result.output == "${x}"`)
			equal(t, file.Tools["void"].HTTP.URL, "https://pay.example.com/voids")
			equal(t, file.Tools["void"].HTTP.Headers["Authorization"], "Bearer ${TOKEN}")
			equal(t, file.Tools["own"].Caller != nil, true)
			equal(t, refund.At("http", "headers", "Authorization").Errorf("no").Error(),
				"/etc/gate/yesonce.yaml:15: tools.refund.http.headers.Authorization: no")
		})
	}
}

func TestDefaultsAreFilledIn(t *testing.T) {
	for _, file := range []*File{Default(), parse(t, ""), parse(t, "# nothing\n"), parse(t, "tools:\n")} {
		equal(t, fmt.Sprint(file.Lease, file.TwinWindow, file.MaxOpen), "15s 24h0m0s 1000")
	}
	own := parse(t, sample).Tools["own"]
	equal(t, fmt.Sprint(own.Expires, own.RetryFor, own.Has("retry_for"), own.Has("caller")), "72h0m0s 10m0s false true")
}

func TestEachFaultNamesItsLineAndValue(t *testing.T) {
	const tool = "tools:\n  a:\n"
	for text, want := range map[string]string{
		"lease: 1s\nleese: 2s":                      `:2: unknown key "leese"; did you mean "lease"?`,
		tool + "    http: {ulr: x}":                 `:3: tools.a.http: unknown key "ulr"; did you mean "url"?`,
		tool + "    caller: {banana: 1}":            `:3: tools.a.caller: unknown key "banana"; no keys belong here`,
		tool + "    http: {}":                       `:3: tools.a.http.url: "url" is missing`,
		tool + "    command: {argv: ls -l}":         `:3: tools.a.command.argv: expected a list, such as [a, b], found "ls -l"`,
		tool + "    summary: {{args.a}}":            `:3: tools.a.summary: YAML reads a value that starts with {{`,
		tool + "    summary: {{args.a}} b":          `:3: not valid YAML`,
		tool + "    retry_when: ! result.json.ok":   `:3: tools.a.retry_when: YAML reads "!" as a tag`,
		tool + "    retry_when: a == '${HOME}'":     `:3: tools.a.retry_when: ${HOME} is not read in an expression`,
		tool + "    http: {url: '${NOT_SET_X}'}":    `:3: tools.a.http.url: ${NOT_SET_X} is not set`,
		tool + "    http: {url: '${A:-b}'}":         `:3: tools.a.http.url: "${A:-b}" is not a variable`,
		tool + "    input: {a: [\n'${NOT_SET_X}']}": `:4: tools.a.input.a[0]: ${NOT_SET_X} is not set`,
		tool + "    input: {const: 0123}":           `:3: tools.a.input.const: 0123 could be a number or text`,
		tool + "    preview: {explain: yes}":        `:3: tools.a.preview.explain: "yes" is neither true nor false`,
		tool + "\tcaller: {}":                       `indented with a tab`,
		"lease:\u00a01s\nmax_open: 2":               `non-breaking space`,
		"```yaml\nlease: 1s\n```":                   `Markdown code fence`,
		"lease: 15":                                 `:1: lease: "15" is not a duration`,
		"lease: -1s":                                `"-1s" is not a duration`,
		"lease: 0s":                                 `"0s" is too small`,
		"lease: 999999999d":                         `too long`,
		"lease:":                                    `:1: lease: has no value`,
		"max_open: 1,000":                           `:1: max_open: "1,000" is not a whole number`,
		"lease: 1s\n\nlease: 2s":                    `:3: lease: duplicate key "lease"; it is already on line 1`,
		"lease: 1s\n---\nmax_open: 2":               `:2: a second YAML document`,
		"lease: 1s\nlisten: \"x\nmax_open: 2\n":     `:2: not valid YAML`,
		"lease: 1s\n# caf\xe9":                      `:2: "# caf\xe9" is not valid UTF-8`,
		"l\x00e\x00":                                `UTF-16`,
		"tools: &a {b: *a}":                         `:1: tools.b: *a stands inside its own anchor`,
		"- a":                                       `:1: expected keys and values, found a list`,
		"public_url: gate.example.com":              `:1: public_url: "gate.example.com" is not a base URL`,
		"listen: 8080":                              `:1: listen: "8080" is not an address`,
		"secrets: {A: {}}":                          `:1: secrets.A: a secret needs either command or file`,
		"secrets: {a-b: {file: x}}":                 `"a-b" cannot be used`,
		"secrets: {A: {file: '${A}'}}":              `only environment variables are read here`,
	} {
		_, err := Parse("f.yaml", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), "f.yaml:") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want one error with %s", text, err, want)
		}
	}
}

func TestAllFaultsAreListedInTheOrderOfTheFile(t *testing.T) {
	_, err := Parse("f.yaml", []byte("tools: {a: {http: {url: '${NOT_SET_X}'}}}\nmax_open: x\nlease: y\nbanana: 1"))
	list, _ := errors.AsType[Errors](err)
	equal(t, len(list), 4)
	for i, fault := range list {
		equal(t, lineOf(fault), i+1)
	}
}

func TestShownSettingsTakeEnvironmentVariablesAtOnce(t *testing.T) {
	t.Setenv("GATE_HOST", "gate.example.com")
	file := parse(t, "public_url: https://${GATE_HOST}\ndatabase_url: postgres://${GATE_HOST}/db")
	equal(t, file.PublicURL, "https://gate.example.com")
	equal(t, file.DatabaseURL, "postgres://${GATE_HOST}/db")
}

func TestADollarSignMayStandBeforeAPlaceholder(t *testing.T) {
	equal(t, parse(t, `tools: {a: {summary: "Pay ${{args.dollars}}"}}`).Tools["a"].Summary, "Pay ${{args.dollars}}")
}

func TestAliasesCannotExpandWithoutBound(t *testing.T) {
	text := "a0: &a0 [x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i, i-1)
	}
	if _, err := Parse("f.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), "alias") {
		t.Errorf("got %v", err)
	}
}

func TestAMissingFileCanBeToldApart(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), DefaultName))
	equal(t, errors.Is(err, fs.ErrNotExist), true)
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("f.yaml", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Errorf("no file and line in %v", err)
		}
	})
}
