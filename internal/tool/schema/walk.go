package schema

import (
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/yesonce/yesonce/internal/exactjson"
)

// findings is what one pass over the arguments learns.
type findings struct {
	hidden   Hidden
	miscased string // a sentence on the first key that differs from a declared one only in case
}

type walker struct {
	*Schema
	findings
	args *exactjson.Reader
	left int // of the values that the schema may describe
}

func (s *Schema) walk(args []byte, maxValues int) (findings, error) {
	w := walker{Schema: s, args: exactjson.NewReader(args), left: maxValues}
	w.value(s.shapes[s.compiled], false)
	err := w.args.Close()
	if w.left < 0 {
		err = ErrTooManyValues
	}
	return w.findings, err
}

func (w *walker) value(of shape, inHidden bool) {
	// writeOnly on the whole object hides each argument, so that the masked arguments are still an object.
	hide := w.hides && !inHidden && w.args.Depth() > 0 && (of.hidden() || w.shapes[w.compiled].hidden())
	if len(of) == 0 {
		w.args.Value()
	} else {
		w.left--
		switch token := w.args.Token(); exactjson.Kind(token) {
		case exactjson.Object:
			w.object(of, inHidden || hide)
		case exactjson.Array:
			w.array(of, inHidden || hide)
		case exactjson.Number:
			w.left -= longDigits(token)
		}
	}
	if hide {
		w.hidden = append(w.hidden, string(w.args.Pointer()))
	}
}

func (w *walker) object(of shape, inHidden bool) {
	for w.left >= 0 && w.args.More() {
		name := w.args.Name()
		if known, ok := w.otherSpelling(of, name); ok && w.miscased == "" {
			w.miscased = fmt.Sprintf("%s differs from the declared %q only in letter case; write it exactly so", fieldAt(w.args.Pointer()), known)
		}
		w.value(w.property(of, name), inHidden)
	}
}

func (w *walker) array(of shape, inHidden bool) {
	compared := slices.ContainsFunc(of, func(s *jsonschema.Schema) bool { return len(s.Extensions) > 0 }) // by uniqueItems
	for i := 0; w.left >= 0 && w.args.More(); i++ {
		element := w.element(of, i)
		if compared && len(element) == 0 {
			w.left--
		}
		w.value(element, inHidden)
	}
}
