package tool

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
)

const refundArgs = `{"charge":"ch_123456","cents":4200}`

// refundTool is the at-most-once tool of the lifecycle benchmark.
func refundTool(b *testing.B) *Runner {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"ok":true}`) }))
	b.Cleanup(server.Close)
	runner, err := compileIn(b.TempDir(), `input:
  type: object
  required: [charge, cents]
  properties: {charge: {type: string}, cents: {type: integer, minimum: 1}}
summary: "Refund {{args.cents}} cents on {{args.charge}}"
target: "charge/{{args.charge}}"
http: {url: "`+server.URL+`/refunds"}`)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	return runner
}

func BenchmarkDescribe(b *testing.B) {
	runner := refundTool(b)
	for b.Loop() {
		if _, err := runner.Describe(call(refundArgs)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSendOnANewConnection(b *testing.B) {
	runner := refundTool(b)
	for b.Loop() {
		if out := runner.Send(b.Context(), call(refundArgs)); out.Verdict != action.SendSucceeded {
			b.Fatal(out.Detail)
		}
	}
}

// BenchmarkMask does the masking of one lifecycle, apart from that of Describe.
func BenchmarkMask(b *testing.B) {
	runner, refund := refundTool(b), call(refundArgs)
	for b.Loop() {
		if err := runner.CheckKey(refund); err != nil {
			b.Fatal(err)
		}
		runner.MaskWords(refund, "Charged twice")
		out := runner.Interpret(refund, executor.Outcome{Verdict: action.SendSucceeded, Output: []byte(`{"ok":true}`)})
		MaskOutput(refund, string(out.Output))
	}
}
