package worker

import (
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/action"
)

func TestAWorkerSetsNoAlarmForATryThatItHasJustLeftToOthers(t *testing.T) {
	now := time.Now()
	for due, want := range map[time.Time]bool{now.Add(time.Second): true, now: true, now.Add(-time.Second): false, {}: false} {
		if got := restsUntilDue(&action.Action{State: action.Running, Now: now, Dispatch: action.Dispatch{DueAt: due}}); got != want {
			t.Errorf("due at %v: got %v, want %v", due, got, want)
		}
	}
}
