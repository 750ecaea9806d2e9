package tool

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/tool/expr"
)

// resultEnv declares what an expression about a result sees.
var resultEnv = sync.OnceValue(func() *expr.Env {
	return expr.NewEnv(expr.Object("args"), expr.Object("action"), expr.Object("result"))
})

// resultVars holds the answer before masking, which could break its JSON.
func resultVars(call executor.Call, answer executor.Outcome) expr.Vars {
	return expr.Vars{
		"args":   expr.JSON(call.Args),
		"action": map[string]any{"id": call.ActionID, "key": call.Key, "agent": call.Agent, "created_at": action.TimeOf(call.ActionID).Format(time.RFC3339)},
		"result": map[string]any{
			"status": optional(answer.Status), "exit_code": optional(answer.ExitCode), "headers": answer.Headers,
			"output": strings.ToValidUTF8(string(answer.Output), "\uFFFD"), "json": expr.JSON(answer.Data()),
		},
	}
}

func optional(number *int) any {
	if number == nil {
		return nil
	}
	return int64(*number)
}

// answered reports whether the target gave a whole answer. Without one, no expression is evaluated.
func answered(o executor.Outcome) bool {
	return o.Status != nil || o.ExitCode != nil || o.Verdict == action.SendSucceeded || o.Verdict == action.SendFailed
}

// conditions are the operator's reading of a target's answers. Any may be nil.
type conditions struct{ success, retry, failed *expr.Program }

func (c conditions) judge(call executor.Call, o executor.Outcome) executor.Outcome {
	if c == (conditions{}) || !answered(o) {
		return o
	}
	vars := resultVars(call, o)
	if o.Verdict == action.SendSucceeded {
		if c.success == nil {
			return o
		}
		ok, err := c.success.Bool(vars)
		if ok {
			return o
		}
		o.Verdict, o.Detail = action.SendFailed, "The answer does not meet success_when."
		if err != nil {
			o.Detail = fmt.Sprintf("success_when failed on the answer, which counts as false: %.300v.", err)
		}
	}
	switch {
	case holds(c.retry, vars):
		o.Verdict, o.Detail = action.SendTryAgain, "The answer meets retry_when: nothing was applied, and it can be sent again."
	case holds(c.failed, vars):
		o.Verdict, o.Detail = action.SendNotApplied, "The answer meets failed_when: nothing was applied."
	}
	return o
}

// holds counts an expression that fails as false.
func holds(condition *expr.Program, vars expr.Vars) bool {
	if condition == nil {
		return false
	}
	ok, _ := condition.Bool(vars)
	return ok
}
