package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

var (
	variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reference    = lazy.Regexp(`\$\$\{|\$\{\{|\$\{[^}]*\}?`)
)

// Expand replaces each ${NAME} in the file's own text by its value, and each $${ by ${.
// A value is not searched again.
func Expand(text string, value func(name string) (string, error)) (string, error) {
	var firstErr error
	expanded := reference().ReplaceAllStringFunc(text, func(match string) string {
		if match == "${{" { // A dollar sign before a placeholder.
			return match
		}
		if match == "$${" || firstErr != nil {
			return "${"
		}
		name, closed := strings.CutSuffix(match[len("${"):], "}")
		if !closed || !variableName().MatchString(name) {
			firstErr = fmt.Errorf("%.60q is not a variable; write ${NAME}, or $${ for a literal ${", match)
			return ""
		}
		replacement, err := value(name)
		firstErr = cmp.Or(firstErr, err)
		return replacement
	})
	if firstErr != nil {
		return "", firstErr
	}
	return expanded, nil
}

// Shown returns the file's text as people should read it: variables by name, and $${ as ${.
func Shown(text string) string { return strings.ReplaceAll(text, "$${", "${") }

// Expression is CEL source. It takes no variables: one that was compared as plain text would never match.
type Expression string

// UnmarshalText refuses a variable, and turns $${ into ${.
func (e *Expression) UnmarshalText(text []byte) error {
	if strings.TrimSpace(string(text)) == "" {
		return fmt.Errorf("%q is an empty expression; write one, or leave the key out", text)
	}
	source, err := Expand(string(text), func(name string) (string, error) {
		return "", fmt.Errorf("${%s} is not read in an expression; write the value, or $${ for a literal ${", name)
	})
	*e = Expression(source)
	return err
}

// use is one ${NAME} in the file.
type use struct {
	Place
	name  string
	shown bool // expanded at once
}

func (d *decoder) text(p Place, opts options) (string, error) {
	text := p.node.Value
	expanded, err := Expand(text, func(name string) (string, error) {
		d.uses = append(d.uses, use{p, name, opts.has("env")})
		return os.Getenv(name), nil
	})
	if opts.has("env") {
		text = expanded
	}
	if opts.has("path") && !strings.HasPrefix(text, "${") {
		text = resolve(d.dir, text)
	}
	return text, err
}

// checkVariables returns the names that stay in the data.
func (d *decoder) checkVariables(secrets map[string]Secret) []string {
	var names []string
	for _, u := range d.uses {
		if !u.shown && !slices.Contains(names, u.name) {
			names = append(names, u.name)
		}
		_, isSecret := secrets[u.name]
		_, isSet := os.LookupEnv(u.name)
		switch {
		case isSecret && (u.shown || strings.HasPrefix(u.path, "secrets.")):
			d.errors.Add(u.Errorf("${%s} is an entry of secrets, and only environment variables are read here", u.name))
		case !isSecret && !isSet:
			d.errors.Add(u.Errorf("${%s} is not set; set that environment variable, or add it to secrets", u.name))
		}
	}
	return names
}
