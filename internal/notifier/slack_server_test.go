package notifier_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/yesonce/yesonce/internal/app/apptest"
)

const (
	botToken      = "xoxb-of-the-tests"
	signingSecret = "signing-secret-of-the-tests"
)

// workspace plays Slack as its documentation describes it, without the library that the product uses.
type workspace struct {
	t   *testing.T
	url string

	mu      sync.Mutex
	posts   []post
	private []post
	refusal string // the error with which every call is answered
	limited int    // calls that are still to be answered 429
}

type post struct {
	user, text string
	blocks     []block
}

type block struct {
	Type     string
	BlockID  string `json:"block_id"`
	Text     *textObject
	Elements []json.RawMessage
}

type textObject struct {
	Type, Text string
	Emoji      bool
}

type pressed struct {
	ActionID string `json:"action_id"`
	BlockID  string `json:"block_id"`
	Value    string `json:"value"`
}

func newWorkspace(t *testing.T) *workspace {
	s := &workspace{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.limited > 0 {
			s.limited--
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		timestamp, refusal := s.serve(r)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"ok": refusal == "", "error": refusal, "channel": "C1", "ts": timestamp})
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *workspace) serve(r *http.Request) (timestamp, refusal string) {
	p := post{user: r.FormValue("user"), text: r.FormValue("text")}
	channel := r.FormValue("channel")
	switch {
	case r.FormValue("token") != botToken && r.Header.Get("Authorization") != "Bearer "+botToken:
		return "", "invalid_auth"
	case s.refusal != "" || r.URL.Path == "/auth.test":
		return "", s.refusal
	case json.Unmarshal([]byte(r.FormValue("blocks")), &p.blocks) != nil || !p.valid():
		s.t.Errorf("invalid blocks: %s", r.FormValue("blocks"))
		return "", "invalid_blocks"
	case r.URL.Path == "/chat.postMessage" && channel == "#approvals":
		s.posts = append(s.posts, p)
		return fmt.Sprintf("1700000000.%06d", len(s.posts)-1), ""
	case channel != "C1": // only chat.postMessage takes a name
		return "", "channel_not_found"
	case r.URL.Path == "/chat.postEphemeral":
		s.private = append(s.private, p)
		return "", ""
	case r.URL.Path == "/chat.update":
		i, err := strconv.Atoi(strings.TrimPrefix(r.FormValue("ts"), "1700000000."))
		if err != nil || i >= len(s.posts) {
			return "", "message_not_found"
		}
		s.posts[i] = p
		return r.FormValue("ts"), ""
	}
	return "", "unknown_method"
}

func (p post) texts() []textObject {
	var all []textObject
	for _, b := range p.blocks {
		if b.Text != nil {
			all = append(all, *b.Text)
		}
		for _, element := range b.Elements {
			var text textObject
			if b.Type == "context" && json.Unmarshal(element, &text) == nil {
				all = append(all, text)
			}
		}
	}
	return all
}

func (p post) valid() bool {
	return len(p.blocks) <= 50 && !slices.ContainsFunc(p.texts(), func(o textObject) bool {
		return o.Text == "" || utf8.RuneCountInString(o.Text) > 3000 || o.Type == "plain_text" && (o.Emoji || strings.ContainsAny(o.Text, "<>"))
	})
}

// shown is what a reader sees.
func (p post) shown() string {
	var all strings.Builder
	for _, o := range p.texts() {
		all.WriteString(o.Text + "\n")
	}
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(all.String())
}

// parsed is the text in which Slack expands mentions and links.
func (p post) parsed() string {
	all := p.text
	for _, o := range p.texts() {
		if o.Type != "plain_text" {
			all += "\n" + o.Text
		}
	}
	return all
}

func (p post) buttons() map[string]pressed {
	all := map[string]pressed{}
	for _, b := range p.blocks {
		for _, element := range b.Elements {
			button := pressed{BlockID: b.BlockID}
			if b.Type == "actions" && json.Unmarshal(element, &button) == nil {
				all[button.ActionID] = button
			}
		}
	}
	return all
}

func (s *workspace) config(more string) string {
	return tools + fmt.Sprintf(`notify:
  - slack: {api_url: %q, token: %s, channel: "#approvals", signing_secret: %s, users: {UANA: ana, UEVE: eve, UGONE: gone}, %s}
`, s.url, botToken, signingSecret, more)
}

func (s *workspace) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *workspace) count() (count int) {
	s.locked(func() { count = len(s.posts) })
	return count
}

// await returns the message at an index of the conversation, once it shows some words.
func (s *workspace) await(index int, words string) post {
	s.t.Helper()
	return s.awaitIn(&s.posts, index, words)
}

func (s *workspace) awaitIn(posts *[]post, index int, words string) (p post) {
	s.t.Helper()
	defer func() {
		if !strings.Contains(p.shown(), words) {
			s.t.Log("it shows:", p.shown())
		}
	}()
	apptest.Eventually(s.t, fmt.Sprintf("message %d shows %q", index, words), func() bool {
		s.locked(func() {
			if index < len(*posts) {
				p = (*posts)[index]
			}
		})
		return strings.Contains(p.shown(), words)
	})
	return p
}

func pressBody(user string, button pressed) string {
	payload, _ := json.Marshal(map[string]any{
		"type": "block_actions", "user": map[string]string{"id": user}, "channel": map[string]string{"id": "C1"}, "actions": []pressed{button},
	})
	return url.Values{"payload": {string(payload)}}.Encode()
}

func signature(secret string, at time.Time, body string) http.Header {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("v0:" + timestamp + ":" + body))
	return http.Header{"X-Slack-Request-Timestamp": {timestamp}, "X-Slack-Signature": {fmt.Sprintf("v0=%x", mac.Sum(nil))}}
}

func interact(t *testing.T, g *apptest.Gate, header http.Header, body string) (status int) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, g.URL+"/slack/interactions", strings.NewReader(body))
	must(t, err)
	request.Header = header
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := (&http.Client{Timeout: apptest.Patience}).Do(request)
	must(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func (s *workspace) press(g *apptest.Gate, user string, button pressed) {
	s.t.Helper()
	body := pressBody(user, button)
	if status := interact(s.t, g, signature(signingSecret, time.Now(), body), body); status != http.StatusOK {
		s.t.Fatal("the press was answered", status)
	}
}
