package schema

import (
	"bytes"
	"math"
	"slices"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/redact"
)

// Mask stands for a writeOnly value.
const Mask = redact.Mask

var quotedMask = exactjson.Quote(Mask)

// Masked returns the arguments with each writeOnly value replaced by Mask, or nil if they have none.
func (s *Schema) Masked(args []byte) []byte {
	return s.replaceHidden(args, func([]byte) []byte { return quotedMask })
}

// MaskedLeaves is Masked, but a hidden object or array keeps its structure, for templates that reach into it.
func (s *Schema) MaskedLeaves(args []byte) []byte {
	return s.replaceHidden(args, func(value []byte) []byte {
		return mapLeaves(value, func([]byte) []byte { return quotedMask })
	})
}

// HiddenValues returns the strings and numbers within the writeOnly values, as text.
func (s *Schema) HiddenValues(args []byte) []string {
	var values []string
	s.replaceHidden(args, func(value []byte) []byte {
		return mapLeaves(value, func(leaf []byte) []byte {
			if kind := exactjson.Kind(leaf); kind == exactjson.String || kind == exactjson.Number {
				values = append(values, exactjson.Text(leaf))
			}
			return nil
		})
	})
	return values
}

func (s *Schema) replaceHidden(args []byte, replace func(value []byte) []byte) []byte {
	if !s.hides {
		return nil
	}
	found, err := s.walk(args, math.MaxInt)
	if err != nil {
		return []byte("{}") // What cannot be read is not shown.
	}
	if len(found.hidden) == 0 {
		return nil
	}
	var out []byte
	copied := 0
	for _, hidden := range found.hidden {
		value := hidden.of(args)
		out = append(append(out, args[copied:hidden.end-len(value)]...), replace(value)...)
		copied = hidden.end
	}
	return append(out, args[copied:]...)
}

func mapLeaves(value []byte, change func(leaf []byte) []byte) []byte {
	if members, err := exactjson.Members(value); err == nil {
		for i, m := range members {
			members[i].Value = mapLeaves(m.Value, change)
		}
		return object(members)
	}
	if elements, err := exactjson.Elements(value); err == nil {
		for i, element := range elements {
			elements[i] = mapLeaves(element, change)
		}
		return array(elements)
	}
	return change(value)
}

func array(elements [][]byte) []byte {
	return slices.Concat([]byte{'['}, bytes.Join(elements, []byte{','}), []byte{']'})
}

// Unmask gives back its original value to each masked one that an edit left as it was shown.
// Where it cannot tell which original is meant, it leaves the mask, which Validate refuses.
func (s *Schema) Unmask(original, edited []byte) []byte {
	shown := s.Masked(original)
	if shown == nil || exactjson.Check(edited) != nil {
		return edited
	}
	return restore(original, shown, edited)
}

func restore(original, shown, edited []byte) []byte {
	switch kind := exactjson.Kind(edited); {
	case bytes.Equal(original, shown), kind != exactjson.Kind(shown):
		return edited
	case exactjson.Equal(shown, edited):
		return original
	case kind == exactjson.Object:
		return restoreMembers(original, shown, edited)
	case kind == exactjson.Array:
		return restoreElements(original, shown, edited)
	default:
		return edited
	}
}

func restoreMembers(original, shown, edited []byte) []byte {
	originals, _ := exactjson.Members(original)
	showns, _ := exactjson.Members(shown)
	members, _ := exactjson.Members(edited)
	index := make(map[string]int, len(originals))
	for i, m := range originals {
		index[m.Name] = i
	}
	for i, m := range members {
		if j, ok := index[m.Name]; ok {
			members[i].Value = restore(originals[j].Value, showns[j].Value, m.Value)
		}
	}
	return object(members)
}

// restoreElements follows an element that was moved, so that it does not take its neighbour's hidden value.
func restoreElements(original, shown, edited []byte) []byte {
	originals, _ := exactjson.Elements(original)
	showns, _ := exactjson.Elements(shown)
	elements, _ := exactjson.Elements(edited)
	alike := map[string][]int{}
	for i, element := range showns {
		canonical, _ := exactjson.Canonical(element)
		alike[string(canonical)] = append(alike[string(canonical)], i)
	}
	// Positions can be trusted if nothing was removed or moved.
	inPlace := len(elements) >= len(showns)
	matches := make([][]int, len(elements))
	for i, element := range elements {
		canonical, _ := exactjson.Canonical(element)
		matches[i] = alike[string(canonical)]
		_, stayed := slices.BinarySearch(matches[i], i)
		inPlace = inPlace && (len(matches[i]) == 0 || stayed)
	}
	for i, element := range elements {
		if len(matches[i]) == 1 {
			elements[i] = originals[matches[i][0]]
		} else if inPlace && i < len(showns) {
			elements[i] = restore(originals[i], showns[i], element)
		}
	}
	return array(elements)
}
