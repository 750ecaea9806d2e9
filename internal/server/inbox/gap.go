package inbox

import (
	"net/http"

	"github.com/yesonce/yesonce/web"
)

func (r *Request) showGap() (err error) {
	page := web.GapView{Who: r.Who, Now: r.Gate.Now(), TwinWindow: r.Gate.Settings().TwinWindow}
	if page.Gap, err = r.Gate.Gap(r.ctx); err != nil {
		return err
	}
	pulse, err := r.readPulse()
	if err != nil {
		return err
	}
	page.Uncertain, page.Paused = pulse.Uncertain, web.PauseOf(pulse.Pauses, "") != nil
	return r.Show(http.StatusOK, "Lost history", web.GapPage(page))
}

func (r *Request) answerGap() error {
	answer := r.posted("ran")
	if err := r.Gate.AnswerGap(r.ctx, r.Who, r.posted("id"), answer); err != nil {
		return err
	}
	if answer == "no" {
		return r.leadTo("/", web.Good, "You answered that nothing has run, so the gate goes on from this copy.")
	}
	return r.leadTo(web.GapPath, web.Info, "Dispatch is paused, and the actions that were open are now uncertain.")
}

func (r *Request) closeGap() error {
	if err := r.Gate.CloseGap(r.ctx, r.Who, r.posted("id")); err != nil {
		return err
	}
	return r.leadTo("/", web.Good, "The gap is closed.")
}
