package rules

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/rules/hostfile"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// plain keeps a rule in ID.md, or in projects/PROJECT/ID.md. It also reads the rule files of coding agents.
type plain struct {
	// host is the agent that reads the library's directory for itself, if one does.
	host hostfile.Format
}

const (
	slugLength = 48
	// copilotFile is the one file of Copilot's that lies outside its folder.
	copilotFile = ".github/copilot-instructions.md"
)

// repositoryFiles are no rules, unless their front matter says so.
var repositoryFiles = []string{"CHANGELOG.md", "CODE_OF_CONDUCT.md", "CONTRIBUTING.md", "LICENSE.md", "SECURITY.md"}

// hostFolderOf returns the agent's folder that holds a file, at the top of the library or of a project. It is "" for none.
func hostFolderOf(name string) string {
	top := projectTop(name)
	for _, f := range hostfile.Formats {
		if folder := top + f.Folder(); strings.HasPrefix(name+"/", folder+"/") {
			return folder
		}
	}
	return ""
}

func projectTop(name string) string {
	if project := projectDir(name); project != "" {
		return projectsDir + "/" + project + "/"
	}
	return ""
}

func (plain) holds(name string, isDir bool) bool {
	within := strings.TrimPrefix(name, projectTop(name))
	leadsToHostFolder := slices.ContainsFunc(hostfile.Formats, func(f hostfile.Format) bool { return path.Dir(f.Folder()) == within })
	switch format := hostfile.OfFile(name); {
	case within == copilotFile, isDir && leadsToHostFolder:
		return true
	case path.Base(name)[0] == '.', within[0] == '.' && hostFolderOf(name) == "":
		return false
	case isDir, format != hostfile.Claude: // Cursor and Copilot skip nothing for an underscore
		return isDir || format != ""
	default:
		return !strings.Contains("/"+name, "/_")
	}
}

func (plain) read(file string, d *document) (*Rule, error) {
	if d.fields == nil && slices.Contains(repositoryFiles, path.Base(file)) {
		return nil, nil
	}
	format, description := hostfile.OfFile(file), d.text("description")
	r := &Rule{
		ID: d.text("id"), Title: d.text("title"), Trigger: d.text("trigger"),
		Tags: d.list("tags"), Project: cmp.Or(strings.TrimSpace(d.text("project")), projectDir(file)), Source: d.text("source"),
		AcceptedBy: d.list("accepted_by"), AcceptedAt: d.time("accepted_at"),
	}
	if r.ID == "" {
		r.ID, r.pathID = stem(file), strings.TrimLeft(strings.NewReplacer("/.", "-", "/", "-").Replace(strings.TrimSuffix(file, path.Ext(file))), ".")
	}
	if r.Title == "" && d.fields != nil && format != hostfile.Cursor {
		r.Title = d.openingHeading()
	}
	if r.untitled = r.Title == ""; r.untitled {
		if description == "" && d.body == "" {
			return nil, errors.New("it is empty; write the rule in it, or delete it")
		}
		if r.Title = description; description == "" {
			r.Title = cmp.Or(hostfile.Heading(d.body), strings.TrimSuffix(path.Base(file), format.Suffix()))
		}
	}
	if r.Trigger == "" && format != hostfile.Claude && description != r.Title {
		r.Trigger = description
	}
	// Cursor ignores the globs of a rule that always applies.
	if always := strings.EqualFold(d.text("alwaysapply"), "true"); !always {
		r.Paths = distinct(slices.Concat(d.globs("paths"), d.globs("globs"), d.globs("applyto")))
		r.OnRequest = len(r.Paths) == 0 && (format != hostfile.Claude || d.index("alwaysapply") >= 0)
	}
	if slices.Equal(r.Paths, []string{"**"}) {
		r.Paths = nil // Copilot's way to say always
	}
	return r, nil
}

// name keeps a replacement in the format and the agent's folder of the old file, so that the agent still finds it.
func (p plain) name(r, replaced *Rule, attempt int) {
	sum := sha256.Sum256(fmt.Append(nil, r.Action, attempt))
	r.ID = fmt.Sprintf("%s-%x", slug(r.Title, "rule"), sum[:3])
	dir, format := "", p.host
	if r.Project != "" {
		dir = path.Join(projectsDir, slug(r.Project, "project"))
	}
	if replaced != nil {
		format = hostfile.OfFile(replaced.Path)
		if folder := hostFolderOf(replaced.Path); folder != "" && r.Project == replaced.Project {
			dir = folder
		} else if replaced.Path == copilotFile && r.Project == "" {
			dir, format = hostfile.Copilot.Folder(), hostfile.Copilot
		}
	}
	r.Path = path.Join(dir, r.ID+format.Suffix())
}

var slugWord = lazy.Regexp(`[a-z0-9]+`)

// slug makes a name that is safe in any path and URL.
func slug(text, fallback string) string {
	name := strings.Join(slugWord().FindAllString(fold(text), slugLength), "-")
	if len(name) > slugLength {
		name = name[:slugLength]
		if cut := strings.LastIndexByte(name, '-'); cut > 0 {
			name = name[:cut]
		}
	}
	return cmp.Or(name, fallback)
}

func (p plain) write(r *Rule, kept []field) (*document, error) {
	d := &document{body: r.Body}
	if p.host != "" || hostFolderOf(r.Path) != "" {
		d.body = hostfile.WithoutImports(r.Body)
	}
	d.set("id", r.ID)
	d.set("title", r.Title)
	d.set("trigger", r.Trigger)
	d.set("source", r.Source)
	d.setCommon(r)
	d.setList("accepted_by", r.AcceptedBy)
	d.setTime("accepted_at", r.AcceptedAt)
	d.fields = append(d.fields, kept...)
	format := hostfile.OfFile(r.Path)
	for _, f := range format.Fields(r.Title, hostfile.Scope{Paths: r.Paths, OnRequest: r.OnRequest}) {
		d.setYAML(f.Key, f.Text)
	}
	if format == hostfile.Claude && r.OnRequest {
		d.setYAML("alwaysApply", " false")
	}
	return d, nil
}

func (plain) inherited(d *document) []field {
	return d.without(slices.Concat([]string{"id", "title", "trigger", "source", "accepted_by", "accepted_at", "alwaysapply"}, commonKeys, globKeys)...)
}

func (plain) archive(string, *document, authorship) (string, *document) { return "", nil }
