package schema

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/yesonce/yesonce/internal/exactjson"
)

// Hidden is a set of values in one call's arguments, by JSON pointer. It outlasts the schema that hid them.
type Hidden []string

// Masked returns the arguments with each hidden value replaced by Mask, or nil if they have none.
func (h Hidden) Masked(args []byte) []byte {
	return h.replace(args, func([]byte) []byte { return quotedMask })
}

// MaskedLeaves is Masked, but a hidden object or array keeps its structure, for templates that reach into it.
func (h Hidden) MaskedLeaves(args []byte) []byte { return h.replace(args, maskLeaves) }

func maskLeaves(value []byte) []byte {
	kind := exactjson.Kind(value)
	if !kind.IsContainer() {
		return quotedMask
	}
	children := exactjson.Children(value)
	for i, child := range children {
		children[i].Value = maskLeaves(child.Value)
	}
	return exactjson.Join(kind, children)
}

// Values returns the strings and numbers within the hidden values, as text.
func (h Hidden) Values(args []byte) (values []string) {
	found, _ := h.find(args)
	for _, one := range found {
		values = appendLeaves(values, one.value)
	}
	return values
}

func appendLeaves(leaves []string, value []byte) []string {
	if kind := exactjson.Kind(value); kind == exactjson.String || kind == exactjson.Number {
		return append(leaves, exactjson.Text(value))
	}
	for _, child := range exactjson.Children(value) {
		leaves = appendLeaves(leaves, child.Value)
	}
	return leaves
}

// After returns what is hidden once an edit has been restored: the same places, and those to which it moved a hidden value.
func (h Hidden) After(original, edited, restored []byte) Hidden {
	was := map[string]bool{}
	found, _ := h.find(original)
	for _, one := range found {
		was[string(one.value)] = true
	}
	after := append(Hidden{}, h...)
	for _, one := range behindMasks(restored, edited) {
		if was[string(one.value)] {
			after = append(after, string(one.at))
		}
	}
	return after
}

// HiddenIn finds the values of args that masked shows as Mask alone.
func HiddenIn(args, masked []byte) (hidden Hidden) {
	for _, one := range behindMasks(args, masked) {
		hidden = append(hidden, string(one.at))
	}
	return hidden
}

func behindMasks(args, masked []byte) []located {
	var masks Hidden
	tokens := exactjson.NewReader(masked)
	defer tokens.Close()
	for token := tokens.Token(); token != nil; token = tokens.Token() {
		if exactjson.Text(token) == Mask {
			masks = append(masks, string(tokens.Pointer()))
		}
	}
	found, _ := masks.find(args)
	return slices.DeleteFunc(found, located.isMask)
}

// replace changes the hidden values, and keeps all other bytes. It returns nil if it finds none.
func (h Hidden) replace(args []byte, change func(value []byte) []byte) (out []byte) {
	found, err := h.find(args)
	if err != nil {
		return []byte("{}") // What cannot be read is not shown.
	}
	if found == nil {
		return nil
	}
	copied := 0
	for _, one := range found {
		out, copied = append(append(out, args[copied:one.end-len(one.value)]...), change(one.value)...), one.end
	}
	return append(out, args[copied:]...)
}

// located is a hidden value, and where it lies in the arguments.
type located struct {
	at    jsontext.Pointer
	value []byte
	end   int
}

func (l located) isMask() bool { return exactjson.Text(l.value) == Mask }

// find returns the outermost hidden values in their order, as far as the arguments can be read.
func (h Hidden) find(args []byte) (found []located, err error) {
	if len(h) == 0 {
		return nil, nil
	}
	wanted := map[jsontext.Pointer]bool{} // false for what only holds a hidden value
	for _, pointer := range h {
		wanted[jsontext.Pointer(pointer)] = true
		for above := jsontext.Pointer(pointer); above != ""; {
			if above = above.Parent(); !wanted[above] {
				wanted[above] = false
			}
		}
	}
	tokens := exactjson.NewReader(args)
	var read func(at jsontext.Pointer)
	read = func(at jsontext.Pointer) {
		switch hidden, leads := wanted[at]; {
		case leads && !hidden && tokens.Peek() == exactjson.Object:
			for tokens.Token(); tokens.More(); {
				read(at.AppendToken(tokens.Name()))
			}
		case leads && !hidden && tokens.Peek() == exactjson.Array:
			tokens.Token()
			for i := 0; tokens.More(); i++ {
				read(at.AppendToken(strconv.Itoa(i)))
			}
		default:
			if value := tokens.Value(); hidden && value != nil {
				found = append(found, located{at, value, tokens.Offset()})
			}
		}
	}
	read("")
	return found, tokens.Close()
}
