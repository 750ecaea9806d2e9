package upstream

import (
	"encoding/json"
	"testing"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/secret"
)

func TestAToolIsCalledByTheServersOwnName(t *testing.T) {
	s := &server{name: "db", gateway: &Gateway{}, secrets: secret.New(&config.File{}), given: map[string][]string{"SCHEMA": {"inventory"}}}
	s.adopt(&rawListing{tools: []json.RawMessage{[]byte(`{"name":"drop.table"}`), []byte(`{"name":"a.b"}`), []byte(`{"name":"a_b"}`), []byte(`{"name":"clear_inventory"}`)}})
	ownName := func(name string) string {
		listed, _ := s.listing.Load().find(name)
		return listed.own
	}
	called := map[string]bool{}
	for _, listed := range s.listing.Load().tools {
		called[ownName(listed.Tool)] = true
	}
	if len(called) != 4 || !called["clear_inventory"] {
		t.Errorf("a masked name was not put back: %v", called)
	}
	for name, want := range map[string]string{"drop_table": "drop.table", "a_b": "a_b", "a.b": "a.b", "unlisted": "unlisted"} {
		if got := ownName(name); got != want {
			t.Errorf("%s is called as %s, want %s", name, got, want)
		}
	}
}

func TestANameThatIsListedTwiceIsAReadOnlyIfBothSaySo(t *testing.T) {
	read, write := []byte(`{"name":"a","annotations":{"readOnlyHint":true}}`), []byte(`{"name":"a"}`)
	for _, c := range []struct {
		tools []json.RawMessage
		read  bool
	}{{[]json.RawMessage{read, write}, false}, {[]json.RawMessage{write, read}, false}, {[]json.RawMessage{read, read}, true}} {
		s := &server{name: "db", gateway: &Gateway{}, secrets: secret.New(&config.File{})}
		s.adopt(&rawListing{tools: c.tools})
		if tools := s.listing.Load().tools; len(tools) != 1 || tools[0].claimsRead != c.read {
			t.Errorf("%s: got %+v", c.tools, tools)
		}
	}
}
