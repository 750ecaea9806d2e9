package schema

import (
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// purpose says what a target's schema is rewritten for. The result is valid in draft 2020-12.
type purpose int

const (
	// forChecking enforces only what is certain. The rest is set aside, where it still names arguments and hides values.
	forChecking purpose = iota
	// forListing keeps all that tells a model something.
	forListing
)

type rewriter struct {
	purpose    purpose
	references *references
	// refStandsAlone is true of the drafts that ignore the keywords beside a $ref.
	refStandsAlone bool

	defined     map[string]*definition // by pointer
	names       map[string]bool
	definitions object
}

var olderDraft = lazy.Regexp(`draft-0\d`)

func rewrite(document []byte, p purpose) []byte {
	if exactjson.Kind(document) != exactjson.Object {
		return document
	}
	w := &rewriter{
		purpose: p, refStandsAlone: olderDraft().Match(objectOf(document).get("$schema")),
		references: &references{root: document, children: map[string]map[string][]byte{}},
		defined:    map[string]*definition{}, names: map[string]bool{},
	}
	rewritten, _ := w.schema(asRoot(objectOf(document)).json(), position{root: true})
	root := objectOf(rewritten)
	if len(w.definitions) > 0 {
		root.add("$defs", w.definitions.json())
	}
	return root.json()
}

// asRoot mends a schema of arguments that is only their properties, or that has properties and calls itself no object.
func asRoot(root object) object {
	if len(root) > 0 && !slices.ContainsFunc(root, func(m exactjson.Member) bool {
		return slices.Contains(holdSchemas, m.Name) || slices.Contains(holdNamedSchemas, m.Name) || exactjson.Kind(objectOf(m.Value).get("type")) != exactjson.String
	}) {
		return object{{Name: "properties", Value: root.json()}}
	}
	if root.hasAny("properties") {
		root.take("type")
	}
	return root
}

// position is what a schema's parent knows about it.
type position struct {
	depth int
	root  bool
	// merged says that it is one of several parts which list the properties of one object.
	merged bool
}

// node is one schema, whose keywords move from in to out.
type node struct {
	*rewriter
	position
	in, out object
	allOf   [][]byte
	// exact says that out accepts nothing that the target may refuse. Only such a schema can be negated or counted.
	exact bool
}

// schema rewrites any value that stands where a schema belongs.
func (w *rewriter) schema(raw []byte, at position) (rewritten []byte, exact bool) {
	switch kind := exactjson.Kind(raw); {
	case kind == exactjson.Boolean:
		return raw, true
	case kind == exactjson.String && typeNamed(exactjson.Text(raw)) != "":
		raw = object{{Name: "type", Value: raw}}.json()
	case kind == exactjson.String:
		return object{{Name: "description", Value: raw}}.json(), false
	case kind != exactjson.Object || at.depth > exactjson.MaxDepth:
		return []byte("{}"), false
	}
	n := &node{rewriter: w, position: at, in: objectOf(raw), exact: true}
	if w.purpose == forChecking && w.refStandsAlone && n.in.hasAny("$ref") && len(n.in) > 1 {
		n.setAsideAllButReference()
	}
	nullable := n.rewriteType()
	n.rewriteReferences()
	n.rewriteCombinators()
	n.rewriteProperties()
	n.rewriteItems()
	n.rewriteUnevaluated()
	n.rewriteValues()
	if len(n.allOf) > 0 {
		n.out.set("allOf", exactjson.ArrayOf(n.allOf))
	}
	if nullable && !at.root && n.out.hasAny("const", "$ref", "allOf", "anyOf", "oneOf", "not", "if") {
		return anyOf(n.out.json(), []byte(`{"type":"null"}`)), false
	}
	return n.out.json(), n.exact
}

func anyOf(branches ...[]byte) []byte {
	return object{{Name: "anyOf", Value: exactjson.ArrayOf(branches)}}.json()
}

// unenforced accepts every value, and has the shape of these schemas.
func unenforced(schemas ...[]byte) []byte {
	return anyOf(append(slices.DeleteFunc(schemas, func(s []byte) bool { return s == nil }), []byte("{}"))...)
}

// sub rewrites a schema within n.
func (n *node) sub(raw []byte) (rewritten []byte, exact bool) {
	return n.subAt(raw, position{})
}

func (n *node) subAt(raw []byte, at position) (rewritten []byte, exact bool) {
	if raw == nil {
		return nil, true
	}
	at.depth = n.depth + 1
	rewritten, exact = n.schema(raw, at)
	n.exact = n.exact && exact
	return rewritten, exact
}

func (n *node) subs(raws [][]byte, at position) (rewritten [][]byte, exact bool) {
	exact = true
	for _, raw := range raws {
		one, ok := n.subAt(raw, at)
		rewritten, exact = append(rewritten, one), exact && ok
	}
	return rewritten, exact
}

func (n *node) put(keyword string, value []byte) {
	if value != nil {
		n.out.set(keyword, value)
	}
}

// setAside keeps schemas that apply to the same value as n, and enforces none.
func (n *node) setAside(schemas ...[]byte) {
	if n.exact = false; n.purpose == forChecking {
		n.allOf = append(n.allOf, unenforced(schemas...))
	}
}

// doubts reports whether a keyword is to be left for the target to enforce, given that there is a reason to.
func (n *node) doubts(reason bool) bool {
	if reason && n.purpose == forChecking {
		n.exact = false
		return true
	}
	return false
}

func (n *node) setAsideAllButReference() {
	reference, rest := n.in.take("$ref"), n.in
	n.in = object{{Name: "$ref", Value: reference}}
	if allowsNull(rest) {
		n.in.add("nullable", []byte("true"))
	}
	if beside, _ := n.sub(rest.json()); string(beside) != "{}" {
		n.setAside(beside)
	}
}

// branchesOf also takes one schema in place of a list.
func branchesOf(raw []byte) [][]byte {
	if exactjson.Kind(raw) == exactjson.Object {
		return [][]byte{raw}
	}
	return elementsOf(raw)
}

func (n *node) rewriteCombinators() {
	parts := append(branchesOf(n.in.take("allOf")), branchesOf(n.in.take("extends"))...)
	listing := slices.DeleteFunc(append(slices.Clone(parts), n.in.json()), func(part []byte) bool { return !objectOf(part).hasAny("properties", "$ref") })
	n.merged = n.merged || len(listing) > 1
	all, _ := n.subs(parts, position{merged: n.merged})
	n.allOf = append(n.allOf, all...)

	if branches, _ := n.subs(branchesOf(n.in.take("anyOf")), position{}); len(branches) > 0 {
		n.put("anyOf", exactjson.ArrayOf(branches))
	}
	switch branches, exact := n.subs(branchesOf(n.in.take("oneOf")), position{}); {
	case len(branches) == 0:
	case exact:
		n.put("oneOf", exactjson.ArrayOf(branches))
	case n.out.hasAny("anyOf"):
		n.allOf = append(n.allOf, anyOf(branches...))
	default:
		n.put("anyOf", exactjson.ArrayOf(branches))
	}
	if forbidden, exact := n.sub(n.in.take("not")); exact {
		n.put("not", forbidden)
	} else {
		n.setAside(forbidden)
	}
	condition, exact := n.sub(n.in.take("if"))
	then, _ := n.sub(n.in.take("then"))
	otherwise, _ := n.sub(n.in.take("else"))
	if !exact {
		n.setAside(condition, then, otherwise)
	} else if condition != nil {
		n.put("if", condition)
		n.put("then", then)
		n.put("else", otherwise)
	}
}

// propertiesOf also takes a list of schemas that each hold their name.
func propertiesOf(raw []byte) object {
	properties, seen := objectOf(raw), map[string]bool{}
	for _, element := range elementsOf(raw) {
		if name := objectOf(element).get("name"); name != nil && !seen[exactjson.Text(name)] {
			seen[exactjson.Text(name)] = true
			properties.add(exactjson.Text(name), element)
		}
	}
	return properties
}

func (n *node) rewriteProperties() {
	given := n.in.take("properties")
	properties, declared := propertiesOf(given), map[string]object{}
	var marked []string
	for i, p := range properties {
		if declared[p.Name] = objectOf(p.Value); isTrue(declared[p.Name].get("required")) {
			marked = append(marked, p.Name)
		}
		properties[i].Value, _ = n.sub(p.Value)
	}
	if given != nil {
		n.put("properties", properties.json())
	}
	required := stringsOf(n.in.take("required"))
	if !n.doubts(len(marked) > 0) {
		required = stringsOf(arrayOfStrings(append(required, marked...)))
	}
	undeclared := slices.ContainsFunc(required, func(name string) bool { _, ok := declared[name]; return !ok })
	// A server fills in a default before it looks for what is missing.
	if required = slices.DeleteFunc(required, func(name string) bool { return n.doubts(declared[name].hasAny("default")) }); len(required) > 0 {
		n.put("required", arrayOfStrings(required))
	}

	others, _ := n.sub(n.in.take("additionalProperties"))
	patterns := objectOf(n.in.take("patternProperties"))
	for i, p := range patterns {
		if patterns[i].Value, _ = n.sub(p.Value); n.doubts(!readPattern(p.Name).exact()) {
			patterns[i].Value = unenforced(patterns[i].Value, others)
		}
	}
	if len(patterns) > 0 {
		n.put("patternProperties", patterns.json())
	}
	// Read to the letter, a closed object that also needs other properties would refuse every call.
	if !n.doubts(string(others) == "false" && (n.merged || undeclared && len(patterns) == 0)) {
		n.put("additionalProperties", others)
	}
	names, _ := n.sub(n.in.take("propertyNames"))
	n.put("propertyNames", names)
	n.rewriteDependencies()
}

func (n *node) rewriteDependencies() {
	for _, keyword := range []string{"dependencies", "dependentRequired", "dependentSchemas"} {
		var dependencies object
		for _, d := range objectOf(n.in.take(keyword)) {
			if kind := exactjson.Kind(d.Value); kind == exactjson.Array || kind == exactjson.String {
				d.Value = object{{Name: "required", Value: d.Value}}.json()
			}
			rewritten, _ := n.sub(d.Value)
			dependencies.add(d.Name, rewritten)
		}
		if len(dependencies) > 0 {
			n.allOf = append(n.allOf, object{{Name: "dependentSchemas", Value: dependencies.json()}}.json())
		}
	}
}

func (n *node) rewriteItems() {
	tuple, rest, additional := elementsOf(n.in.take("prefixItems")), n.in.take("items"), n.in.take("additionalItems")
	listed := exactjson.Kind(rest) == exactjson.Array
	if listed {
		tuple, rest = append(tuple, elementsOf(rest)[min(len(tuple), len(elementsOf(rest))):]...), additional
	}
	if tuple, _ = n.subs(tuple, position{}); len(tuple) > 0 {
		n.put("prefixItems", exactjson.ArrayOf(tuple))
	}
	// A list of one is mostly meant for every item, so what it hides is hidden in all.
	if rest, _ = n.sub(rest); n.doubts(listed && len(tuple) == 1 && rest == nil) {
		rest = unenforced(tuple[0])
	}
	n.put("items", rest)
	contained, exact := n.sub(n.in.take("contains"))
	if n.put("contains", contained); !exact {
		n.in.take("maxContains")
	}
}

// rewriteUnevaluated comes after the other subschemas, since it depends on which of them pass.
func (n *node) rewriteUnevaluated() {
	for _, keyword := range []string{"unevaluatedProperties", "unevaluatedItems"} {
		othersExact := n.exact
		rewritten, _ := n.sub(n.in.take(keyword))
		if n.doubts(rewritten != nil && !othersExact) {
			rewritten = unenforced(rewritten)
		}
		n.put(keyword, rewritten)
	}
}

var (
	// replaced are the keywords that the rewritten schema has no more use for.
	replaced    = strings.Fields(`$schema $id id $anchor $dynamicAnchor $recursiveAnchor $vocabulary $defs definitions contentSchema`)
	countLimits = strings.Fields(`minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties`)
	// valueKinds holds what the other keywords that hold no schema must be.
	valueKinds = map[string]exactjson.Type{
		"minimum": exactjson.Number, "maximum": exactjson.Number, "exclusiveMinimum": exactjson.Number, "exclusiveMaximum": exactjson.Number,
		"multipleOf": exactjson.Number, "pattern": exactjson.String, "format": exactjson.String, "uniqueItems": exactjson.Boolean,
		"title": exactjson.String, "description": exactjson.String, "$comment": exactjson.String, "examples": exactjson.Array,
		"contentEncoding": exactjson.String, "contentMediaType": exactjson.String, "deprecated": exactjson.Boolean, "readOnly": exactjson.Boolean,
	}
	enforcedValues = append(strings.Fields(`const minimum maximum exclusiveMinimum exclusiveMaximum multipleOf pattern format uniqueItems`), countLimits...)
)

// rewriteValues takes the keywords that hold no schema, and drops each whose value makes no sense.
func (n *node) rewriteValues() {
	for _, pair := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if exactjson.Kind(n.in.get(pair[0])) == exactjson.Boolean && isTrue(n.in.take(pair[0])) && n.in.hasAny(pair[1]) {
			n.in.add(pair[0], n.in.take(pair[1]))
		}
	}
	if isTrue(n.in.take("writeOnly")) {
		n.put("writeOnly", []byte("true"))
	}
	for _, m := range n.in {
		enforced := slices.Contains(enforcedValues, m.Name)
		switch {
		case slices.Contains(replaced, m.Name), n.purpose == forChecking && !enforced:
		case !makesSense(m):
			n.exact = n.exact && !enforced
		case n.doubts(m.Name == "format"), n.doubts(m.Name == "multipleOf" && !isWhole(m.Value)):
			// Servers differ on what a date or a URI is, and divide in floating point.
		default:
			n.doubts(m.Name == "pattern" && !readPattern(exactjson.Text(m.Value)).exact())
			n.out.add(m.Name, m.Value)
		}
	}
}

func makesSense(m exactjson.Member) bool {
	kind, known := valueKinds[m.Name]
	switch {
	case exactjson.Check(m.Value) != nil, known && exactjson.Kind(m.Value) != kind:
		return false
	case slices.Contains(countLimits, m.Name):
		count, ok := exactjson.Int64(m.Value)
		return ok && count >= 0
	case m.Name == "multipleOf":
		return m.Value[0] != '-' && !exactjson.Equal(m.Value, []byte("0"))
	}
	return true
}

func isWhole(number []byte) bool {
	_, ok := exactjson.Int64(number)
	return ok
}
