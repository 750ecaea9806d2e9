package inbox

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/visible"
	"github.com/yesonce/yesonce/internal/tool/schema"
	"github.com/yesonce/yesonce/web"
)

const (
	longLine = 80 // the length from which a text gets a box of several lines
	maxBoxes = 40 // for the items of one list
)

// editForm turns arguments into fields and back. A field that comes back as it was shown keeps its exact bytes.
type editForm struct {
	members []exactjson.Member // masked: the gate puts a masked value back
	fields  []web.EditField    // those of members first, then those that only the schema names
}

// newEditForm makes fields for args, which are those of r or what a person has typed in their place.
func newEditForm(r *action.Revision, args []byte, s toolSchema) *editForm {
	form := &editForm{members: exactjson.Children(args)}
	if len(form.members) > maxListedArgs {
		return form // with too many for fields, they are edited as JSON
	}
	masked := maskedValues(r)
	for _, member := range form.members {
		form.fields = append(form.fields, newField(member, masked[member.Name] != nil, s))
	}
	for _, name := range s.names {
		if !slices.ContainsFunc(form.members, func(m exactjson.Member) bool { return m.Name == name }) {
			form.fields = append(form.fields, newField(exactjson.Member{Name: name}, false, s))
		}
	}
	return form
}

// newField picks the control for an argument, whose value is nil if the arguments lack it.
func newField(member exactjson.Member, masked bool, s toolSchema) web.EditField {
	p, value := s.properties[member.Name], member.Value
	f := web.EditField{Input: "arg." + url.QueryEscape(member.Name), Required: slices.Contains(s.required, member.Name)}
	f.Argument = web.Argument{Name: member.Name, Title: p.Title, Description: p.Description, Masked: masked}
	f.Removable = value != nil && !f.Required
	if len(value) > maxLaidOutBytes {
		f.Control = web.KeptControl
		return f
	}
	f.Listing = web.GuessListing(member.Name, exactjson.Text(value))
	// A mask is a text, whatever it stands for.
	onlyMask := masked && f.Text == schema.Mask
	kind, _ := p.Type.(string)
	if kind == "" || value != nil && !onlyMask {
		kind = string(exactjson.Kind(value))
	}
	texts, isList := textsOf(value, p)
	switch {
	case !masked && (len(p.Enum) > 0 || kind == "boolean"):
		f.Control = web.ChoiceControl
		f.Choices, f.Text = choices(p, value)
	case kind == "number" || kind == "integer":
		f.Control = web.NumberControl
	case kind == "string" && !hidesSomething(plainLines(f.Text)):
		f.Control, f.Text = web.LineControl, plainLines(f.Text)
		if len(f.Text) > longLine || f.NeedsBlock() {
			f.Control = web.TextControl
		}
	case isList && !slices.ContainsFunc(texts, needsOwnBox):
		f.Control, f.Text = web.LinesControl, strings.Join(texts, "\n")
	case isList && len(texts) <= maxBoxes:
		f.Control, f.Boxes = web.BoxesControl, texts
	default: // also a text that a browser would alter, or that hides something
		f.Control, f.Text = web.JSONControl, readableJSON(value)
	}
	return f
}

// textsOf returns the items of a list of texts in which nothing is hidden. Only the schema can say that an empty one is such a list.
func textsOf(list []byte, p property) (texts []string, ok bool) {
	if list != nil && exactjson.Kind(list) != exactjson.Array {
		return nil, false
	}
	members := exactjson.Children(list)
	for _, member := range members {
		texts = append(texts, exactjson.Text(member.Value))
	}
	return texts, allTexts(members) && !slices.ContainsFunc(texts, hidesSomething) && (len(texts) > 0 || p.Items.Type == "string")
}

// needsOwnBox reports whether an item would not come back from a list that is typed one item to a line.
func needsOwnBox(item string) bool {
	return strings.TrimSpace(item) == "" || strings.Contains(item, "\n")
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
	allowed := slices.Clone(p.Enum)
	if len(allowed) == 0 {
		allowed = []json.RawMessage{[]byte("true"), []byte("false")}
	}
	if value == nil {
		list = append(list, web.Choice{Label: "Not set"})
	} else if !slices.ContainsFunc(allowed, func(option json.RawMessage) bool { return exactjson.Equal(option, value) }) {
		allowed = append(allowed, value)
	}
	for _, option := range allowed {
		choice := web.Choice{Value: readableLine(option), Label: visible.Line(exactjson.Text(option))}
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
		return exactjson.ObjectOf(form.members), nil
	}
	var members []exactjson.Member
	var refusal error
	for i := range form.fields {
		f := &form.fields[i]
		var value []byte
		if i < len(form.members) {
			value = form.members[i].Value
		}
		touched := fill(f, posted[f.Input])
		if f.Removed = slices.Contains(posted["remove"], f.Input); f.Removed {
			continue
		}
		if touched {
			value, f.Problem = fieldValue(f, value)
		}
		if f.Problem != "" {
			refusal = action.Errorf(action.CodeInvalidArgs, "Correct the marked fields.")
		} else if value != nil {
			members = append(members, exactjson.Member{Name: f.Name, Value: value})
		}
	}
	return exactjson.ObjectOf(members), refusal
}

// fill puts what was typed into a field, and reports whether it differs from what was shown.
func fill(f *web.EditField, typed []string) (touched bool) {
	if len(typed) == 0 || f.Control == web.KeptControl {
		return false
	}
	texts := make([]string, len(typed))
	for i, text := range typed {
		texts[i] = lineFeeds(text)
	}
	if f.Control == web.BoxesControl {
		touched, f.Boxes = !slices.Equal(texts, f.Boxes), texts
	} else {
		touched, f.Text = texts[0] != f.Text, texts[0]
	}
	return touched
}

func listOf(texts []string) []byte {
	items := make([][]byte, len(texts))
	for i, text := range texts {
		items[i] = exactjson.Quote(text)
	}
	return exactjson.ArrayOf(items)
}

// fieldValue turns what was typed into JSON, or says what is wrong with it.
func fieldValue(f *web.EditField, original []byte) (value []byte, problem string) {
	control, text := f.Control, f.Text
	if !utf8.ValidString(text + strings.Join(f.Boxes, "\n")) {
		return nil, "This is not valid UTF-8."
	}
	switch control {
	case web.LineControl, web.TextControl:
		if usesCRLF(exactjson.Text(original)) {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		return exactjson.Quote(text), ""
	case web.LinesControl:
		return listOf(slices.DeleteFunc(strings.Split(text, "\n"), needsOwnBox)), ""
	case web.BoxesControl:
		return listOf(f.Boxes), ""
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
	if readableLine(original) == string(compact(edited)) {
		return original
	}
	if exactjson.Kind(original) != exactjson.Object || exactjson.Kind(edited) != exactjson.Object {
		return compact(edited)
	}
	originals := exactjson.ByName(original)
	members, _ := exactjson.Members(edited)
	for i, member := range members {
		members[i].Value = keepSpelling(originals[member.Name], member.Value)
	}
	return exactjson.ObjectOf(members)
}
