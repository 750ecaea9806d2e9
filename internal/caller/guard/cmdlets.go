package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/caller/guard/world"
)

// cmdletName is the full name of a cmdlet that the guard follows itself, or empty.
func cmdletName(name string) string {
	for _, names := range []string{
		"remove-item rm ri del erase rd rmdir", "move-item mv move mi", "copy-item cp copy cpi", "rename-item ren rni",
		"set-content out-file tee-object tee", "clear-content clc", "new-item ni", "mkdir md",
		"set-location cd sl chdir", "push-location pushd", "pop-location popd", "get-location pwd gl",
		"get-childitem gci ls dir", "get-item gi resolve-path", "get-content gc cat type", "join-path",
		"foreach-object foreach %", "where-object where ?", "sort-object sort select-object select",
		"write-output echo write", "write-host out-null test-path add-content", "invoke-expression iex", "invoke-command icm",
	} {
		if oneOf(strings.ToLower(name), names) {
			full, _, _ := strings.Cut(names, " ")
			return full
		}
	}
	return ""
}

// parameters are a cmdlet's arguments by their full names in lower case. Those without a name are under "".
type parameters map[string][][]string

func (p parameters) has(name string) bool { return len(p[name]) > 0 }

// take gives the first of the named parameters that is there, or else uses up the next one without a name.
func (p parameters) take(names ...string) []string {
	for _, name := range append(names, "") {
		if values := p[name]; len(values) > 0 {
			p[name] = values[1:]
			return values[0]
		}
	}
	return nil
}

func (w *walker) psParameters(tokens []string) parameters {
	const switches = "recurse force whatif confirm append noclobber file directory hidden name raw verbose passthru nonewline"
	const valued = "path literalpath filepath destination newname filter include exclude value itemtype type encoding erroraction ea " +
		"depth childpath inputobject command scriptblock attributes first last skip expandproperty"
	p, pending := parameters{}, ""
	for i := 0; i < len(tokens); i++ {
		if given, setting, _ := strings.Cut(strings.ToLower(tokens[i]), ":"); len(given) > 1 && given[0] == '-' {
			names := strings.Fields(switches + " " + valued)
			name := nth(names, slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, given[1:]) }))
			switch {
			case oneOf(given, "-rf -fr"):
				p["recurse"] = [][]string{nil}
			case oneOf(name, valued) && setting != "":
				p[name] = [][]string{w.psValues(tokens[i][len(given)+1:])}
			case oneOf(name, valued):
				pending = name
			case name != "" && setting != "$false":
				p[name] = [][]string{nil}
			}
			continue
		}
		values := w.psValues(tokens[i])
		for ; nth(tokens, i+1) == "," && i+2 < len(tokens); i += 2 {
			values = slices.Concat(values, w.psValues(tokens[i+2]))
		}
		p[pending], pending = append(p[pending], values), ""
	}
	return p
}

// cmdletFromShell is for a cmdlet in a line that was taken for sh.
func (w *walker) cmdletFromShell(c call) status {
	var tokens []string
	for _, arg := range c.args[1:] {
		if !strings.HasPrefix(arg, "-") {
			arg = "'" + arg + "'"
		}
		tokens = append(tokens, arg)
	}
	w.cmdlet(c.name(), tokens, lines(w.read(w.stdin)), w.stdin != nil)
	return likely
}

func (w *walker) cmdlet(name string, tokens, input []string, piped bool) []string {
	switch name {
	case "foreach-object", "invoke-command":
		return w.psEach(last(tokens), input, piped)
	case "where-object":
		return w.psWhere(tokens, input)
	}
	p := w.psParameters(tokens)
	if p.has("whatif") || w.settled(append([]string{name}, tokens...)) {
		return nil
	}
	paths := input
	if !piped || oneOf(name, "set-content new-item") {
		paths = p.take("path", "literalpath", "filepath")
	}
	first := w.windowsPath(nth(paths, 0))
	switch name {
	case "remove-item":
		w.removeItem(p, slices.Concat(paths, slices.Concat(p[""]...)), !piped && !strings.ContainsAny(strings.Join(tokens, " "), "*?$("))
	case "move-item", "copy-item":
		destination := w.windowsPath(cmp.Or(last(p.take("destination")), "."))
		w.transferAll(w.windowsGlob(paths...), destination, transfer{move: name == "move-item", keep: name == "move-item" && !p.has("force"), recursive: p.has("recurse")})
	case "rename-item":
		w.transferOne(first, filepath.Dir(first)+"/"+last(p.take("newname")), transfer{move: true, keep: true})
	case "set-content", "clear-content":
		for _, path := range w.windowsGlob(paths...) {
			// (Get-Content file) -replace … | Set-Content file is an edit.
			if !piped || !slices.Contains(w.contentRead, path) {
				w.windowsWrite(path, p.has("append") || p.has("noclobber"))
			}
		}
	case "new-item", "mkdir":
		if kind := last(slices.Concat(slices.Concat(p["itemtype"], p["type"])...)); name == "mkdir" || strings.HasPrefix(strings.ToLower(kind), "d") {
			w.create(call{args: []string{"mkdir", "-p", first}})
		} else if !p.has("name") {
			w.windowsWrite(first, !p.has("force"))
		}
		return []string{first}
	case "set-location", "push-location", "pop-location":
		w.changeDir(call{args: []string{map[string]string{"set-location": "cd", "push-location": "pushd", "pop-location": "popd"}[name], first}})
	case "get-location":
		return []string{w.dir}
	case "get-childitem":
		if p.has("filter") || p.has("") {
			p["filter"] = [][]string{p.take("filter")}
		}
		return w.childItems(p, paths)
	case "get-item":
		return w.windowsGlob(paths...)
	case "get-content":
		w.contentRead = append(w.contentRead, first)
		return lines(w.read(w.contents(first)))
	case "join-path":
		return []string{first + "/" + last(p.take("childpath"))}
	case "invoke-expression":
		w.newShell("", nil, strings.Join(slices.Concat(paths, p.take("command")), "\n"), w.powerShell)
	case "write-output", "sort-object":
		return paths
	}
	return nil
}

