package inbox_test

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/a-h/templ"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/server/inbox"
	"github.com/yesonce/yesonce/web"
)

func TestOnlyASignedInReviewersOwnFormDecides(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.refund("ch_1", 4200)
	item := a.ID + " " + a.Revision.Digest
	values := url.Values{"digest": {a.Revision.Digest}, "item": {item}, "decision": {"accept"}, "answer": {"yes"}, "arg.cents": {"1"}}
	paths := []string{"/batch"}
	for _, verb := range []string{"accept", "reject", "cancel", "resolve", "edit", "erase", "choose"} {
		paths = append(paths, web.ActionPath(a.ID)+"/"+verb)
	}
	admin, auditor, agentToken := s.signIn("root", action.RoleAdmin), s.signIn("aud", action.RoleAuditor), s.token("bot", action.RoleAgent)
	for _, path := range paths {
		admin.post(path, values, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden).says("another site")
		admin.post(path, values, "Sec-Fetch-Site", "same-site").is(http.StatusForbidden)
		admin.post(path, values, "Origin", "https://elsewhere.example").is(http.StatusForbidden)
		admin.post(path, values, "Origin", "null").is(http.StatusForbidden)
		admin.get(path + "?" + values.Encode())
		auditor.post(path, values).is(http.StatusForbidden)
		if got := s.stranger().post(path, values, "Authorization", "Bearer "+agentToken, "Cookie", "yesonce_session="+agentToken); got.path != "/login" {
			t.Errorf("an agent's token at %s led to %s", path, got.path)
		}
	}
	s.signIn("ana", action.RoleReviewer).post(web.ActionPath(a.ID)+"/erase", nil).is(http.StatusForbidden)
	auditor.get(web.ActionPath(a.ID) + "/edit").is(http.StatusForbidden)
	admin.post(web.ActionPath(a.ID)+"/accept?digest="+a.Revision.Digest, nil).is(http.StatusBadRequest)
	admin.post(web.ActionPath(a.ID)+"/accept", url.Values{"digest": values["digest"], "x": {strings.Repeat("x", 1<<20)}}).is(http.StatusRequestEntityTooLarge)
	s.stays(a)
	auditor.get(web.ActionPath(a.ID)).says("aud tried to accept, and was refused")

	// Behind a proxy that rewrites Host, the public address is this site.
	admin.post(web.ActionPath(a.ID)+"/accept", values, "Origin", "https://gate.example.com").is(http.StatusOK)
	s.await(a, action.Succeeded)
}

func TestAStrangerSignsInAndReturnsToTheWantedPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	page := web.ActionPath(s.refund("ch_1", 4200).ID)
	for _, path := range []string{"/", "/history?q=x", "/history.csv", "/live", "/live/statuses", page, page + "/args", page + "/edit", page + "/output"} {
		if got := s.stranger().get(path).lacks("4200"); !strings.HasPrefix(got.path, "/login") {
			t.Errorf("%s led a stranger to %s", path, got.path)
		}
	}
	if got := s.stranger().get(page).press("Sign in", url.Values{"token": {s.token("ana", action.RoleReviewer)}}); got.path != page {
		t.Errorf("signing in led to %s, want %s", got.path, page)
	}
	for _, path := range []string{"", "//elsewhere.example", `/\elsewhere.example`, "/\t/elsewhere.example", "https://elsewhere.example", "javascript:x"} {
		if got := inbox.LocalPath(path); got != "/" {
			t.Errorf("LocalPath(%q) = %q", path, got)
		}
	}
}

func TestEveryAnswerCarriesTheSecurityHeaders(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ana := s.signIn("ana", action.RoleReviewer)
	page := web.ActionPath(s.refund("ch_1", 4200).ID)
	inline := regexp.MustCompile(`<style|<script>| style=| on[a-z]+=`)
	for path, status := range map[string]int{"/": 200, "/history": 200, page: 200, page + "/edit": 200, page + "/args": 200, "/nowhere": 404, "/actions/act_1": 404} {
		got := ana.get(path).is(status)
		policy := got.header.Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") ||
			got.header.Get("Cache-Control") != "no-store" || got.header.Get("Referrer-Policy") != "same-origin" || inline.MatchString(got.source) {
			t.Errorf("%s: headers %v, inline code %q", path, got.header, inline.FindString(got.source))
		}
	}
	styles := s.stranger().get(web.AssetURL("app.css")).is(http.StatusOK)
	if !strings.HasPrefix(styles.header.Get("Content-Type"), "text/css") || !strings.Contains(styles.header.Get("Cache-Control"), "immutable") {
		t.Errorf("the stylesheet's headers are %v", styles.header)
	}
}

func TestOtherFeaturesAddRoutesAndAPanel(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(in *inbox.Inbox) {
		in.Page("/extras", func(r *inbox.Request) error {
			return r.Show(http.StatusOK, "Extras", web.PageHead("Hello "+r.Who.Name, ""))
		}, action.RoleAdmin)
		in.Public(http.MethodGet, "/broken", func(*inbox.Request) error { return errors.New("password=hunter2") })
		in.Panel = func(_ *inbox.Request, a *action.Action) (templ.Component, error) {
			if a.Tool == "post" {
				return nil, errors.New("no luck")
			}
			return web.Card("More about "+a.Tool, ""), nil
		}
	})
	root := s.signIn("root", action.RoleAdmin)
	root.get("/").follow("Admin").is(http.StatusOK)
	root.get("/extras").is(http.StatusOK).says("Hello root")
	ana := s.signIn("ana", action.RoleReviewer)
	ana.get("/").lacks("/admin")
	ana.get("/extras").is(http.StatusForbidden)
	ana.get("/broken").is(http.StatusServiceUnavailable).lacks("hunter2")
	ana.get(web.ActionPath(s.refund("ch_1", 1).ID)).is(http.StatusOK).says("More about refund")
	ana.get(web.ActionPath(s.submit("post", `{"text":"Hi"}`).ID)).is(http.StatusOK).says("could not be loaded")
}
