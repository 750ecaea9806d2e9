package schema

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// references finds what a $ref in one document means.
type references struct {
	root     []byte
	children map[string]map[string][]byte // by pointer
	named    map[string]string            // the pointers of ids, anchors and definitions; nil until it is needed
	// scoped says that a part has an id, against which the references inside it may be meant.
	scoped bool
}

func (r *references) at(pointer string) []byte {
	value, above := r.root, jsontext.Pointer("")
	for token := range jsontext.Pointer(pointer).Tokens() {
		if r.children[string(above)] == nil {
			r.children[string(above)] = exactjson.ByName(value)
		}
		if value = r.children[string(above)][token]; value == nil {
			return nil
		}
		above = above.AppendToken(token)
	}
	return value
}

func (r *references) collectNames(value []byte, pointer jsontext.Pointer, depth int) {
	name := func(name string, pointer jsontext.Pointer) {
		if _, taken := r.named[name]; !taken {
			r.named[name] = string(pointer)
		}
	}
	if depth > exactjson.MaxDepth {
		return
	}
	for _, m := range exactjson.Children(value) {
		switch isText := exactjson.Kind(m.Value) == exactjson.String; {
		case isText && (m.Name == "$id" || m.Name == "id" || m.Name == "$anchor" || m.Name == "$dynamicAnchor"):
			id := exactjson.Text(m.Value)
			r.scoped = r.scoped || pointer != "" && !strings.HasSuffix(m.Name, "chor") && !strings.HasPrefix(id, "#")
			name(lastPart(id), pointer)
		case m.Name == "$defs" || m.Name == "definitions":
			for _, definition := range objectOf(m.Value) {
				name(definition.Name, pointer.AppendToken(m.Name).AppendToken(definition.Name))
			}
		}
		r.collectNames(m.Value, pointer.AppendToken(m.Name), depth+1)
	}
}

func lastPart(reference string) string {
	reference = strings.TrimSuffix(reference, "#")
	return reference[strings.LastIndexAny(reference, "/#")+1:]
}

// resolve returns the pointer that a reference leads to. If it leads nowhere, its last name may still be known:
// generators nest one schema in another, or move definitions, and leave the references as they were.
func (r *references) resolve(reference string) (pointer string, found, certain bool) {
	if r.named == nil {
		r.named = map[string]string{}
		r.collectNames(r.root, "", 0)
	}
	if decoded, err := url.PathUnescape(reference); err == nil {
		reference = decoded
	}
	if pointer, local := strings.CutPrefix(reference, "#"); local && jsontext.Pointer(pointer).IsValid() && r.at(pointer) != nil {
		return pointer, true, !r.scoped
	}
	pointer, found = r.named[lastPart(reference)]
	return pointer, found, false
}

// definition is the target of references, rewritten under the root's $defs.
type definition struct {
	name  string
	exact bool // false until it has been rewritten, so also for a reference from within itself
}

var unsafeInReference = lazy.Regexp(`[^A-Za-z0-9_.-]`)

// define returns the reference by which the rewritten schema reaches what stood at pointer.
func (w *rewriter) define(pointer string) (reference []byte, exact bool) {
	if pointer == "" {
		return []byte(`"#"`), false
	}
	d := w.defined[pointer]
	if d == nil {
		d = &definition{name: unsafeInReference().ReplaceAllString(lastPart(pointer), "_")}
		for w.names[d.name] {
			d.name += fmt.Sprint("_", len(w.defined))
		}
		w.defined[pointer], w.names[d.name] = d, true
		var rewritten []byte
		rewritten, d.exact = w.schema(w.references.at(pointer), position{})
		w.definitions.add(d.name, rewritten)
	}
	return exactjson.Quote("#/$defs/" + d.name), d.exact
}

func (n *node) rewriteReferences() {
	for _, keyword := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
		given := n.in.take(keyword)
		if given == nil {
			continue
		}
		pointer, found, certain := n.references.resolve(exactjson.Text(given))
		if !found {
			n.exact = false
			continue
		}
		reference, exact := n.define(pointer)
		if n.exact = n.exact && exact; n.purpose == forListing || certain && keyword == "$ref" {
			n.out.set("$ref", reference)
		} else {
			n.setAside(object{{Name: "$ref", Value: reference}}.json())
		}
	}
}
