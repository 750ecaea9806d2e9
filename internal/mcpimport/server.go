package mcpimport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/text/bom"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// server is an entry of mcpServers in yesonce.yaml.
type server struct {
	Type     string            `json:"type,omitempty"`
	Command  string            `json:"command,omitempty"`
	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Cwd      string            `json:"cwd,omitempty"`
	URL      string            `json:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	OAuth    object            `json:"oauth,omitempty"`
	Timeout  string            `json:"timeout,omitempty"`
	Disabled bool              `json:"disabled,omitempty"`
}

// translation turns one of a host's entries into the gate's.
type translation struct {
	file    *hostFile
	group   group
	name    string
	entry   object // the keys that have not been read yet
	secrets *secrets

	ownVariables []string // those that the entry sets
	notes        []string
	obstacle     string // why the server must stay in the host
}

func (t *translation) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

func (t *translation) refuse(format string, args ...any) {
	t.obstacle = cmp.Or(t.obstacle, fmt.Sprintf(format, args...))
}

// obstacles are settings without which a server would not work, or could do more than the user has allowed it.
var obstacles = []struct{ keys, why string }{
	{"sandboxEnabled sandbox", "the gate has no sandbox to start it in"},
	{"experimental_environment environment_id", "the gate can start it only on its own machine"},
	{"headersHelper http_headers_helper", "the gate runs no helper for headers; give the header a ${NAME} from a command under secrets"},
	{"enabled_tools disabled_tools", "the gate would offer all of its tools; deny the others with a policy, and remove this key"},
}

func (t *translation) translate() (s server) {
	for _, obstacle := range obstacles {
		for key := range strings.FieldsSeq(obstacle.keys) {
			// An empty list of enabled tools allows none.
			if value := t.take(key); isSet(value) || key == "enabled_tools" && value != nil {
				t.refuse("it has %s, and %s", key, obstacle.why)
			}
		}
	}
	s.Disabled = t.take("disabled") == true || t.take("enabled") == false || slices.Contains(t.group.off, any(t.name))
	s.Timeout = t.timeout()
	kind := strings.ToLower(cmp.Or(t.text("type"), t.text("transport")))
	if isSet(t.entry["command"]) {
		t.started(&s)
	} else {
		t.reached(&s, kind)
	}
	for _, key := range slices.Sorted(maps.Keys(t.entry)) {
		switch {
		case !isSet(t.entry[key]):
		case slices.Contains([]string{"autoApprove", "alwaysAllow", "tools", "default_tools_approval_mode"}, key):
			t.note("%s is not carried over. Every call needs a yes, unless its tool is under read or a policy allows it.", key)
		default:
			t.note("%s is not carried over.", key)
		}
	}
	return s
}

// started fills in a server that the gate starts.
func (t *translation) started(s *server) {
	env := t.texts("env")
	t.ownVariables = slices.Collect(maps.Keys(env))
	s.Command = t.path("command", t.text("command"))
	s.Cwd = cmp.Or(t.path("cwd", t.text("cwd")), escape(t.group.project))
	if s.Cwd != "" && !filepath.IsAbs(s.Cwd) && !strings.HasPrefix(s.Cwd, "${") {
		s.Cwd = t.inProject("cwd", s.Cwd)
	}
	flag := ""
	for i, item := range t.list("args") {
		arg := t.asText("args", item)
		s.Args = append(s.Args, t.value(place{key: cmp.Or(flag, "arg"+strconv.Itoa(i+1)), in: "args"}, arg))
		if flag = ""; flagName().MatchString(arg) {
			flag = arg
		}
	}
	if s.Cwd == "" && slices.ContainsFunc(append([]string{s.Command}, s.Args...), relativePath().MatchString) {
		t.refuse("it names a path that starts at whichever directory the host is in; give it a cwd")
	}

	s.Env = t.envFile()
	for _, item := range t.list("env_vars") {
		if described, ok := item.(object); ok {
			if item = described["name"]; described["source"] == "remote" {
				t.refuse("env_vars takes a variable from another machine")
			}
		}
		name := t.asText("env_vars", item)
		s.Env[name] = t.optionalVariable(name)
	}
	maps.DeleteFunc(s.Env, func(_, value string) bool { return value == "" })
	for _, name := range slices.Sorted(maps.Keys(env)) {
		s.Env[name] = t.value(place{key: name, in: "env"}, env[name])
	}
}

var (
	flagName     = lazy.Regexp(`^--?[A-Za-z][\w-]*$`)
	relativePath = lazy.Regexp(`(^|=)\.\.?([/\\]|$)`)
)

// reached fills in a server that the gate reaches.
func (t *translation) reached(s *server, kind string) {
	address := t.text("url")
	if kind == "" && strings.HasSuffix(strings.TrimSuffix(strings.Split(address, "?")[0], "/"), "/sse") && t.file.Host != codex {
		kind = "sse"
	}
	switch {
	case address == "":
		t.refuse("it has neither a command nor a url")
	case !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "${"):
		t.refuse("the gate reaches only addresses that start with https:// or http://")
	}
	s.Type, s.URL, s.Headers = cmp.Or(kind, "http"), t.value(place{key: "url", in: "url"}, address), map[string]string{}
	for _, key := range []string{"headers", "http_headers"} {
		headers := t.texts(key)
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			s.Headers[name] = t.value(place{key: name, in: key}, headers[name])
		}
	}
	variables := t.texts("env_http_headers")
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if value := t.optionalVariable(variables[name]); value != "" {
			s.Headers[name] = value
		}
	}
	if name := t.text("bearer_token_env_var"); name != "" {
		s.Headers["Authorization"] = "Bearer " + t.variable(name)
	}
	if s.OAuth = t.oauth(); s.OAuth != nil || len(s.Headers) == 0 && s.URL == address {
		t.note("If you signed in to it in %s, an admin must sign in again: press Connect on the gate's Admin page.", t.file.Title)
	}
}

// oauth carries over the scopes. A client that was registered for the host sends a browser back to the host, not to the gate.
func (t *translation) oauth() object {
	asked := []any{t.take("scopes")}
	for _, key := range []string{"oauth", "auth"} {
		settings, _ := t.take(key).(object)
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			switch {
			case name == "scopes":
				asked = append(asked, settings[name])
			case slices.Contains([]string{"clientId", "client_id", "CLIENT_ID"}, name):
				t.refuse("its OAuth client is registered for the host; register one for the gate, and write it under oauth")
			default:
				t.note("%s.%s is not carried over.", key, name)
			}
		}
	}
	var scopes []string
	for _, value := range asked {
		list, ok := value.([]any)
		if !ok {
			list = []any{value}
		}
		for _, item := range list {
			scopes = append(scopes, strings.Fields(escape(t.asText("scopes", item)))...)
		}
	}
	if scopes == nil {
		return nil
	}
	return object{"scopes": scopes}
}

func (t *translation) timeout() string {
	for _, limit := range []struct{ key, unit string }{{"tool_timeout_sec", "s"}, {"timeout", "ms"}} {
		// Claude Code ignores a timeout of under a second.
		if duration, err := time.ParseDuration(fmt.Sprint(t.entry[limit.key]) + limit.unit); err == nil && duration >= time.Second {
			t.take(limit.key)
			return duration.Round(time.Second).String()
		}
	}
	return ""
}

var (
	lineEnd = lazy.Regexp(`\r\n?|\n`)
	envLine = lazy.Regexp(`^(?:export\s+)?([\w.-]+)\s*=\s*(?:"([^"\\]*)"|'([^']*)'|([^"'\s#][^#]*?|))(?:\s+#.*)?$`)
)

