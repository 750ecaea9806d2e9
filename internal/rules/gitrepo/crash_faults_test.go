//go:build faults

package gitrepo

import (
	"testing"

	"github.com/yesonce/yesonce/internal/rules/gittest"
)

func TestAKillAfterAnyStepOfMakingTheRepositoryLeavesOneCommit(t *testing.T) {
	killAtEveryStep(t, "1", "", func() (gittest.Dir, string) { return gittest.At(t, t.TempDir()), "" })
}

func TestAKillAfterAnyStepOfCloningAndPushingLeavesOneCommit(t *testing.T) {
	bare := gittest.At(t, t.TempDir())
	bare.Git("clone", "-q", "--bare", "--template=", libraryInUse(t).Path, ".")
	killAtEveryStep(t, "2", "", func() (gittest.Dir, string) { return gittest.At(t, t.TempDir()), copyOf(t, bare).Path })
}
