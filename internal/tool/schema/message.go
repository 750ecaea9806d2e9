package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

const (
	maxListed     = 40
	maxValueRunes = 80
)

// requirement says what a value must be, as the rest of a sentence. The library's own wording would round
// numbers through a float, and quote values whole, hidden ones too.
func requirement(fault jsonschema.ErrorKind, showValue bool) string {
	wanted, got := valueRequirement(fault)
	if wanted == "" {
		return structureRequirement(fault, showValue)
	}
	if !showValue {
		return wanted
	}
	return wanted + ", not " + show(got)
}

func valueRequirement(fault jsonschema.ErrorKind) (wanted string, got any) {
	switch k := fault.(type) {
	case *kind.Enum:
		return "must be one of " + list(k.Want), k.Got
	case *kind.Const:
		return "must be " + show(k.Want), k.Got
	case *kind.Pattern:
		return "must match the pattern " + k.Want, k.Got
	case *kind.Format:
		return "must be a valid " + k.Want, k.Got
	case *kind.Minimum:
		return "must be at least " + show(k.Want), k.Got
	case *kind.Maximum:
		return "must be at most " + show(k.Want), k.Got
	case *kind.ExclusiveMinimum:
		return "must be more than " + show(k.Want), k.Got
	case *kind.ExclusiveMaximum:
		return "must be less than " + show(k.Want), k.Got
	case *kind.MultipleOf:
		return "must be a multiple of " + show(k.Want), k.Got
	case *kind.MinLength:
		return fmt.Sprintf("must have a length of at least %d", k.Want), k.Got
	case *kind.MaxLength:
		return fmt.Sprintf("must have a length of at most %d", k.Want), k.Got
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d items", k.Want), k.Got
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d items", k.Want), k.Got
	default:
		return "", nil
	}
}

func structureRequirement(fault jsonschema.ErrorKind, showValue bool) string {
	switch k := fault.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.Not:
		return `matches what the schema's "not" forbids`
	case *kind.OneOf:
		return "must fit exactly one of its alternatives, and fits several"
	}
	if !showValue {
		return "breaks the schema's " + list(fault.KeywordPath())
	}
	return fmt.Sprintf("is not valid (%.300s)", fault.LocalizedString(message.NewPrinter(language.English)))
}

func list[T any](values []T) string {
	if len(values) == 0 {
		return "none"
	}
	var shown []string
	for _, value := range values[:min(len(values), maxListed)] {
		shown = append(shown, show(value))
	}
	if len(values) > maxListed {
		shown = append(shown, fmt.Sprintf("and %d more", len(values)-maxListed))
	}
	return strings.Join(shown, ", ")
}

func show(value any) string {
	switch v := value.(type) {
	case map[string]any:
		return "an object" // It may hold a hidden value.
	case []any:
		return "an array"
	case string:
		return strconv.Quote(cut(v))
	case *big.Rat:
		digits, _ := v.FloatPrec()
		return cut(v.FloatString(digits))
	default:
		text, _ := json.Marshal(v)
		return cut(string(text))
	}
}

func cut(text string) string {
	if short := fmt.Sprintf("%.*s", maxValueRunes, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

var plainKey = lazy.Regexp(`^[\pL_][\pL\pN_-]{0,79}$`)

// field names a place in the arguments, such as args.items[2].price.
func field(path []string) string {
	var name strings.Builder
	name.WriteString("args")
	for _, step := range path {
		switch _, isIndex := asIndex(step); {
		case isIndex:
			name.WriteString("[" + step + "]")
		case plainKey().MatchString(step):
			name.WriteString("." + step)
		default:
			name.WriteString("[" + show(step) + "]")
		}
	}
	return name.String()
}

func fieldAt(pointer jsontext.Pointer) string { return field(slices.Collect(pointer.Tokens())) }

func asIndex(step string) (int, bool) {
	index, err := strconv.Atoi(step)
	return index, err == nil && index >= 0 && strconv.Itoa(index) == step
}

// FaultsOf returns what a refusal's message says is wrong with one top-level argument, or "" if it does not name it.
func FaultsOf(message, argument string) string {
	name := field([]string{argument})
	var faults []string
	for fault := range strings.SplitSeq(strings.TrimSuffix(message, "."), "; ") {
		switch rest, named := strings.CutPrefix(fault, name); {
		case !named || rest == "":
		case rest[0] == ' ':
			faults = append(faults, "This"+rest+".")
		case rest[0] == '.' || rest[0] == '[':
			faults = append(faults, fault+".")
		}
	}
	return strings.Join(faults, " ")
}
