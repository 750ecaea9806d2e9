package exactjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// sameValue is a second opinion that shares no code with Canonical: encoding/json and big.Rat.
func sameValue(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		other, ok := b.(json.Number)
		x, _ := new(big.Rat).SetString(string(a))
		y, _ := new(big.Rat).SetString(string(other))
		return ok && x.Cmp(y) == 0
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(a, other, sameValue)
	case map[string]any:
		other, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, other, sameValue)
	}
	return a == b
}

func decodePlainly(data []byte) (value any, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	err = dec.Decode(&value)
	return value, err
}

func checkAgreement(t rapid.TB, a, b []byte) {
	x, errA := decodePlainly(a)
	y, errB := decodePlainly(b)
	if errA != nil || errB != nil {
		t.Fatalf("encoding/json refuses %q or %q", a, b)
	}
	if got := Equal(a, b); got != sameValue(x, y) {
		t.Fatalf("Equal(%s, %s) = %v", a, b, got)
	}
}

type decimal struct {
	digits   string
	exponent int
}

// drawValue picks from few choices, so that two draws are often equal or nearly so.
func drawValue(t *rapid.T, depth int) any {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("aA1\"\\/\x00\né😀\u2028")), 0, 2, -1)
	child := rapid.Custom(func(t *rapid.T) any { return drawValue(t, depth-1) })
	switch rapid.IntRange(0, 2+2*min(depth, 1)).Draw(t, "kind") {
	case 0:
		digits := []string{"1", "-1", "10", "9007199254740992", "9007199254740993", "100000000000000000000000000001"}
		return decimal{rapid.SampledFrom(digits).Draw(t, "digits"), rapid.SampledFrom([]int{0, 1, -1, -900}).Draw(t, "exponent")}
	case 1:
		return text.Draw(t, "string")
	case 2:
		return rapid.SampledFrom([]any{nil, true, false}).Draw(t, "literal")
	case 3:
		return rapid.SliceOfN(child, 0, 3).Draw(t, "array")
	}
	return rapid.MapOfN(text, child, 0, 3).Draw(t, "object")
}

func spell(t *rapid.T, value any) string {
	space := rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "space")
	var parts []string
	switch value := value.(type) {
	case decimal:
		zeros, places := rapid.IntRange(0, 3).Draw(t, "zeros"), rapid.IntRange(0, 3).Draw(t, "places")
		digits := value.digits + strings.Repeat("0", zeros)
		if places = min(places, len(strings.TrimPrefix(digits, "-"))-1); places > 0 {
			digits = digits[:len(digits)-places] + "." + digits[len(digits)-places:]
		}
		return fmt.Sprintf(rapid.SampledFrom([]string{"%se%d", "%sE%+05d"}).Draw(t, "format"), digits, value.exponent-zeros+places)
	case string:
		if rapid.Bool().Draw(t, "escaped") {
			for _, unit := range utf16.Encode([]rune(value)) {
				parts = append(parts, fmt.Sprintf(`\u%04X`, unit))
			}
			return `"` + strings.Join(parts, "") + `"`
		}
		return string(Quote(value))
	case []any:
		for _, element := range value {
			parts = append(parts, spell(t, element))
		}
		return "[" + space + strings.Join(parts, space+",") + "]"
	case map[string]any:
		for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(value))).Draw(t, "order") {
			parts = append(parts, spell(t, name)+":"+space+spell(t, value[name]))
		}
		return "{" + strings.Join(parts, ",") + space + "}"
	}
	literal, _ := json.Marshal(value)
	return string(literal)
}

func TestEqualityIsEqualityOfValues(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.checks": "2000"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		depth := rapid.IntRange(0, 3).Draw(t, "depth")
		value := drawValue(t, depth)
		a, b := spell(t, value), spell(t, value)
		if !Equal([]byte(a), []byte(b)) {
			t.Fatalf("two spellings of one value differ: %s and %s", a, b)
		}
		checkAgreement(t, []byte(a), []byte(spell(t, drawValue(t, depth))))
	})
}

func FuzzCanonical(f *testing.F) {
	f.Add([]byte(`{"b":[1.0,"\u0061"],"a":{"":-0e3}}`), []byte(`{"a":{"":0},"b":[1,"a"]}`))
	f.Add([]byte(`10e1000`), []byte(`0.1e-1000`))
	f.Add([]byte(`{"a":1,"A":"\ud83d\ude00\u007f"}`), []byte(`{"a":1,"a":2}`))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		_, _ = Members(a)
		_, _ = CaseTwins(a)
		_, _ = Int64(a)
		canonical, err := Canonical(a)
		if err != nil {
			if !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrTooDeep) && !errors.Is(err, ErrExponent) {
				t.Fatalf("an error of no kind: %v", err)
			}
			return
		}
		x, _ := decodePlainly(a)
		if y, err := decodePlainly(canonical); err != nil || !json.Valid(a) || !sameValue(x, y) {
			t.Fatalf("%q became %q (%v)", a, canonical, err)
		}
		if !Equal(a, Indent(a)) {
			t.Fatalf("Indent changed %q", a)
		}
		if Check(b) == nil {
			checkAgreement(t, a, b)
		}
	})
}
