package gate

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/yesonce/yesonce/internal/action"
)

const (
	// maxPreviews is how many of one agent's submits read a preview at once, in one process.
	maxPreviews    = 64
	maxPreviewWait = 20 * time.Second
)

var errPreviewsBusy = action.Errorf(action.CodeUnavailable, "Your earlier submits are still reading their previews, so nothing was changed.")

// previewTurns holds the submits of one agent that have been let through to their preview, and are not saved yet.
type previewTurns struct {
	taken chan struct{}
	mu    sync.Mutex
	turns []*previewTurn
}

type previewTurn struct {
	key, fingerprint string
	ended            chan struct{}
}

// lookBeforePreview is lookAndMake for a submit that is about to read a preview. Submits that arrive together would all
// find room, so it also counts those that are ahead of it. The caller must call end once its action is saved or refused.
func (g *Gate) lookBeforePreview(ctx context.Context, r *request) (a *action.Action, replayed bool, end func(), err error) {
	if a, replayed, err = g.lookAndMake(ctx, r); replayed || err != nil || a.State == action.Rejected {
		return a, replayed, func() {}, err
	}
	waiting, cancel := context.WithTimeout(ctx, maxPreviewWait)
	defer cancel()
	ahead, end, err := g.previewTurnsOf(a.Agent).take(waiting, &previewTurn{a.Key, r.revision.Fingerprint, make(chan struct{})})
	if err != nil {
		return nil, false, end, err
	}
	if g.dependsOn(ctx, ahead, r, a) {
		for _, earlier := range ahead {
			select {
			case <-earlier.ended:
			case <-waiting.Done():
				return nil, false, end, errPreviewsBusy
			}
		}
	}
	a, replayed, err = g.lookAndMake(ctx, r) // others may have been saved since the first look
	return a, replayed, end, err
}

func (g *Gate) previewTurnsOf(agent string) *previewTurns {
	stored, _ := g.previews.LoadOrStore(agent, &previewTurns{taken: make(chan struct{}, maxPreviews)})
	return stored.(*previewTurns)
}

// dependsOn reports whether the submits ahead could make this one a replay, or take its agent's last place.
func (g *Gate) dependsOn(ctx context.Context, ahead []*previewTurn, r *request, a *action.Action) bool {
	if slices.ContainsFunc(ahead, func(t *previewTurn) bool { return t.key == a.Key || r.Join && t.fingerprint == r.revision.Fingerprint }) {
		return true
	}
	if len(ahead) == 0 || !needsSlot(a) {
		return false
	}
	free, _ := g.store.FreeSlots(ctx, a.Agent, g.Settings().MaxOpen-len(ahead), 1)
	return len(free) == 0
}

// take waits for a turn, and returns those that began before it and have not ended.
func (p *previewTurns) take(ctx context.Context, turn *previewTurn) (ahead []*previewTurn, end func(), err error) {
	select {
	case p.taken <- struct{}{}:
	case <-ctx.Done():
		return nil, func() {}, errPreviewsBusy
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	ahead, p.turns = slices.Clone(p.turns), append(p.turns, turn)
	return ahead, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.turns = slices.DeleteFunc(p.turns, func(t *previewTurn) bool { return t == turn })
		close(turn.ended)
		<-p.taken
	}, nil
}
