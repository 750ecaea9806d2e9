package programs

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/yesonce/yesonce/internal/text/bom"
	"github.com/yesonce/yesonce/internal/text/redact"
)

// read gives the text of a file of this machine.
func (j *judgement) read(name string) ([]byte, error) {
	if j.ReadFile == nil || j.Remote != "" {
		return nil, fs.ErrPermission
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(j.Dir, name)
	}
	content, err := j.ReadFile(name)
	return bom.Decode(content), err
}

func (j *judgement) variable(name string) string {
	if j.Getenv == nil || j.Remote != "" {
		return ""
	}
	return j.Getenv(name)
}

// setting reads a variable as a framework would: from the environment, or else from .env.
func (j *judgement) setting(name string) string {
	if value := j.variable(name); value != "" {
		return value
	}
	return j.valueIn(".env", name, "=")
}

// valueIn finds the last line of a file that gives a key its value.
func (j *judgement) valueIn(file, key, separator string) (value string) {
	content, _ := j.read(file) // Without the file, the effect only says less.
	for line := range strings.Lines(string(content)) {
		name, rest, _ := strings.Cut(strings.TrimPrefix(line, "export "), separator)
		if words := strings.Fields(rest); strings.TrimSpace(name) == key && len(words) > 0 {
			value = strings.Trim(words[0], `"'`)
		}
	}
	return value
}

// resolve gives the likely value of a word such as $DATABASE_URL that the shell could not work out.
func (j *judgement) resolve(word string) string {
	if name, ok := strings.CutPrefix(word, "$"); ok {
		return cmp.Or(j.setting(strings.Trim(strings.TrimPrefix(name, "env:"), "{}")), word)
	}
	return word
}

// address finds the argument that says where to connect.
func (j *judgement) address() []string {
	for _, word := range j.words {
		text := word.Text
		if looksLikeFlag(text) {
			_, text, _ = strings.Cut(text, "=")
		}
		text = j.resolve(text)
		scheme, _, isURL := strings.Cut(text, "://")
		isVariable := strings.HasPrefix(text, "$") && !strings.Contains(text, " ") && inSet("@addresses", text)
		if isURL && !strings.ContainsAny(scheme, " (") || isVariable || connectionHost(text) != "" {
			return []string{text}
		}
	}
	return nil
}

// connectionHost reads a connection string such as "host=db user=app" or "Server=db;Password=x".
func connectionHost(text string) string {
	fields := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == ';' })
	for _, field := range fields {
		key, value, _ := strings.Cut(field, "=")
		if strings.Contains(fields[0], "=") && (strings.EqualFold(key, "host") || strings.EqualFold(key, "server")) {
			return value
		}
	}
	return ""
}

func hostOf(address string) string {
	if host := connectionHost(address); host != "" {
		return host
	}
	scheme, rest, isURL := strings.Cut(withoutSecrets(address), "://")
	if !isURL {
		return scheme
	}
	host, path, _ := strings.Cut(rest, "/")
	return cmp.Or(host, path)
}

// withoutSecrets takes the user, password and query off an address, and masks the values of settings such as password=x.
// It does not use net/url, which refuses the unescaped passwords that people write.
func withoutSecrets(text string) string {
	if scheme, rest, isURL := strings.Cut(text, "://"); isURL {
		authority, _, _ := strings.Cut(rest, "/")
		_, port, hasColon := strings.Cut(authority, ":")
		_, err := strconv.Atoi(port)
		switch isWeb := strings.HasPrefix(scheme, "http"); {
		case isWeb && (err == nil || strings.Contains(authority, "@")): // A later @ belongs to the path.
			rest = rest[strings.LastIndex(authority, "@")+1:]
		case hasColon || strings.Contains(authority, "@"):
			rest = rest[strings.LastIndex(rest, "@")+1:]
		}
		if end := strings.IndexAny(rest, "?#;"); end >= 0 {
			rest = rest[:end]
		}
		return scheme + "://" + rest
	}
	if user, rest, found := strings.Cut(text, "@"); found && strings.Contains(user, ":") && !strings.Contains(user, "/") && !strings.HasPrefix(rest, "sha256:") {
		return text[strings.LastIndex(text, "@")+1:]
	}
	fields := strings.Fields(text)
	for i, field := range fields {
		if key, _, found := strings.Cut(field, "="); found && redact.IsCredentialName(key) {
			fields[i] = key + "=" + redact.Mask
		}
	}
	return strings.Join(fields, " ")
}

func (j *judgement) kubeContext() string {
	files := append(texts(j.values("--kubeconfig")), filepath.SplitList(j.variable("KUBECONFIG"))...)
	if len(files) == 0 {
		files = []string{filepath.Join(cmp.Or(j.variable("HOME"), j.variable("USERPROFILE")), ".kube", "config")}
	}
	for _, file := range files {
		if context := j.valueIn(file, "current-context", ":"); context != "" {
			return context
		}
	}
	return ""
}

// packageName gives the name and version in package.json.
func (j *judgement) packageName() string {
	var manifest struct{ Name, Version string }
	if content, err := j.read("package.json"); err != nil || json.Unmarshal(content, &manifest) != nil {
		return ""
	}
	return strings.TrimSpace(manifest.Name + " " + manifest.Version)
}

// isScratch says whether a database file is in memory, or in a temporary folder that the working directory is not in.
func (j *judgement) isScratch(file string) bool {
	if file == "" || file == ":memory:" {
		return true
	}
	for _, temporary := range []string{"/tmp", os.TempDir()} {
		if inside, err := filepath.Rel(temporary, file); err == nil && filepath.IsLocal(inside) {
			top, _, _ := strings.Cut(filepath.ToSlash(inside), "/")
			below, err := filepath.Rel(filepath.Join(temporary, top), j.Dir)
			return err != nil || !filepath.IsLocal(below)
		}
	}
	return false
}
