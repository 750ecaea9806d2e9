package config

import (
	"encoding/base64"
	"net/url"
	"strings"
	"time"
)

// Auditing holds the top-level keys for the audit log and retention.
type Auditing struct {
	// Retain is how long an ended action keeps its content; zero for ever.
	Retain time.Duration `yaml:"retain,positive"`
	Audit  Audit         `yaml:"audit"`
}

// Audit says where copies of the audit log's checkpoints go.
type Audit struct {
	Place
	Webhook *CheckpointWebhook `yaml:"webhook"`
}

// CheckpointWebhook is sent the latest checkpoint.
type CheckpointWebhook struct {
	Place
	URL    string        `yaml:"url,required"` // may hold ${NAME}
	Secret string        `yaml:"secret"`       // may hold ${NAME}
	Every  time.Duration `yaml:"every,positive" default:"1m"`
}

func (w *CheckpointWebhook) validate(errs *Errors) {
	if w.URL != "" && !strings.Contains(w.URL, "${") {
		if to, err := url.Parse(w.URL); err != nil || to.Host == "" || to.Scheme != "http" && to.Scheme != "https" {
			errs.Add(w.At("url").Errorf("%q is not a URL; write one such as https://example.com/checkpoints", w.URL))
		}
	}
	if w.Secret != "" && !strings.Contains(w.Secret, "${") {
		encoded, prefixed := strings.CutPrefix(w.Secret, "whsec_")
		if key, err := base64.StdEncoding.DecodeString(encoded); !prefixed || err != nil || len(key) == 0 {
			errs.Add(w.At("secret").Errorf("a secret is whsec_ and then base64, such as that from `openssl rand -base64 32`"))
		}
	}
}
