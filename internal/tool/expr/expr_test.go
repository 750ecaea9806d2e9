package expr

import (
	"errors"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

var vars = Vars{
	"tool": "refund",
	"args": JSON([]byte(`{"cents":2e3,"id":9007199254740993,"rate":0.1,"top":18446744073709551615,"none":null,"word":"10",
		"fine":0.100000000000000000000000000001,"huge":1e400,"list":[1,123456789012345678901234567890],
		"rows":[{"ref":"a","n":1e400},{"ref":"b","n":2}]}`)),
	"result": map[string]any{"status": 200, "headers": map[string]string{"x-left": "0"}, "json": JSON([]byte("<html>"))},
}

func newEnv() *Env {
	return NewEnv(String("tool"), Object("args"), Object("result"),
		cel.Function("twice", cel.Overload("twice_string", []*cel.Type{cel.StringType}, cel.StringType,
			cel.UnaryBinding(func(text ref.Val) ref.Val { return text.(types.String) + text.(types.String) }))))
}

func ask(t *testing.T, source string, vars Vars) (bool, error) {
	t.Helper()
	program, err := newEnv().Condition(source)
	if err != nil {
		t.Fatal(err)
	}
	return program.Bool(vars)
}

func TestConditionsThatHold(t *testing.T) {
	for _, source := range []string{
		`tool == "refund" && args.cents <= 2000 && args.cents % 2 == 0`,
		`args.cents < 2000.5 && args.cents == 2000.0 && args.rate < 1 && args.rate == 0.1 && 1 < 1.5`,
		`args.id == 9007199254740993 && args.id != 9007199254740992 && args.top > args.id`,
		`args.id > 0.5 && args.id < 1e30 && double(args.cents) * 1.5 == 3000.0 && double("2.5") == 2.5`, `args.cents < 1e16`,
		`has(args.huge) && "fine" in args && !has(args.absent) && size(args.list) == 2 && args.list[0] == 1`,
		`args.rows.exists(r, r.ref == "b") && args.rows.filter(r, has(r.n)).size() == 2`,
		`args.none == null && args.?absent.orValue(1) == 1 && args.word != 10`,
		`result.status == 200 && result.headers["x-left"] == "0" && has(result.headers.absent) == false`,
		`tool.upperAscii().split("F")[0] == "RE" && twice(tool).matches("^re.*dre")`,
	} {
		if got, err := ask(t, source, vars); !got || err != nil {
			t.Errorf("%s = %v, %v", source, got, err)
		}
	}
}

func TestReadingANumberThatWouldRoundFails(t *testing.T) {
	for _, source := range []string{
		`args.fine <= 0.1`, `args["huge"] > 0`, `args.huge != 1`, `args.fine > 0.0 || true`, `args.list[1] > 0`,
		`args.list == [1, 2]`, `[1, 2] == args.list`, `!(5 in args.list)`, `args.list.all(n, n > 0)`,
		`args.rows[0] == {"ref": "a", "n": 1}`, `{"ref": "a", "n": 1} == args.rows[0]`, `args.rows.exists(r, r.n == 2)`,
		`args.id <= 9007199254740992.0`, `9007199254740992.0 == args.id`, `args.id in [9007199254740992.0]`,
		`args.top >= 18446744073709551616.0`, `double(args.id) == double(args.id - 1)`,
		`args.?fine.orValue(0.0) < 1.0`, `(args.list + [3])[1] > 0`, `"%s".format([args.list]) != ""`,
	} {
		if got, err := ask(t, source, vars); got || !errors.Is(err, ErrInexact) {
			t.Errorf("%s = %v, %v", source, got, err)
		}
	}
}

func TestALargeWholeNumberIsExactHoweverItIsSpelt(t *testing.T) {
	vars := Vars{"args": JSON([]byte(`{"limit": 1e19, "amount": 10000000000000000001.0}`))}
	if got, err := ask(t, `args.amount > args.limit && args.limit == 10000000000000000000u`, vars); !got || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFailuresAreFalse(t *testing.T) {
	for _, source := range []string{`args.absent == 1`, `args.word <= 2000`, `args.cents`, `result.json.ok != true`, `!has(result.json.error)`} {
		if got, err := ask(t, source, vars); got || err == nil {
			t.Errorf("%s = %v, %v", source, got, err)
		}
	}
}

func TestCostIsLimited(t *testing.T) {
	large := Vars{"args": map[string]any{"text": strings.Repeat("a", 4<<20), "list": make([]any, 1000)}}
	if got, err := ask(t, `!args.text.contains("not there")`, large); !got || err != nil {
		t.Errorf("one search = %v, %v", got, err)
	}
	if got, err := ask(t, `args.list.all(x, !args.text.contains("not there"))`, large); got || err == nil {
		t.Errorf("a thousand searches = %v, %v", got, err)
	}
}

func TestBadExpressionsAreNamedAtCompileTime(t *testing.T) {
	for source, says := range map[string]string{
		`arg.cents > 1`: "'arg'", `tool ==`: "column", `tool + "x"`: "true or false", `tool.matches("(")`: "regexp", `has(tool)`: "field",
	} {
		if _, err := newEnv().Condition(source); err == nil || !strings.Contains(err.Error(), source) || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestValuesComeOutAsStableJSON(t *testing.T) {
	program, err := newEnv().Value(`[args.rows[1], args.id, args.rate, args.none, args.?absent, {"z": true, "a": "<"}]`)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := program.JSON(vars); string(got) != `[{"n":2,"ref":"b"},9007199254740993,0.1,null,null,{"a":"<","z":true}]` {
		t.Errorf("got %s, %v", got, err)
	}
	if program, err = newEnv().Value(`args.rows`); err != nil {
		t.Fatal(err)
	}
	if got, err := program.JSON(vars); !errors.Is(err, ErrInexact) {
		t.Errorf("a value that holds 1e400: %s, %v", got, err)
	}
}

func BenchmarkLoopOverALargeArray(b *testing.B) {
	env := NewEnv(Object("args"))
	program, _ := env.Condition(`args.rows.all(r, r.n > 0)`)
	large := Vars{"args": JSON([]byte(`{"rows":[` + strings.Repeat(`{"n":1.5},`, 50000) + `{"n":1}]}`))}
	for b.Loop() {
		if ok, err := program.Bool(large); !ok {
			b.Fatal(err)
		}
	}
}
