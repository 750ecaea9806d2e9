package schema

import (
	"bytes"
	"math"
	"slices"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/redact"
)

// Mask stands for a writeOnly value.
const Mask = redact.Mask

var quotedMask = exactjson.Quote(Mask)

// WriteOnly finds the writeOnly values of these arguments.
func (s *Schema) WriteOnly(args []byte) Hidden {
	if !s.hides {
		return nil
	}
	found, _ := s.walk(args, math.MaxInt) // Hidden shows nothing of arguments that cannot be read.
	return found.hidden
}

// Masked returns the arguments with each writeOnly value replaced by Mask, or nil if they have none.
func (s *Schema) Masked(args []byte) []byte { return s.WriteOnly(args).Masked(args) }

// HiddenValues returns the strings and numbers within the writeOnly values, as text.
func (s *Schema) HiddenValues(args []byte) []string { return s.WriteOnly(args).Values(args) }

// Unmask gives back its original value to each masked one that an edit left as it was shown.
// Where it cannot tell which original is meant, it leaves the mask.
func Unmask(original, shown, edited []byte) []byte {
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
	case kind == exactjson.String && exactjson.Text(shown) != Mask:
		text, _ := redact.Restore(exactjson.Text(original), exactjson.Text(shown), exactjson.Text(edited))
		return exactjson.Quote(text)
	default:
		return edited
	}
}

func restoreMembers(original, shown, edited []byte) []byte {
	originals, showns, members := exactjson.ByName(original), exactjson.ByName(shown), exactjson.Children(edited)
	for i, m := range members {
		members[i].Value = restore(originals[m.Name], showns[m.Name], m.Value) // a new member has neither, and stays
	}
	return exactjson.ObjectOf(members)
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
	return exactjson.ArrayOf(elements)
}
