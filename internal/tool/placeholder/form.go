package placeholder

import (
	"net/url"
	"strings"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/lazy"
)

// These bound a form, where a long name is repeated for each value below it.
const maxFormBytes, maxNameBytes = 32 << 20, 1 << 10

var escapedVariable = lazy.Regexp(`%24%7B([A-Za-z_][A-Za-z0-9_]*)%7D`)

// Form fills an object and encodes it as application/x-www-form-urlencoded, in order. An array of plain values
// repeats its field; nested values use brackets, as in items[0][price]. A null sends nothing.
func (d *Document) Form(s *Scope) (string, error) {
	object, err := d.JSON(s)
	if err != nil || object == nil {
		return "", err
	}
	if exactjson.Kind(object) != exactjson.Object {
		return "", &ArgError{Name: d.formName(), Problem: "must be an object, since it is sent as a form"}
	}
	var form strings.Builder
	if err := writeField(&form, "", object); err != nil {
		return "", err
	}
	if s.Resolve == nil {
		return d.showVariables(form.String()), nil
	}
	return form.String(), nil
}

func (d *Document) formName() string {
	if d.template != nil && d.template.Lone() {
		return d.template.parts[0].placeholder.name
	}
	return "the form"
}

// showVariables makes the document's own variables readable in a plan.
func (d *Document) showVariables(form string) string {
	return escapedVariable().ReplaceAllStringFunc(form, func(match string) string {
		if variable := escapedVariable().ReplaceAllString(match, "$${$1}"); strings.Contains(string(d.raw), variable) {
			return variable
		}
		return match
	})
}

// writeField adds a plain value to a form, or else each value below it.
func writeField(form *strings.Builder, name string, value []byte) error {
	// Empty values cost their name too, so that no input makes the work unbounded.
	if len(name) > maxNameBytes || form.Len() > maxFormBytes {
		return &ArgError{Name: "args", Problem: "would make a form of more than 32 MiB, or a field name of more than 1 KiB"}
	}
	kind := exactjson.Kind(value)
	if !kind.IsContainer() && kind != exactjson.Null {
		if form.Len() > 0 {
			form.WriteByte('&')
		}
		form.WriteString(url.QueryEscape(name) + "=" + url.QueryEscape(exactjson.Text(value)))
	}
	for _, child := range exactjson.Children(value) {
		if err := writeField(form, nameBelow(name, kind, child), child.Value); err != nil {
			return err
		}
	}
	return nil
}

func nameBelow(parent string, kind exactjson.Type, child exactjson.Member) string {
	switch {
	case kind == exactjson.Object && parent == "":
		return child.Name
	case kind == exactjson.Object:
		return parent + "[" + child.Name + "]"
	case exactjson.Kind(child.Value).IsContainer():
		return strings.TrimSuffix(parent, "[]") + "[" + child.Name + "]"
	}
	return parent
}
