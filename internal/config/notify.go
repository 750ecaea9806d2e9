package config

import (
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// Channel is one entry of notify. Exactly one of its kinds is set.
type Channel struct {
	Place
	Webhook *Webhook `yaml:"webhook"`
	Email   *Email   `yaml:"email"`
	Slack   *Slack   `yaml:"slack"`
}

// Route holds the settings of every kind of channel.
type Route struct {
	Place
	Name  string `yaml:"name,env"` // keeps the channel's queue when its address changes
	Agent string `yaml:"agent,env"`
	Team  string `yaml:"team,env"`
}

// Pace bounds the messages that people get.
type Pace struct {
	Burst  int           `yaml:"burst,positive" default:"5"`
	Window time.Duration `yaml:"window,positive" default:"1m"`
}

// Webhook is a program's address.
type Webhook struct {
	Route  `yaml:",inline"`
	URL    string   `yaml:"url,required"`    // may hold ${NAME}
	Secret string   `yaml:"secret,required"` // may hold ${NAME}
	Events []string `yaml:"events"`
}

// Email is a mail server, and the people to write to.
type Email struct {
	Route    `yaml:",inline"`
	Pace     `yaml:",inline"`
	Host     string   `yaml:"host,required,env"`
	Port     int      `yaml:"port,positive"`
	TLS      string   `yaml:"tls,env"`
	Username string   `yaml:"username,env"`
	Password string   `yaml:"password"` // may hold ${NAME}
	From     string   `yaml:"from,required,env"`
	To       []string `yaml:"to,required,env"`
}

// The values of Email.TLS.
const (
	TLSStart    = "starttls"
	TLSImplicit = "implicit"
	TLSNone     = "none"
)

// Slack is a Slack app, and the conversation that it posts to.
type Slack struct {
	Route         `yaml:",inline"`
	Pace          `yaml:",inline"`
	Token         string            `yaml:"token,required"` // may hold ${NAME}
	Channel       string            `yaml:"channel,required,env"`
	SigningSecret string            `yaml:"signing_secret"` // may hold ${NAME}
	Users         map[string]string `yaml:"users,env"`      // from a Slack member ID to a reviewer's name
	APIURL        string            `yaml:"api_url,required,env" default:"https://slack.com/api"`
}

func (c *Channel) validate(errs *Errors) {
	if len(c.Keys()) != 1 {
		errs.Add(c.Errorf("an entry has exactly one of webhook, email and slack; start each with a dash of its own"))
	}
}

func (w *Webhook) validate(errs *Errors) {
	w.validateTeam(errs)
	if w.Has("events") && len(w.Events) == 0 {
		errs.Add(w.At("events").Errorf("the list is empty, so nothing would be sent; leave the key out to get every event of an action"))
	}
}

func (e *Email) validate(errs *Errors) {
	e.validateTeam(errs)
	e.fillDefaults()
	if strings.ContainsAny(e.Host, "/@ ") || strings.Count(e.Host, ":") == 1 {
		errs.Add(e.At("host").Errorf("write only the server's name, such as smtp.example.com, and give the port as port"))
	}
	if e.Port > 65535 {
		errs.Add(e.At("port").Errorf("%d is not a port; the usual ones are 587 and 465", e.Port))
	}
	if !slices.Contains([]string{TLSStart, TLSImplicit, TLSNone}, e.TLS) {
		errs.Add(e.At("tls").Errorf("%q is not one of starttls, implicit and none", e.TLS))
	}
	switch {
	case (e.Username == "") != (e.Password == ""):
		errs.Add(e.Errorf("username and password go together; give both or neither"))
	case e.Password != "" && e.TLS == TLSNone && !IsLoopback(e.Host):
		errs.Add(e.At("tls").Errorf("with none, anyone on the way could read the password; use starttls or implicit"))
	}
	errs.Add(checkMailbox(e.At("from"), e.From))
	for i, to := range e.To {
		errs.Add(checkMailbox(e.At("to", i), to))
	}
}

func (e *Email) fillDefaults() {
	ports := map[string]int{TLSStart: 587, TLSImplicit: 465, TLSNone: 25}
	if e.TLS == "" {
		e.TLS = TLSStart
		if e.Port == ports[TLSImplicit] {
			e.TLS = TLSImplicit
		}
	}
	if e.Port == 0 {
		e.Port = ports[e.TLS]
	}
}

func checkMailbox(p Place, text string) error {
	if _, err := mail.ParseAddress(text); err != nil || strings.ContainsAny(text, "\r\n") {
		return p.Errorf("%q is not one address; write gate@example.com or \"Yesonce <gate@example.com>\"", text)
	}
	return nil
}

var slackMemberID = lazy.Regexp(`^[UW][A-Z0-9]+$`)

func (s *Slack) validate(errs *Errors) {
	s.validateTeam(errs)
	errs.Add(s.At("api_url").Wrap(CheckPublicURL(s.APIURL)))
	if (s.SigningSecret == "") != (len(s.Users) == 0) {
		errs.Add(s.Errorf("buttons need both signing_secret and users; give both, or neither for messages with only a link"))
	}
	for id := range s.Users {
		if !slackMemberID().MatchString(id) {
			errs.Add(s.At("users", id).Errorf("%q is not a Slack member ID such as U012AB3CD; choose \"Copy member ID\" in that person's profile", id))
		}
	}
}
