// Package mcpimport moves the MCP servers of a host's own file into yesonce.yaml, and puts the gate in their place.
// It starts no server, and opens no connection.
package mcpimport

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yesonce/yesonce/internal/text/bom"
	"github.com/yesonce/yesonce/internal/userfile"
)

// Host is a program whose file can be imported.
type Host struct {
	Name, Title string

	format  format
	expands bool // it reads ${…} in its file
	typed   bool // an entry needs a type
}

var (
	claudeCode    = &Host{Name: "claude-code", Title: "Claude Code", format: jsonFormat{}, expands: true}
	claudeDesktop = &Host{Name: "claude-desktop", Title: "Claude Desktop", format: jsonFormat{}}
	cursor        = &Host{Name: "cursor", Title: "Cursor", format: jsonFormat{}, expands: true}
	vsCode        = &Host{Name: "vscode", Title: "VS Code", format: jsonFormat{}, expands: true, typed: true}
	codex         = &Host{Name: "codex", Title: "Codex", format: tomlFormat{}}

	hosts = []*Host{claudeCode, claudeDesktop, codex, cursor, vsCode}
)

// HostNames lists the hosts.
func HostNames() (names []string) {
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	return names
}

// FindHost returns the host with this name.
func FindHost(name string) (*Host, error) {
	if i := slices.Index(HostNames(), name); i >= 0 {
		return hosts[i], nil
	}
	return nil, fmt.Errorf("%q is not a host; the hosts are %s", name, strings.Join(HostNames(), ", "))
}

// object is a JSON object or a TOML table.
type object = map[string]any

// format reads and edits one kind of file.
type format interface {
	decode(text []byte) (object, error)
	// replace takes servers out of the object at path, and puts in the gate's entry unless that is nil. Comments stay.
	replace(text []byte, path, servers []string, gate *gateEntry) ([]byte, error)
	// show returns the gate's entry as it would stand in a file of its own.
	show(path []string, gate *gateEntry) string
}

// hostFile is a host's file as it was read.
type hostFile struct {
	*Host
	path    string // absolute
	stored  []byte
	text    []byte // as UTF-8
	data    object
	home    string
	project string // the directory that the file belongs to; empty if it is the user's own
}

// group is one object of servers. Only Claude Code's own file has several.
type group struct {
	path    []string
	servers object
	project string
	inputs  []any // VS Code's
	off     []any // the names that Claude Code has turned off in this project
}

const maxFileBytes = 64 << 20

func readHostFile(path, home string, host *Host) (*hostFile, error) {
	f := &hostFile{Host: host, home: home}
	var err error
	if f.path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if f.stored, err = readLimited(path); err != nil {
		return nil, err
	}
	dir, name := filepath.Dir(f.path), filepath.Base(f.path)
	if f.Host == nil {
		f.Host = hostByName(filepath.Base(dir), name)
	}
	switch f.text = bom.Decode(f.stored); {
	case !utf8.Valid(f.text) || bytes.IndexByte(f.text, 0) >= 0:
		err = errors.New("it is not UTF-8; save it as UTF-8")
	case len(bytes.TrimSpace(f.text)) == 0:
		err = errors.New("it is empty")
	default:
		f.data, err = f.format.decode(f.text)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s as a file of %s: %w", path, f.Title, err)
	}
	if host == nil && f.Host == claudeCode && (objectAt(f.data, "servers") != nil || objectAt(f.data, "mcp", "servers") != nil) {
		f.Host = vsCode
	}
	if slices.Contains([]string{".vscode", ".cursor", ".codex"}, filepath.Base(dir)) {
		f.project = filepath.Dir(dir)
	} else if f.Host == claudeCode && name != ".claude.json" {
		f.project = dir
	}
	if userfile.Same(f.project, home) {
		f.project = ""
	}
	return f, nil
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	return content, err
}

func hostByName(dir, name string) *Host {
	switch {
	case strings.EqualFold(filepath.Ext(name), ".toml"):
		return codex
	case name == "claude_desktop_config.json":
		return claudeDesktop
	case dir == ".cursor":
		return cursor
	case dir == ".vscode":
		return vsCode
	}
	return claudeCode
}

// groups returns the objects of servers that apply in workDir, and the other projects that have servers.
func (f *hostFile) groups(workDir string) (groups []group, others []string) {
	for _, path := range [][]string{{"mcpServers"}, {"mcp_servers"}, {"servers"}, {"mcp", "servers"}} {
		if servers := objectAt(f.data, path...); servers != nil {
			inputs, _ := objectAt(f.data, path[:len(path)-1]...)["inputs"].([]any)
			groups = append(groups, group{path: path, servers: servers, project: f.project, inputs: inputs})
		}
	}
	projects := objectAt(f.data, "projects")
	for _, dir := range slices.Sorted(maps.Keys(projects)) {
		switch servers := objectAt(projects, dir, "mcpServers"); {
		case len(servers) == 0:
		case userfile.Same(dir, workDir):
			off, _ := objectAt(projects, dir)["disabledMcpServers"].([]any)
			groups = append(groups, group{path: []string{"projects", dir, "mcpServers"}, servers: servers, project: dir, off: off})
		case len(servers) > 1 || servers[gateName] == nil:
			others = append(others, dir)
		}
	}
	return groups, others
}

func objectAt(root object, path ...string) object {
	for _, key := range path {
		root, _ = root[key].(object)
	}
	return root
}

func newlineOf(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// gateName is the name of the gate's entry in a host's file.
const gateName = "yesonce"

// gateEntry starts the bridge, which reads its token from a private file.
type gateEntry struct {
	typed   bool
	program string
	args    []string
}
