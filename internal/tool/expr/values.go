package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/yesonce/yesonce/internal/exactjson"
)

// ErrInexact is the failure of an expression that read a number which CEL cannot hold.
var ErrInexact = errors.New("the expression reads a number that CEL would round")

// Document is JSON that is decoded when an expression first reads it, and only once.
type Document struct {
	text  []byte
	once  sync.Once
	value any
	err   error
}

// JSON makes a variable's value, or part of one, from JSON text. An expression that reads invalid JSON fails.
func JSON(data []byte) *Document { return &Document{text: data} }

// reader converts values as one evaluation reaches them, and remembers a number that it could not convert.
// An error value alone would not do: CEL drops errors in || and in comparisons of lists and maps.
type reader struct {
	vars Vars
	err  error
	wide wideNumbers
}

// ResolveName implements cel.Activation.
func (r *reader) ResolveName(name string) (any, bool) {
	value, declared := r.vars[name]
	if !declared {
		return nil, false
	}
	return r.NativeToValue(value), true
}

// Parent implements cel.Activation.
func (*reader) Parent() cel.Activation { return nil }

// NativeToValue implements types.Adapter.
func (r *reader) NativeToValue(value any) ref.Val {
	switch value := value.(type) {
	case *Document:
		if value.once.Do(func() { value.value, value.err = exactjson.Decode(value.text) }); value.err != nil {
			return types.WrapErr(value.err)
		}
		return r.NativeToValue(value.value)
	case json.Number:
		number := r.number(value)
		if r.wide.note(number); r.wide.mayRound() {
			r.err = ErrInexact
		}
		return number
	case Vars:
		return r.NativeToValue(map[string]any(value))
	case map[string]any:
		return object{types.NewStringInterfaceMap(r, value), value}
	case []any:
		return list{types.NewDynamicList(r, value)}
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// number makes a whole number an int however it is spelt, so that equal arguments get equal answers.
func (r *reader) number(number json.Number) ref.Val {
	if whole, ok := exactjson.Int64([]byte(number)); ok {
		return types.Int(whole)
	}
	double, err := number.Float64()
	if double >= 1<<63 && double <= 1<<64 {
		if exact, ok := new(big.Rat).SetString(string(number)); ok && exact.IsInt() && exact.Num().IsUint64() {
			return types.Uint(exact.Num().Uint64())
		}
	}
	if err == nil && exactjson.Equal([]byte(number), strconv.AppendFloat(nil, double, 'e', -1, 64)) {
		return types.Double(double)
	}
	r.err = ErrInexact
	return types.WrapErr(ErrInexact)
}

// object and list hide cel-go's shortcuts to a container's native values, which would go around the reader.
type (
	object struct {
		traits.Mapper
		members map[string]any
	}
	list struct{ traits.Lister }
)

// Contains looks for a key without reading its value.
func (o object) Contains(key ref.Val) ref.Val {
	name, ok := key.(types.String)
	_, found := o.members[string(name)]
	return types.Bool(ok && found)
}

func toJSON(value ref.Val) ([]byte, error) {
	switch value := value.(type) {
	case *types.Err:
		return nil, value
	case types.Null:
		return []byte("null"), nil
	case types.String:
		return exactjson.Quote(string(value)), nil
	case *types.Optional:
		if !value.HasValue() {
			return []byte("null"), nil
		}
		return toJSON(value.GetValue())
	case traits.Mapper:
		return objectToJSON(value)
	case traits.Lister:
		var elements [][]byte
		for it := value.Iterator(); it.HasNext() == types.True; {
			element, err := toJSON(it.Next())
			if err != nil {
				return nil, err
			}
			elements = append(elements, element)
		}
		return exactjson.ArrayOf(elements), nil
	case types.Bool, types.Int, types.Uint, types.Double, types.Bytes, types.Timestamp, types.Duration:
		return json.Marshal(value.Value())
	}
	return nil, fmt.Errorf("the expression gave a %s, which is not a JSON value", value.Type().TypeName())
}

func objectToJSON(values traits.Mapper) ([]byte, error) {
	var members []exactjson.Member
	for it := values.Iterator(); it.HasNext() == types.True; {
		key := it.Next()
		value, err := toJSON(values.Get(key))
		if err != nil {
			return nil, err
		}
		members = append(members, exactjson.Member{Name: fmt.Sprint(key.Value()), Value: value})
	}
	slices.SortFunc(members, func(a, b exactjson.Member) int { return strings.Compare(a.Name, b.Name) })
	return exactjson.ObjectOf(members), nil
}
