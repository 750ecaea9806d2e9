package tool

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
	"github.com/yesonce/yesonce/internal/tool/schema"
)

// Compile makes the tools of a file, ordered by name. Its error lists every fault, each with its file and line.
func Compile(file *config.File, secrets *secret.Store) ([]*Entry, error) {
	var entries []*Entry
	var faults config.Errors
	for _, name := range slices.Sorted(maps.Keys(file.Tools)) {
		c := compiler{file: file, secrets: secrets, tool: file.Tools[name], faults: &faults}
		entries = append(entries, c.compile(name))
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	return entries, nil
}

// compiler makes one tool. It goes on after a fault, to find the others.
type compiler struct {
	file    *config.File
	secrets *secret.Store
	tool    config.Tool
	faults  *config.Errors

	write         executor.Executor // nil until it is built, and after a fault
	writeSettings executor.Settings
	located       []string // see executor.Locator
	link          *link    // nil if it calls no MCP server
	variables     []variableUse
}

func (c *compiler) compile(name string) *Entry {
	if c.tool.Executors == (config.Executors{}) {
		c.tool.MCP = impliedCall(c.file, name)
	}
	t := c.tool
	var traits executor.Traits
	if kind, ok := c.kindAt(t.Place, t.Executors, false); ok {
		traits = kind.Traits()
		c.refuseUnusedSettings(kind)
		c.write = c.build(t.Place, kind, executor.Site{Deduplicates: t.Idempotent > 0})
		c.writeSettings = kind.Settings
	}
	d := Definition{
		Name: name, Description: config.Shown(t.Description), Input: []byte(config.Shown(string(t.Input))),
		Summary: t.Summary, Target: t.Target, Expires: t.Expires, Timeout: t.Timeout, Idempotent: t.Idempotent, Deferred: t.Defer, Teams: t.Teams,
		Executor: cmp.Or[executor.Executor](c.write, new(executor.Caller)), Caller: t.Caller != nil, SafeResend: traits.SafeResend, Secrets: c.secrets,
	}
	c.adoptServer(&d)
	preview, check := c.preview(t.Preview), c.check()
	if preview != nil {
		d.Preview = preview.preview
	}
	if check != nil {
		d.Check = check.check
	}
	d.Settings = c.settings()

	entry, faults := define(d)
	for _, fault := range faults {
		c.report(t.Place, fault)
	}
	entry.link = c.link
	r := entry.runner
	r.variables, r.MayOutlive = c.variables, traits.MayOutlive
	r.RetryFor = t.RetryFor // The file may say zero.
	r.conditions = conditions{
		success: parseAt(c, t.At("success_when"), t.SuccessWhen, resultEnv().Condition),
		retry:   parseAt(c, t.At("retry_when"), t.RetryWhen, resultEnv().Condition),
		failed:  parseAt(c, t.At("failed_when"), t.FailedWhen, resultEnv().Condition),
	}
	for _, first := range []*read{preview, check} {
		for read := first; read != nil && read.executor != nil; read = read.also {
			read.tool, r.reads = r.Tool, append(r.reads, read.executor.Plan)
			if read.diffTo != nil {
				r.reads = append(r.reads, read.newText)
			}
		}
	}
	return entry
}

func (c *compiler) refuseUnusedSettings(kind config.Kind) {
	traits := kind.Traits()
	for _, key := range traits.Unused {
		if c.tool.Has(key) {
			c.faults.Add(c.tool.At(key).Errorf("%s does nothing for a %s tool, since %s; remove it", key, kind.Key, traits.WhyUnused))
		}
	}
	if c.tool.Caller != nil && c.tool.Has("retry_for") && c.tool.Check == nil {
		c.faults.Add(c.tool.At("retry_for").Errorf("retry_for does nothing for a caller tool that has no check; remove it"))
	}
}

func (c *compiler) preview(p *config.Preview) *read {
	if p == nil {
		return nil
	}
	if !p.Explain {
		return &read{
			executor: c.buildRead(p.Place, p.Executors), expression: parseAt(c, p.At("compare"), p.Compare, resultEnv().Value),
			show: parseAt(c, p.At("show"), p.Show, resultEnv().Value), also: c.preview(p.Also),
			effect: parseAt(c, p.At("effect"), p.Effect, effectEnv().Value), diffTo: parseAt(c, p.At("diff_to"), p.DiffTo, placeholder.Parse),
		}
	}
	if p.Executors != (config.Executors{}) || p.Compare != "" || p.Show != "" || p.Also != nil || p.Effect != "" || p.DiffTo != "" {
		c.faults.Add(p.Errorf("explain is a preview by itself, and is not compared; remove the keys beside it"))
	}
	if write, ok := c.write.(executor.Explainer); ok {
		return &read{executor: write.Explain(), estimate: true}
	}
	if c.write != nil {
		c.faults.Add(p.At("explain").Errorf("explain works only for a sql tool"))
	}
	return nil
}

func (c *compiler) check() *read {
	check := c.tool.Check
	if check == nil {
		return nil
	}
	return &read{
		executor:   c.buildRead(check.Place, check.Executors),
		expression: parseAt(c, check.At("done_when"), check.DoneWhen, resultEnv().Condition),
		unsure:     parseAt(c, check.At("unsure_when"), check.UnsureWhen, resultEnv().Condition),
	}
}

func (c *compiler) buildRead(at config.Place, executors config.Executors) executor.Executor {
	kind, ok := c.kindAt(at, executors, true)
	if !ok {
		return nil
	}
	return c.build(at, kind, executor.Site{ReadOnly: true, Write: c.writeSettings})
}

// kindAt finds the one executor that a tool, a preview or a check names.
func (c *compiler) kindAt(at config.Place, executors config.Executors, readOnly bool) (kind config.Kind, ok bool) {
	var found, allowed []string
	for _, k := range executors.Kinds() {
		if k.Set {
			kind, found = k, append(found, k.Key)
		}
		if !readOnly || k.Traits().Reads {
			allowed = append(allowed, k.Key)
		}
	}
	switch {
	case len(found) == 0:
		c.faults.Add(at.Errorf("no executor; add one of %s", strings.Join(allowed, ", ")))
	case len(found) > 1:
		c.faults.Add(at.At(found[1]).Errorf("more than one executor (%s); keep one", strings.Join(found, ", ")))
	case !slices.Contains(allowed, kind.Key):
		c.faults.Add(at.At(kind.Key).Errorf("%s cannot be used here; use one of %s", kind.Key, strings.Join(allowed, ", ")))
	default:
		return kind, true
	}
	return kind, false
}

// build makes an executor, and notes all that decides where its calls go. It is nil after a fault.
func (c *compiler) build(at config.Place, kind config.Kind, site executor.Site) executor.Executor {
	c.variables = append(c.variables, variablesOf(c.file, kind.Settings, !site.ReadOnly)...)
	for _, name := range kind.Traits().Environment {
		c.variables = append(c.variables, variableUse{name: name, implicit: true})
	}
	site.Dir, site.Resolve = c.file.Dir, c.secrets.Value
	site.Upstream = func(server string) (string, executor.MCPSender, error) { return c.linkTo(server, !site.ReadOnly) }
	built, err := kind.Build(site)
	if err != nil {
		c.report(at.At(kind.Key), err)
		return nil
	}
	if locator, ok := built.(executor.Locator); ok && locator.Location() != "" {
		c.located = append(c.located, locator.Location())
	}
	return built
}

// parseAt parses a setting that may be left out. It is nil then, and after a fault.
func parseAt[S ~string, T any](c *compiler, at config.Place, source S, parse func(string) (*T, error)) *T {
	if source == "" {
		return nil
	}
	parsed, err := parse(string(source))
	c.faults.Add(at.Wrap(err))
	return parsed
}

// report finds the line of the setting that err is about.
func (c *compiler) report(at config.Place, err error) {
	if fault, ok := errors.AsType[*executor.SettingError](err); ok {
		if at, err = at.At(fault.Field), fault.Err; fault.Key != "" {
			at = at.At(fault.Key)
		}
	}
	if fault, ok := errors.AsType[*schema.Error](err); ok {
		for _, key := range fault.Path {
			at = at.At(key)
		}
	}
	c.faults.Add(at.Wrap(err))
}

// settings spells out how the tool runs.
func (c *compiler) settings() string {
	t := c.tool
	// Words for people and who may use it do not count, and define adds the timeout, with its default.
	t.Description, t.Summary, t.Expires, t.Timeout, t.Defer, t.Teams = "", "", 0, 0, false, nil
	return config.Settings(t) + config.Settings(c.located)
}
