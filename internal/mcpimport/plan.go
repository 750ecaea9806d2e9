package mcpimport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/userfile"
)

// Options say what to import, and where to.
type Options struct {
	File   string
	Host   *Host  // nil to tell it from the file
	Config string // the gate's file, which need not exist
	// GateURL tells an entry that already leads to the gate.
	GateURL string
	// Program names this binary, for a file that other machines share or for one that they do not.
	Program func(shared bool) string
}

// Plan is an import that has been worked out. Nothing has been written, and its exported fields hold no credential.
type Plan struct {
	Host  *Host
	Moved []string // the servers that leave the host's file
	Block string   // what yesonce.yaml gains
	Entry string   // what the host's file gains
	// Notes name what is not carried over, and what the user has to do.
	Notes []string
	// NeedsAccess says that the host's file will start the bridge with a saved token.
	NeedsAccess bool

	file       *hostFile
	hostText   []byte
	configPath string
	configWas  []byte // nil if there is no file
	configText []byte
	secrets    *secrets
	servers    []config.Entry // new in yesonce.yaml
	known      object         // the gate's servers, with the new ones
}

// NewPlan reads both files, and fails if either could not be changed safely.
func NewPlan(o Options) (*Plan, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	file, err := readHostFile(o.File, home, o.Host)
	if err != nil {
		return nil, err
	}
	if userfile.Same(o.File, o.Config) {
		return nil, fmt.Errorf("%s is the gate's own file; name the host's file", o.File)
	}
	p := &Plan{Host: file.Host, file: file, hostText: file.text, configPath: o.Config}
	if err := p.readConfig(); err != nil {
		return nil, err
	}
	groups, otherProjects := file.groups(".")
	if len(groups)+len(otherProjects) == 0 {
		return nil, fmt.Errorf("%s lists no MCP servers: it has no object named mcpServers, servers or mcp_servers", o.File)
	}
	for _, g := range groups {
		if err := p.moveGroup(g, o); err != nil {
			return nil, fmt.Errorf("%s: %w", o.File, err)
		}
	}
	for _, dir := range otherProjects {
		p.Notes = append(p.Notes, fmt.Sprintf("The servers of the project %s stay in %s. To move them, repeat this command in that directory.", dir, p.Host.Title))
	}
	block, err := p.addTo(nil, p.servers, p.secrets.added)
	if err != nil {
		return nil, err
	}
	p.Block = string(block)
	p.configText, err = p.addTo(p.configWas, p.servers, p.secrets.added)
	return p, err
}