func (w *walker) psEach(block string, input []string, piped bool) (values []string) {
	if !strings.HasPrefix(block, "{") {
		block = "{$_." + block + "}"
	}
	if strings.EqualFold(block, "{$_.Delete}") { // ForEach-Object calls a method that it is given by name
		block = "{$_.Delete()}"
	}
	if !piped {
		return w.psStatements(inside(block))
	}
	for _, item := range input {
		w.psAssign("$_", []string{item})
		values = append(values, w.psStatements(inside(block))...)
	}
	return values
}

// psWhere follows one comparison of a file's name. With any other condition, it keeps everything.
func (w *walker) psWhere(tokens, input []string) []string {
	if strings.HasPrefix(nth(tokens, 0), "{") {
		tokens = psTokens(inside(tokens[0]))
	}
	property, operator := strings.TrimPrefix(strings.ToLower(nth(tokens, 0)), "$_."), strings.ToLower(nth(tokens, 1))
	if len(tokens) != 3 || !oneOf(property, "name extension") || !oneOf(operator, "-eq -like -ne -notlike") {
		return input
	}
	pattern := strings.ToLower(last(w.psValues(tokens[2])))
	return slices.DeleteFunc(slices.Clone(input), func(item string) bool {
		value := strings.ToLower(filepath.Base(item))
		if property == "extension" {
			value = filepath.Ext(value)
		}
		return !isUnknown(item+pattern) && wildcard(pattern, value) != oneOf(operator, "-eq -like")
	})
}

// selects applies -Filter, -Include and -Exclude to a path.
func (p parameters) selects(path string) bool {
	matches := func(name string) bool {
		return slices.ContainsFunc(slices.Concat(p[name]...), func(pattern string) bool {
			return wildcard(strings.ToLower(pattern), strings.ToLower(filepath.Base(path))) || isUnknown(pattern) && name != "exclude"
		})
	}
	return (!p.has("filter") || matches("filter")) && (!p.has("include") || matches("include")) && !matches("exclude")
}

func (w *walker) childItems(p parameters, roots []string) (items []string) {
	for _, root := range orElse(roots, ".") {
		root = w.windowsPath(root)
		if dir, name := filepath.Split(root); strings.ContainsAny(name, "*?") {
			root, p["filter"] = cmp.Or(dir, "."), [][]string{{name}}
		}
		top, ok := w.locate(root, true)
		if !ok || w.world.ProtectsBelow(top) {
			items = append(items, root+"/"+w.unknown("*"))
			continue
		}
		w.world.Walk(top, func(path string, node *world.Node) bool {
			isDir := node.Is(world.Dir)
			if path == top && isDir {
				return true
			}
			if filepath.Base(path) == ".git" && !p.has("force") && !p.has("hidden") {
				return false
			}
			if p.selects(path) && !(isDir && p.has("file")) && (isDir || !p.has("directory")) {
				items = append(items, path)
			}
			return p.has("recurse") || p.has("depth")
		})
	}
	return items
}

func (w *walker) removeItem(p parameters, paths []string, spelledOut bool) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		drive, _, found := strings.Cut(strings.ToLower(path), ":")
		return found && oneOf(drive, "env variable alias function")
	})
	paths = w.windowsGlob(paths...)
	if spelledOut && !p.has("recurse") {
		w.clearOwn(paths)
	}
	if p.has("recurse") && (p.has("include") || p.has("filter")) && len(paths) > 0 {
		paths = w.childItems(p, paths)
	}
	for _, path := range paths {
		if p.selects(path) || isUnknown(path) {
			w.remove(path, p.has("recurse"))
		}
	}
}
