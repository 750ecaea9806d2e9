package inbox_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/web"
)

const (
	saveEdit = "Save as a new revision"
	// awkwardArgs hold values that a form, a browser or a JSON library would be tempted to respell.
	awkwardArgs = `{"charge":"ch\u005f1","cents":4200,"memo":"\nline one\nline two\n","dos":"a\r\nb\r\n","mixed":"a\r\nb\nc\u0000\u202e",` +
		`"big":9007199254740993,"one":1.0e0,"deep":{ "a" : [1,  "x\/y"] },"pin":"tell-nobody","speed":"st\u0061ndard","none":null,"":" ","a b&c":""}`
)

func TestEditingOneArgumentKeepsTheExactBytesOfTheRest(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ana := s.signIn("ana", action.RoleReviewer)
	for _, raw := range []bool{false, true} {
		a := s.submit("refund", awkwardArgs)
		form, change := ana.get(web.ActionPath(a.ID)).follow("Edit"), url.Values{"arg.cents": {" 2100 "}}
		if raw {
			form = form.follow("Edit as JSON")
			text := strings.NewReplacer("4200", "2100", "\n", "\r\n").Replace(nodeText(form.one("name", "args").root))
			change = url.Values{"args": {text}}
		}
		form.lacks("tell-nobody").press(saveEdit, nil).says("You changed nothing")
		s.stays(a)

		page := form.press(saveEdit, change).is(http.StatusOK).says("Edited by ana").lacks("tell-nobody")
		page.one("data-line", "removed").says("4200")
		page.one("data-line", "added").says("2100")
		page.press("Accept", nil)
		s.await(a, action.Succeeded)
		writes := s.shop.written()
		if got, want := writes[len(writes)-1], strings.Replace(awkwardArgs, "4200", "2100", 1); got != want {
			t.Errorf("raw %v: the target got\n%s\nwant\n%s", raw, got, want)
		}
	}
}

func TestEditedFieldsGetTheirSchemasTypes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.submit("refund", `{"charge":"ch_1","cents":1,"memo":"a\nb","dos":"a\r\nb","pin":"old-secret","drop":1}`)
	s.signIn("ana", action.RoleReviewer).get(web.ActionPath(a.ID)+"/edit").press(saveEdit, url.Values{
		"arg.charge": {"42"}, "arg.memo": {"a\r\n\"c\""}, "arg.dos": {"a\r\nc"}, "arg.pin": {"new-secret"},
		"arg.speed": {`"instant"`}, "arg.notify": {"false"}, "remove": {"arg.drop"},
	}).is(http.StatusOK).says("A masked value has changed").lacks("old-secret", "new-secret")
	want := `{"charge":"42","cents":1,"memo":"a\n\"c\"","dos":"a\r\nc","pin":"new-secret","speed":"instant","notify":false}`
	if got := string(s.now(a).Revision.Args); got != want {
		t.Errorf("the arguments are\n%s\nwant\n%s", got, want)
	}
}

func TestARefusedEditKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.refund("ch_1", 4200)
	ana := s.signIn("ana", action.RoleReviewer)
	form := ana.get(web.ActionPath(a.ID) + "/edit")
	for cents, problem := range map[string]string{"12,5": "Enter a number", `"5"`: "Enter a number", "": "Enter a number", "0": "cents"} {
		again := form.press(saveEdit, url.Values{"arg.cents": {cents}, "arg.memo": {"my words"}}).is(http.StatusUnprocessableEntity).says("Nothing was saved", problem)
		again.one("value", "my words")
		if got, _ := nodeAttr(again.one("name", "arg.cents").root, "value"); got != cents {
			t.Errorf("the field holds %q, want %q", got, cents)
		}
	}
	for _, text := range []string{`{"cents": 1,`, `{"cents":1,"cents":2}`, `[1]`, `{"cents":5}`} {
		form.follow("Edit as JSON").press(saveEdit, url.Values{"args": {text}}).is(http.StatusUnprocessableEntity).one("name", "args").says(text)
	}
	s.stays(a)

	a = s.benEdits(a, `{"charge":"ch_1","cents":7}`)
	stale := form.press(saveEdit, url.Values{"arg.memo": {"my words"}}).is(http.StatusConflict).says("changed while you edited")
	stale.one("value", "my words")
	stale.press(saveEdit, nil).is(http.StatusConflict)
	s.stays(a)
}