func (p *Plan) readConfig() (err error) {
	if p.configWas, err = readLimited(p.configPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	p.secrets = &secrets{dir: filepath.Join(p.file.home, ".yesonce", "secrets"), gateText: string(p.configWas)}
	if p.secrets.declared, err = config.Section(p.configPath, p.configWas, "secrets"); err != nil {
		return err
	}
	if p.known, err = config.Section(p.configPath, p.configWas, "mcpServers"); p.known == nil {
		p.known = object{}
	}
	return err
}

func (p *Plan) addTo(text []byte, servers []config.Entry, secrets []secret) ([]byte, error) {
	var files []config.Entry
	for _, s := range secrets {
		files = append(files, config.Entry{Name: s.name, Value: object{"file": s.path}})
	}
	text, err := config.AddEntries(p.configPath, text, "mcpServers", servers)
	if err != nil {
		return nil, err
	}
	return config.AddEntries(p.configPath, text, "secrets", files)
}

func (p *Plan) moveGroup(g group, o Options) error {
	gate := &gateEntry{typed: p.Host.typed, program: o.Program(p.file.project != ""), args: []string{"mcp", "--host", p.Host.Name}}
	var moved []string
	for _, name := range slices.Sorted(maps.Keys(g.servers)) {
		entry, _ := g.servers[name].(object)
		if args, _ := entry["args"].([]any); leadsToGate(entry, o.GateURL) {
			gate, p.NeedsAccess = nil, p.NeedsAccess || slices.Contains(args, "--host")
		} else if name == gateName {
			gate = nil
			p.Notes = append(p.Notes, fmt.Sprintf("The entry %s is left as it is. Make sure that it leads to the gate.", name))
		} else if p.moveServer(g, name, entry) {
			moved = append(moved, name)
		}
	}
	if len(moved) == 0 {
		return nil
	}
	if p.Moved = append(p.Moved, moved...); gate != nil {
		p.Entry, p.NeedsAccess = p.Entry+p.Host.format.show(g.path, gate), true
	}
	return p.editHost(g.path, moved, gate)
}

func leadsToGate(entry object, gateURL string) bool {
	command, _ := entry["command"].(string)
	args, _ := entry["args"].([]any)
	program := strings.TrimSuffix(path.Base(strings.ReplaceAll(command, `\`, "/")), ".exe")
	address, _ := entry["url"].(string)
	plain := func(url string) string {
		return strings.Replace(strings.TrimRight(url, "/"), "//localhost", "//127.0.0.1", 1)
	}
	return strings.HasPrefix(program, gateName) && len(args) > 0 && args[0] == "mcp" || plain(address) == plain(gateURL)+"/mcp"
}

// moveServer reports whether the gate has the server now. One that stays leaves nothing behind but a note.
func (p *Plan) moveServer(g group, name string, entry object) bool {
	t := &translation{file: p.file, group: g, name: name, entry: maps.Clone(entry), secrets: p.secrets}
	secretsBefore := len(p.secrets.added)
	s := t.translate()
	encoded, _ := json.Marshal(s)
	if t.obstacle == "" {
		p.check(t, s, encoded)
	}
	if t.obstacle == "" {
		p.add(t, s, encoded)
	}
	if t.obstacle != "" {
		p.secrets.added = p.secrets.added[:secretsBefore]
		p.Notes = append(p.Notes, fmt.Sprintf("%s stays in %s, where the gate does not see its calls: %s.", name, p.Host.Title, t.obstacle))
		return false
	}
	// A later entry may have replaced a value of the envFile.
	unused := func(s secret) bool { return !bytes.Contains(encoded, []byte("${"+s.name+"}")) }
	p.secrets.added = append(p.secrets.added[:secretsBefore], slices.DeleteFunc(p.secrets.added[secretsBefore:], unused)...)
	for _, note := range t.notes {
		p.Notes = append(p.Notes, name+": "+note)
	}
	return true
}

// check has the gate's own reader judge the server.
func (p *Plan) check(t *translation, s server, encoded []byte) {
	var variables []secret
	_, _ = config.Expand(string(encoded), func(name string) (string, error) {
		if !slices.Contains(variables, secret{name: name, path: name}) {
			variables = append(variables, secret{name: name, path: name})
		}
		return "", nil
	})
	text, err := p.addTo(nil, []config.Entry{{Name: t.name, Value: s}}, variables)
	if err == nil {
		_, err = config.Parse(p.configPath, text)
	}
	if fault, ok := errors.AsType[*config.Error](err); ok {
		err = fault.Err
	}
	if err != nil {
		t.refuse("the gate would refuse it (%v)", err)
	}
}

// add gives the server to the gate, unless the gate has it. If its name means another server there, the host's name is added.
func (p *Plan) add(t *translation, s server, encoded []byte) {
	var wanted object
	_ = json.Unmarshal(encoded, &wanted)
	for _, name := range []string{t.name, t.name + "-" + p.Host.Name} {
		present, taken := p.known[name]
		if taken && !sameAddress(present, wanted) {
			continue
		}
		if name != t.name {
			t.note("%s has another server of this name, so this one is %s there.", p.configPath, name)
		}
		if !taken {
			p.known[name], p.servers = wanted, append(p.servers, config.Entry{Name: name, Value: s})
		}
		return
	}
	t.refuse("%s has other servers of this name; rename it", p.configPath)
}

// sameAddress passes over the keys that a user may have added since, such as read.
func sameAddress(present any, wanted object) bool {
	entry, _ := present.(object)
	return !slices.ContainsFunc([]string{"command", "args", "env", "cwd", "url", "headers"}, func(key string) bool {
		return (isSet(entry[key]) || isSet(wanted[key])) && !reflect.DeepEqual(entry[key], wanted[key])
	})
}

// editHost makes the change, and reads the result to see that it has made no other.
func (p *Plan) editHost(path, moved []string, gate *gateEntry) error {
	format := p.Host.format
	want, err := format.decode(p.hostText)
	if err != nil {
		return err
	}
	servers := objectAt(want, path...)
	maps.DeleteFunc(servers, func(name string, _ any) bool { return slices.Contains(moved, name) })
	if gate != nil {
		added, _ := format.decode([]byte(format.show(path, gate)))
		maps.Copy(servers, objectAt(added, path...))
	}
	if p.hostText, err = format.replace(p.hostText, path, moved, gate); err != nil {
		return err
	}
	if got, err := format.decode(p.hostText); err != nil || !reflect.DeepEqual(got, want) {
		return fmt.Errorf("its servers cannot be taken out without changing the rest; give each a table of its own, such as [%s.NAME]", strings.Join(path, "."))
	}
	return nil
}

// SecretFiles lists the private files that Write fills with the credentials of the host's file.
func (p *Plan) SecretFiles() (paths []string) {
	for _, s := range p.secrets.added {
		if s.value != "" {
			paths = append(paths, s.path)
		}
	}
	return paths
}
