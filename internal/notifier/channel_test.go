package notifier_test

import (
	"testing"

	"github.com/yesonce/yesonce/internal/app"
	"github.com/yesonce/yesonce/internal/config"
)

func TestABadEntryStopsTheStartWithFileAndLine(t *testing.T) {
	t.Setenv("BAD_SECRET", "hunter2-hunter2")
	const (
		hook  = "webhook: {url: 'http://127.0.0.1/', secret: " + hookSecret
		mail  = "email: {from: gate@example.com, to: [ops@example.com], host: mail.example.com"
		slack = "slack: {channel: C1, token: xoxb-1"
	)
	for entry, want := range map[string]string{
		"webhook: {url: 'http://127.0.0.1/', secret: '${BAD_SECRET}'}":   "secret: it is not whsec_ followed by base64",
		"webhook: {url: 'http://127.0.0.1/', secret: 'whsec_hunter2!'}":  "secret: it is not whsec_",
		"webhook: {url: 'http://127.0.0.1/', secret: whsec_}":            "secret: it is not whsec_",
		"webhook: {url: 'http://127.0.0.1/'}":                            `"secret" is missing`,
		"webhook: {url: '${BAD_SECRET}', secret: " + hookSecret + "}":    "url: it is not a URL",
		hook + ", events: [submitted, succeedex]}":                       `events[1]: "succeedex" is not a type of event; did you mean "succeeded"?`,
		hook + ", events: [everything]}":                                 "the types are drafted, submitted",
		hook + ", events: []}":                                           "nothing would be sent",
		hook + ", burst: 3}":                                             `unknown key "burst"`,
		hook + "}\n  - " + hook + "}":                                    "give this one a name",
		hook + ", name: a}\n  - " + hook + ", name: a}":                  `yesonce.yaml:3: notify[1].webhook.name: another webhook is named "a"`,
		"{" + hook + "}, " + mail + "}}":                                 "exactly one of",
		"{}":                                                             "exactly one of",
		mail + ":25}":                                                    "give the port as port",
		mail + ", port: 70000}":                                          "not a port",
		mail + ", tls: ssl}":                                             "not one of starttls",
		mail + ", username: gate}":                                       "go together",
		mail + ", username: gate, password: '${BAD_SECRET}', tls: none}": "could read the password",
		`email: {host: h, from: "a@b.c\nBcc: d@e.f", to: [a@b.c]}`:       "is not one address",
		`email: {host: h, from: a@b.c, to: ["a@b.c, d@e.f"]}`:            "to[0]",
		"slack: {channel: C1, token: '${BAD_SECRET}'}":                   "not a Slack token",
		slack + ", signing_secret: s}":                                   "need both",
		slack + ", signing_secret: s, users: {'@ana': ana}}":             "not a Slack member ID",
		slack + ", api_url: slack.com}":                                  "not a base URL",
	} {
		file, err := config.Parse("yesonce.yaml", []byte("notify:\n  - "+entry+"\n"))
		if err == nil {
			_, err = app.Compile(file)
		}
		if err == nil {
			t.Errorf("%s was taken", entry)
			continue
		}
		wantText(t, err.Error(), want, "yesonce.yaml:")
		wantNoText(t, err.Error(), "hunter2", "yesonce.yaml:1:")
	}
}
