package inbox

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/server/wire"
	"github.com/yesonce/yesonce/web"
)

func (r *Request) showAdmin() error {
	return r.renderAdmin(http.StatusOK, web.NameForm{})
}

func (r *Request) renderAdmin(status int, form web.NameForm) (err error) {
	page := web.Admin{Form: form, Problems: r.Health.List(), Now: time.Now()}
	if page.People, page.Agents, err = r.peopleAndAgents(); err != nil {
		return err
	}
	if page.Pauses, err = r.Gate.Pauses(r.ctx, r.Who); err != nil {
		return err
	}
	if page.Connections, err = r.listConnections(); err != nil {
		return err
	}
	return r.Show(status, "Admin", web.AdminPage(page))
}

// peopleAndAgents lists the revoked names last.
func (r *Request) peopleAndAgents() (people, agents []auth.Name, err error) {
	names, err := r.Auth.Names(r.ctx, r.Who)
	for _, revoked := range []bool{false, true} {
		for _, n := range names {
			switch {
			case n.Revoked != revoked:
			case n.Role == action.RoleAgent:
				agents = append(agents, n)
			default:
				people = append(people, n)
			}
		}
	}
	return people, agents, err
}

func (r *Request) showName() error {
	return r.renderName(http.StatusOK, r.QueryParam("name"), web.AdminName{})
}

// renderName fills in the rest of page. A form that names nobody starts from what is stored.
func (r *Request) renderName(status int, name string, page web.AdminName) error {
	people, agents, err := r.peopleAndAgents()
	if err != nil {
		return err
	}
	all := slices.Concat(people, agents)
	i := slices.IndexFunc(all, func(n auth.Name) bool { return n.Name == name })
	if i < 0 {
		return action.Errorf(action.CodeNotFound, "There is no such name.").Then("The admin page lists them all.")
	}
	page.Name, page.People, page.Self, page.Now = all[i], people, name == r.Who.Name, time.Now()
	// The page has two forms, and only the one that was refused keeps what was typed.
	typed := r.Request().PostForm
	if page.Form.Name == "" || !typed.Has("groups") {
		page.Form.Groups, page.Form.Owner = strings.Join(page.Groups, ", "), page.Owner
	}
	if page.Form.Name == "" || !typed.Has("teams") {
		page.Form.Teams = strings.Join(page.Teams, ", ")
	}
	return r.Show(status, name, web.AdminNamePage(page))
}

func (r *Request) nameForm() web.NameForm {
	return web.NameForm{Name: r.typed("name"), Role: r.typed("role"), Groups: r.typed("groups"), Teams: r.typed("teams"), Owner: r.typed("owner")}
}

// asShown limits a change to the name as the form's page showed it. A form without a version is as old as can be.
func (r *Request) asShown() context.Context {
	version, _ := strconv.ParseInt(r.posted("version"), 10, 64)
	return auth.AsShown(r.ctx, version)
}

// createToken answers with the page itself: a redirect would have to carry the token.
func (r *Request) createToken() error {
	form := r.nameForm()
	who := action.Principal{Name: form.Name, Role: action.Role(form.Role), Groups: auth.SplitGroups(form.Groups), Teams: auth.SplitGroups(form.Teams), Owner: form.Owner}
	token, err := r.Auth.CreateToken(r.asShown(), r.Who, who)
	if refusal, ok := errors.AsType[*action.Error](err); ok && refusal.Code == action.CodeInvalidRequest {
		form.Problem, form.Advice = refusal.Detail, refusal.Next
		return r.renderAdmin(http.StatusBadRequest, form)
	}
	if err != nil {
		return r.refuseNameChange(err)
	}
	return r.renderName(http.StatusOK, form.Name, web.AdminName{Token: token})
}

func (r *Request) createLink() error {
	path, err := r.Auth.LoginLink(r.asShown(), r.Who, r.typed("name"))
	if err != nil {
		return r.refuseNameChange(err)
	}
	return r.renderName(http.StatusOK, r.typed("name"), web.AdminName{Link: r.PublicURL() + path})
}

func (r *Request) updateName() error {
	err := r.Auth.Update(r.asShown(), r.Who, r.typed("name"), auth.SplitGroups(r.typed("groups")), r.typed("owner"))
	return r.afterNameChange(err, "Saved.")
}

func (r *Request) setTeams() error {
	err := r.Auth.SetTeams(r.asShown(), r.Who, r.typed("name"), auth.SplitGroups(r.typed("teams")))
	return r.afterNameChange(err, "The teams are saved.")
}

func (r *Request) revokeToken() error {
	err := r.Auth.RevokeToken(r.asShown(), r.Who, r.typed("name"), r.posted("id"))
	return r.afterNameChange(err, "The token is revoked.")
}

func (r *Request) revokeName() error {
	err := r.Auth.Revoke(r.asShown(), r.Who, r.typed("name"))
	return r.afterNameChange(err, r.typed("name")+" is revoked.")
}

func (r *Request) restoreName() error {
	err := r.Auth.Restore(r.asShown(), r.Who, r.typed("name"), action.Role(r.typed("role")))
	return r.afterNameChange(err, r.typed("name")+" is restored.")
}

func (r *Request) afterNameChange(err error, done string) error {
	if err != nil {
		return r.refuseNameChange(err)
	}
	return r.leadTo(web.NamePath(r.typed("name")), web.Good, done)
}

// refuseNameChange shows a refusal on the name's page: with what was typed, or, after a stale form, with what is stored.
func (r *Request) refuseNameChange(err error) error {
	refusal, ok := errors.AsType[*action.Error](err)
	if !ok || refusal.Code != action.CodeInvalidRequest && refusal.Code != action.CodeStaleDigest {
		return err
	}
	var form web.NameForm
	if refusal.Code == action.CodeInvalidRequest {
		form = r.nameForm()
	}
	form.Problem, form.Advice = refusal.Detail, refusal.Next
	return r.renderName(wire.Status(refusal.Code), r.typed("name"), web.AdminName{Form: form})
}
