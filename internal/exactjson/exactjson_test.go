package exactjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestEqualIgnoresOnlySpelling(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{`{"a":1,"b":[true,null]}`, " {\r\n\t\"b\" : [ true , null ] , \"a\" : 1 } ", true},
		{`"é/😀<"`, `"\u00e9\/\ud83d\ude00\u003C"`, true},
		{`{"\u0061":1}`, `{"a":1}`, true},
		{`[1,1,1,100,0.001,0]`, `[1.0,1e0,10E-1,1e+0002,1e-3,-0.0e7]`, true},
		{`1e1000`, "1" + strings.Repeat("0", 1000), true},
		{`9007199254740993`, `9007199254740992`, false},
		{`0.1`, `0.100000000000000000000000000001`, false},
		{`1`, `-1`, false},
		{`1`, `"1"`, false},
		{`[1,2]`, `[2,1]`, false},
		{`{"a":null}`, `{}`, false},
		{`"\u00e9"`, `"e\u0301"`, false},
		{`{"a":1}`, `{"A":1}`, false},
		{`{`, `{`, false},
	} {
		if got := Equal([]byte(c.a), []byte(c.b)); got != c.equal {
			t.Errorf("Equal(%.40s, %.40s) = %v", c.a, c.b, got)
		}
	}
}

func TestCheckNamesTheFaultAndItsPlace(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, c := range []struct {
		text string
		kind error
		says string
	}{
		{`{"a":{"b":1,"\u0062":2}}`, ErrInvalid, `duplicate key at "a.b"`},
		{"{\"a\":\"\xff\"}", ErrInvalid, "UTF-8"},
		{`{"a":"\ud800"}`, ErrInvalid, `at "a"`},
		{`{"a":1} x`, ErrInvalid, "byte 8"},
		{`{"a":1}{}`, ErrInvalid, "more text"},
		{`{"a":[1,`, ErrInvalid, "EOF"},
		{`{1:2}`, ErrInvalid, "string"},
		{` `, ErrInvalid, "empty"},
		{nested(65), ErrTooDeep, "64"},
		{strings.Repeat("[", 1<<20), ErrTooDeep, "64"},
		{`{"n":[0,1e1001]}`, ErrExponent, `at "n.1"`},
		{`1e-1001`, ErrExponent, "±1000"},
		{`1e999999999999999999999999`, ErrExponent, "±1000"},
		{`0e5000`, ErrExponent, "±1000"},
		{"0." + strings.Repeat("0", 1<<20) + "1", ErrExponent, "digits"},
		{strings.Repeat("7", 1<<20), ErrExponent, "digits"},
		{nested(64), nil, ""},
		{`[1e1000,-1.5E-1000,"\u0000"]`, nil, ""},
	} {
		err := Check([]byte(c.text))
		if !errors.Is(err, c.kind) || err != nil && (!strings.Contains(err.Error(), c.says) || len(err.Error()) > 300) {
			t.Errorf("Check(%.40q) = %v, want %v saying %q", c.text, err, c.kind, c.says)
		}
	}
}

func TestCaseTwinsLooksWithinEachObject(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":[{"to":1,"x":{},"TO":2}]}`: "a.0.TO",
		`{"k":1,"\u212a":2}`:             "\u212a",
		`{"s":1,"ſ":2}`:                  "ſ",
		`{"a":{"A":"a"},"b":["A","a"]}`:  "",
		`[{"a":1},{"A":1}]`:              "",
	} {
		if path, found := CaseTwins([]byte(text)); path != want || found != (want != "") {
			t.Errorf("CaseTwins(%s) = %q, %v", text, path, found)
		}
	}
}

func TestReadingKeepsOrderAndSpelling(t *testing.T) {
	text := []byte(` {"z" : 1.50 , "\u0061":[ 9007199254740993, "\u003c" ]} `)
	members, err := Members(text)
	if err != nil || len(members) != 2 || string(members[0].Value) != "1.50" || members[1].Name != "a" ||
		string(members[1].Value) != `[ 9007199254740993, "\u003c" ]` {
		t.Errorf("Members = %q, %v", members, err)
	}
	if _, err := Members([]byte(`[1]`)); !errors.Is(err, ErrInvalid) {
		t.Errorf("Members of an array: %v", err)
	}
	if got := string(Indent(text)); got != "{\n  \"z\": 1.50,\n  \"\\u0061\": [\n    9007199254740993,\n    \"\\u003c\"\n  ]\n}" {
		t.Errorf("Indent = %s", got)
	}
	if value, err := Decode(text); err != nil || value.(map[string]any)["z"] != json.Number("1.50") {
		t.Errorf("Decode = %v, %v", value, err)
	}
}

func TestInt64ReadsAnySpellingOfAWholeNumber(t *testing.T) {
	for text, want := range map[string]int64{"1e2": 100, "-1.20e1": -12, "-0.0": 0, "9223372036854775807": 1<<63 - 1} {
		if got, ok := Int64([]byte(text)); !ok || got != want {
			t.Errorf("Int64(%s) = %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"1.5", "9223372036854775808", "1e1000", `"1"`, "1x", "-", ""} {
		if got, ok := Int64([]byte(text)); ok {
			t.Errorf("Int64(%s) = %d", text, got)
		}
	}
}

func BenchmarkCanonical(b *testing.B) {
	for name, element := range map[string]string{
		"objects": `{"id":12345,"amount":1.50,"note":"caf\u00e9"}`, "exponents": `1e1000`, "digits": strings.Repeat("7", MaxDigits),
	} {
		data := append([]byte("["), bytes.Repeat([]byte(element+","), 4<<20/(len(element)+1))...)
		data[len(data)-1] = ']'
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := Canonical(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
