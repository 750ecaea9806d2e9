package tool

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// Destination is where the values of a tool's variables send its write, preview and check. A yes covers it.
// Credentials are no part of it, so rotating one changes nothing.
type Destination struct {
	// Hash is empty if no variable decides where a call goes. It may cover a value that is not fit to show.
	Hash string
	// Shown names the write's hosts, databases and other places, for a reviewer.
	Shown string
	// Err says that a variable could not be read, so the destination is not known.
	Err error

	values map[string]string
}

// Differs reports whether this is known to be another destination than the one with the accepted hash.
func (d Destination) Differs(accepted string) bool {
	return accepted != "" && d.Err == nil && d.Hash != accepted
}

// Pin makes a call use the very values that were compared, though a secret's source may have changed since.
func (d Destination) Pin(call executor.Call) executor.Call {
	call.Variables = d.values
	return call
}

// Destination reads the tool's variables. That may run the command of an entry of secrets.
func (t *Tool) Destination(ctx context.Context) Destination {
	if len(t.variables) == 0 {
		return Destination{}
	}
	ctx, cancel := context.WithTimeout(ctx, t.readTimeout())
	defer cancel()
	values := map[string]string{}
	var compared []byte
	var shown []string
	for _, use := range t.variables {
		if use.implicit {
			compared = fmt.Appendf(compared, "%s=%q\n", use.name, os.Getenv(use.name))
			continue
		}
		value, known := values[use.name]
		if !known {
			var err error
			if value, err = t.secrets.Value(ctx, use.name); err != nil {
				// No readable destination has this hash, so a yes given now is asked for again.
				return Destination{Hash: action.Hash([]byte("unread")), Shown: "${" + use.name + "} could not be read", Err: err}
			}
			values[use.name] = value
		}
		p := use.placeIn(value)
		compared = fmt.Appendf(compared, "%s=%q\n", use.name, p.compared)
		if line := use.name + " = " + p.shown; use.inWrite && p.shown != "" && !slices.Contains(shown, line) {
			shown = append(shown, line)
		}
	}
	return Destination{Hash: action.Hash(compared), Shown: strings.Join(shown, ", "), values: values}
}

// variableUse is one ${NAME} in a tool's settings.
type variableUse struct {
	name       string
	inWrite    bool // as against a preview or a check
	credential bool // by its name, or by the word before it
	namesPlace bool // by its name, or by where it stands
	secret     bool // an entry of secrets
	implicit   bool // the file does not name it, but a driver reads it
}

var (
	endsInAuthority = lazy.Regexp(`://[^/?\s"]*$`)
	placeWord       = lazy.Regexp(`(?i)(^|[_-]|^pg)(host|hostname|hostaddr|port|server|domain|endpoint|url|uri|base|addr|address|` +
		`db|dbname|database|schema|search_path|env|environment|stage|target|region|zone|cluster|context|namespace|` +
		`project|tenant|account|org|profile|bucket|repo|branch|dir|root)(_?(name|id))?$`)
)

// variablesOf finds the variables of a section that may decide where a call goes.
func variablesOf(file *config.File, section any, inWrite bool) (uses []variableUse) {
	for _, found := range secret.Uses(section) {
		key, inAuthority := found.Key, endsInAuthority().MatchString(found.Before)
		if inAuthority && found.BeforeHost() {
			continue
		}
		use := variableUse{name: found.Name, inWrite: inWrite, credential: found.IsCredential()}
		_, use.secret = file.Secrets[use.name]
		isAddress := key == "url" || key == "database_url"
		inAddress := inAuthority || isAddress && found.Before == "" || key == "database_url" && strings.HasSuffix(found.Before, "/")
		use.namesPlace = inAddress || !use.credential && !use.secret && (placeWord().MatchString(use.name) || !isAddress && placeWord().MatchString(key))
		// Reading a secret has a cost, and a token does not decide where a call goes.
		if !use.secret || !use.credential || inAddress || placeWord().MatchString(use.name) {
			uses = append(uses, use)
		}
	}
	return uses
}
