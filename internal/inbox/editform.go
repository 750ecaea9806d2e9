package inbox

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/visible"
	"github.com/yesonce/yesonce/web"
)

// longLine is the length from which a text gets a box of several lines.
const longLine = 80

// editForm turns arguments into fields and back. A field that comes back as it was shown keeps its exact bytes.
type editForm struct {
	members []exactjson.Member // masked: the gate puts a masked value back
	fields  []web.EditField    // those of members first, then those that only the schema names
}

func newEditForm(r *action.Revision, s schema) (*editForm, error) {
	arguments, more, err := describeArgs(r, s)
	if err != nil {
		return nil, err
	}
	form := &editForm{}
	if form.members, err = exactjson.Members(r.ShownArgs()); err != nil || more > 0 {
		return form, err // with too many for fields, they are edited as JSON
	}
	for i, argument := range arguments {
		form.fields = append(form.fields, newField(argument, form.members[i].Value, s))
	}
	for _, name := range s.names {
		if !slices.ContainsFunc(arguments, func(a web.Argument) bool { return a.Name == name }) {
			p := s.properties[name]
			form.fields = append(form.fields, newField(web.Argument{Name: name, Title: p.Title, Description: p.Description}, nil, s))
		}
	}
	return form, nil
}

// newField picks the control for a value, which is nil if the arguments lack it.
func newField(argument web.Argument, value []byte, s schema) web.EditField {
	p := s.properties[argument.Name]
	f := web.EditField{Argument: argument, Input: "arg." + url.QueryEscape(argument.Name), Required: s.requires(argument.Name)}
	f.Removable = value != nil && !f.Required
	kind, _ := p.Type.(string)
	if kind == "" || value != nil && !argument.Masked {
		kind = string(argument.Kind)
	}
	switch {
	case len(value) > maxLaidOutBytes:
		f.Control, f.Text = web.KeptControl, ""
	case !argument.Masked && (len(p.Enum) > 0 || kind == "boolean"):
		f.Control = web.ChoiceControl
		f.Choices, f.Text = choices(p, value)
	case kind == "number" || kind == "integer":
		f.Control = web.NumberControl
	case kind == "string" && !hidesSomething(plainLines(f.Text)):
		f.Control, f.Text = web.LineControl, plainLines(f.Text)
		if len(f.Text) > longLine || strings.Contains(f.Text, "\n") {
			f.Control = web.TextControl
		}
	default: // also a text that a browser would alter, or that hides something
		f.Control, f.Text = web.JSONControl, readableJSON(value)
	}
	return f
}

// plainLines drops the carriage returns of a text whose every line ends in CRLF. fieldValue puts them back.
func plainLines(text string) string {
	if usesCRLF(text) {
		return lineFeeds(text)
	}
	return text
}

func usesCRLF(text string) bool {
	lines := strings.Count(text, "\n")
	return lines > 0 && lines == strings.Count(text, "\r\n")
}

// choices lists the allowed values as JSON, and names the one that value equals.
func choices(p property, value []byte) (list []web.Choice, chosen string) {
	allowed := [][]byte{[]byte("true"), []byte("false")}
	if len(p.Enum) > 0 {
		allowed = nil
		for _, option := range p.Enum {
			allowed = append(allowed, option)
		}
	}
	if value == nil {
		list = append(list, web.Choice{Label: "Not set"})
	} else if !slices.ContainsFunc(allowed, func(option []byte) bool { return exactjson.Equal(option, value) }) {
		allowed = append(allowed, value)
	}
	for _, option := range allowed {
		choice := web.Choice{Value: string(compact([]byte(readableJSON(option)))), Label: visible.Line(exactjson.Text(option))}
		if exactjson.Equal(option, value) {
			chosen = choice.Value
		}
		list = append(list, choice)
	}
	return list, chosen
}

// apply returns the arguments after the posted changes, and leaves in the fields what was typed and what is wrong.
func (form *editForm) apply(posted url.Values) ([]byte, error) {
	if len(form.fields) == 0 {
		return objectOf(form.members), nil
	}
	var members []exactjson.Member
	var refusal error
	for i := range form.fields {
		f := &form.fields[i]
		var value []byte
		if i < len(form.members) {
			value = form.members[i].Value
		}
		text := lineFeeds(posted.Get(f.Input))
		touched := posted.Has(f.Input) && f.Control != web.KeptControl && text != f.Text
		if touched {
			f.Text = text
		}
		if f.Removed = slices.Contains(posted["remove"], f.Input); f.Removed {
			continue
		}
		if touched {
			value, f.Problem = fieldValue(f.Control, text, value)
		}
		if f.Problem != "" {
			refusal = action.Errorf(action.CodeInvalidArgs, "Correct the marked fields.")
		} else if value != nil {
			members = append(members, exactjson.Member{Name: f.Name, Value: value})
		}
	}
	return objectOf(members), refusal
}

// fieldValue turns what was typed into JSON, or says what is wrong with it.
func fieldValue(control web.Control, text string, original []byte) (value []byte, problem string) {
	if control == web.LineControl || control == web.TextControl {
		if !utf8.ValidString(text) {
			return nil, "This is not valid UTF-8."
		}
		if usesCRLF(exactjson.Text(original)) {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		return exactjson.Quote(text), ""
	}
	value = []byte(strings.TrimSpace(text))
	err := exactjson.Check(value)
	switch {
	case control == web.NumberControl && (err != nil || exactjson.Kind(value) != exactjson.Number):
		return nil, "Enter a number, such as 4200 or 12.5."
	case err != nil:
		return nil, err.Error() + "."
	}
	return keepSpelling(original, value), ""
}

// rawArgs reads arguments typed as JSON.
func rawArgs(original []byte, text string) ([]byte, error) {
	edited := []byte(strings.TrimSpace(text))
	if err := exactjson.Check(edited); err != nil {
		return nil, action.Errorf(action.CodeInvalidArgs, "The arguments cannot be read: %v.", err)
	}
	if exactjson.Kind(edited) != exactjson.Object {
		return nil, action.Errorf(action.CodeInvalidArgs, "The arguments must be one JSON object, in braces.")
	}
	return keepSpelling(original, edited), nil
}

// keepSpelling returns edited, a checked value, with the original bytes of each member that is as the form showed it.
func keepSpelling(original, edited []byte) []byte {
	if bytes.Equal(compact([]byte(readableJSON(original))), compact(edited)) {
		return original
	}
	if exactjson.Kind(original) != exactjson.Object || exactjson.Kind(edited) != exactjson.Object {
		return compact(edited)
	}
	originals := valuesByName(original)
	members, _ := exactjson.Members(edited)
	for i, member := range members {
		members[i].Value = keepSpelling(originals[member.Name], member.Value)
	}
	return objectOf(members)
}

func objectOf(members []exactjson.Member) []byte {
	object := []byte{'{'}
	for i, member := range members {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(append(object, exactjson.Quote(member.Name)...), ':'), member.Value...)
	}
	return append(object, '}')
}
