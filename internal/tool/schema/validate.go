package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/yesonce/yesonce/internal/exactjson"
)

const (
	// maxFaults is how many faults one error names.
	maxFaults = 8
	// MaxHiddenValues bounds the work of masking: every answer is searched for each of them.
	MaxHiddenValues = 256
)

// Validate says which fields are wrong and what is accepted there. It quotes no writeOnly value.
func (s *Schema) Validate(args []byte) error {
	if s.compiled == nil {
		return nil
	}
	found, err := s.walk(args, MaxValues)
	if err != nil {
		return err
	}
	if found.miscased != "" {
		return errors.New(found.miscased)
	}
	if len(found.hidden.Values(args)) > MaxHiddenValues {
		return fmt.Errorf("args holds more than %d writeOnly values; split it into several actions", MaxHiddenValues)
	}
	hidden, _ := found.hidden.find(args) // The walk has read them.
	if i := slices.IndexFunc(hidden, located.isMask); i >= 0 {
		return fmt.Errorf("%s is %q, which only stands for a hidden value; give the value itself", fieldAt(hidden[i].at), Mask)
	}
	value, err := exactjson.Decode(args)
	if err != nil {
		return err
	}
	err = s.check(value)
	if fault, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return errors.New(strings.Join(s.explain(fault), "; "))
	}
	return err
}

func (s *Schema) explain(fault *jsonschema.ValidationError) []string {
	name := field(fault.InstanceLocation)
	of, hidden := s.shapeAt(fault.InstanceLocation)
	switch k := fault.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		return s.explainAll(fault.Causes)
	case *kind.AnyOf, *kind.OneOf:
		var branches []string
		for _, cause := range fault.Causes[:min(len(fault.Causes), maxFaults)] {
			branches = append(branches, strings.Join(s.explain(cause), " and "))
		}
		if len(branches) > 0 {
			return []string{fmt.Sprintf("%s fits none of its alternatives (%.1500s)", name, strings.Join(branches, ", or "))}
		}
	case *kind.Required:
		var missing []string
		for _, property := range k.Missing {
			missing = append(missing, field(append(slices.Clip(fault.InstanceLocation), property))+" is required"+s.property(of, property).types())
		}
		return missing
	case *kind.AdditionalProperties:
		if !hidden {
			slices.Sort(k.Properties)
			return []string{fmt.Sprintf("%s may not have %s; its properties are %s", name, list(k.Properties), list(of.propertyNames()))}
		}
	}
	return []string{name + " " + requirement(fault.ErrorKind, !hidden)}
}

func (s *Schema) explainAll(faults []*jsonschema.ValidationError) []string {
	// The validator visits properties in no fixed order.
	slices.SortStableFunc(faults, func(a, b *jsonschema.ValidationError) int {
		return slices.Compare(a.InstanceLocation, b.InstanceLocation)
	})
	var sentences []string
	for i, fault := range faults {
		if len(sentences) >= maxFaults {
			return append(sentences, fmt.Sprintf("and %d more", len(faults)-i))
		}
		sentences = append(sentences, s.explain(fault)...)
	}
	return sentences
}

func (sh shape) propertyNames() []string {
	var names []string
	for _, one := range sh {
		names = slices.AppendSeq(names, maps.Keys(one.Properties))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (sh shape) types() string {
	if len(sh) == 0 || sh[0].Types == nil {
		return ""
	}
	return " (" + strings.Join(sh[0].Types.ToStrings(), " or ") + ")"
}
