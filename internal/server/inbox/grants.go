package inbox

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/policy"
	"github.com/yesonce/yesonce/web"
)

func (r *Request) showGrants() error {
	grants, err := r.Gate.Grants(r.ctx, r.Who)
	if err != nil {
		return err
	}
	return r.Show(http.StatusOK, "Grants", web.GrantsPage(grants, r.Who, r.Gate.Now()))
}

func (r *Request) showGrant() error {
	grant, err := r.Gate.Grant(r.ctx, r.Who, r.Param("id"))
	if err != nil {
		return err
	}
	return r.Show(http.StatusOK, "Grant", web.GrantPage(grant, r.Who, r.Gate.Now()))
}

func (r *Request) revokeGrant() error {
	if _, err := r.Gate.RevokeGrant(r.ctx, r.Who, r.Param("id")); err != nil {
		return err
	}
	return r.leadTo(web.GrantsPath, web.Good, "The grant has ended. Whatever it allowed and has not started is back in the inbox.")
}

func (r *Request) showGrantForm() error {
	return r.renderGrantForm(http.StatusOK, web.GrantForm{
		For: "1h", Uses: strconv.Itoa(action.DefaultGrantUses), Scope: cmp.Or(r.QueryParam("scope"), string(action.ScopeArgs)),
	})
}

func (r *Request) renderGrantForm(status int, form web.GrantForm) (err error) {
	if form.Action, err = r.requestedAction(); err != nil {
		return err
	}
	a := form.Action
	if refusal := cmp.Or(a.Refusal(r.Who, action.OpAccept), r.Gate.GrantRefusal(a, action.ScopeArgs)); refusal != nil {
		return r.renderAction(http.StatusConflict, a, "No grant can be made with it. "+refusal.Detail)
	}
	form.Gap = r.Gate.KnownGap().NeedsPerson(a.Now, r.Gate.Settings().TwinWindow) != ""
	return r.Show(status, "Accept, and allow", web.GrantFormPage(form))
}

func (r *Request) makeGrant() error {
	form := web.GrantForm{For: r.typed("for"), Uses: r.typed("uses"), Scope: r.posted("scope"), When: r.typed("when")}
	uses, _ := strconv.Atoi(form.Uses) // anything else is refused as zero
	request := policy.GrantRequest{For: form.For, Uses: &uses, Scope: form.Scope, When: form.When}
	a, err := r.Gate.AcceptWithGrant(r.ctx, r.Who, r.Param("id"), r.posted("digest"), "", request)
	if refusal, ok := errors.AsType[*action.Error](err); ok && refusal.Code == action.CodeInvalidRequest {
		form.Problem, form.Digest = refusal.Detail, r.posted("digest")
		return r.renderGrantForm(http.StatusBadRequest, form)
	}
	if err != nil {
		return r.refused(err)
	}
	return r.leadTo(web.GrantsPath, aboutAction, a.ID)
}