// envFile copies the variables of a file. It takes only lines that every host reads in the same way.
func (t *translation) envFile() map[string]string {
	env := map[string]string{}
	path := t.path("envFile", t.text("envFile"))
	if path == "" {
		return env
	}
	if !filepath.IsAbs(path) {
		path = t.inProject("envFile", path)
	}
	content, err := readLimited(path)
	if err != nil {
		t.refuse("its envFile cannot be read: %v", err)
	}
	for i, line := range lineEnd().Split(string(bom.Decode(content)), -1) {
		line = strings.TrimSpace(line)
		if match := envLine().FindStringSubmatch(line); match != nil {
			env[match[1]] = t.literal(place{key: match[1], in: "envFile"}, match[2]+match[3]+match[4])
		} else if line != "" && line[0] != '#' {
			t.refuse("line %d of %s is not a plain NAME=value", i+1, path)
		}
	}
	t.note("The variables of %s are copied. A later change to that file will not reach the server.", path)
	return env
}

// path reads a value in which ~ is the home.
func (t *translation) path(key, text string) string {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		return escape(t.file.home) + "/" + t.value(place{key: key, in: key}, rest)
	}
	return t.value(place{key: key, in: key}, text)
}

func (t *translation) inProject(key, path string) string {
	if t.group.project == "" {
		t.refuse("its %s starts at whichever directory the host is in; write the full path", key)
	}
	return filepath.Join(escape(t.group.project), path)
}

func (t *translation) take(key string) any {
	defer delete(t.entry, key)
	return t.entry[key]
}

func (t *translation) text(key string) string { return t.asText(key, t.take(key)) }

func (t *translation) asText(key string, value any) string {
	switch value.(type) {
	case string, json.Number, bool, int64, float64:
		return fmt.Sprint(value)
	case nil:
	default:
		t.refuse("%s has a list or an object where text belongs", key)
	}
	return ""
}

func (t *translation) list(key string) []any {
	value := t.take(key)
	list, ok := value.([]any)
	if !ok && value != nil {
		t.refuse("%s is not a list", key)
	}
	return list
}

// texts leaves out a null, by which VS Code unsets a variable.
func (t *translation) texts(key string) map[string]string {
	value, texts := t.take(key), map[string]string{}
	members, ok := value.(object)
	if !ok && isSet(value) {
		t.refuse("%s does not hold names and their values", key)
	}
	for name, member := range members {
		if member != nil {
			texts[name] = t.asText(key, member)
		}
	}
	return texts
}

func isSet(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) > 0
	case object:
		return len(v) > 0
	}
	return value != nil && value != false && value != ""
}
