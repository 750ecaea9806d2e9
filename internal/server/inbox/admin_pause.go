package inbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/web"
)

func (r *Request) pause() error {
	agent := r.posted("agent")
	if err := r.Gate.SetPaused(r.ctx, r.Who, agent, true); err != nil {
		return err
	}
	return r.leadTo("/admin", web.Good, "Paused dispatch for "+cmp.Or(agent, "all")+".")
}

// resume ends only the pause that the page showed: a later one was made for another reason.
func (r *Request) resume() error {
	agent := r.posted("agent")
	pauses, err := r.Gate.Pauses(r.ctx, r.Who)
	if err != nil {
		return err
	}
	if pause := web.PauseOf(pauses, agent); pause != nil {
		if web.PauseID(pause) != r.posted("pause") {
			return r.leadTo("/admin", web.Warn, "Nothing was resumed: "+web.Actor(pause.By)+" paused dispatch for "+
				cmp.Or(agent, "all")+" again after that page was shown.")
		}
		if err := r.Gate.SetPaused(r.ctx, r.Who, agent, false); err != nil {
			return err
		}
	}
	said := resumed(agent, slices.DeleteFunc(pauses, func(p action.Pause) bool { return p.Agent == agent }))
	return r.leadTo("/admin", said.Tone, said.Text)
}

// resumed says what the end of one pause has started, given the pauses that are left.
func resumed(agent string, left []action.Pause) web.Message {
	if len(left) == 0 {
		return web.Message{Tone: web.Good, Text: "Resumed dispatch for " + cmp.Or(agent, "all") + "."}
	}
	if web.PauseOf(left, "") != nil {
		return web.Message{Tone: web.Warn, Text: agent + " has no pause of its own now, but all agents are still paused. Nothing runs until you resume all."}
	}
	var agents []string
	for _, pause := range left {
		agents = append(agents, pause.Agent)
	}
	return web.Message{Tone: web.Warn, Text: "Resumed dispatch for " + cmp.Or(agent, "the other agents") + ". Still paused: " + strings.Join(agents, ", ") + "."}
}
