package doctor

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/app"
	"github.com/yesonce/yesonce/internal/auth"
	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/notifier"
	"github.com/yesonce/yesonce/internal/server"
)

const renewWithin = 14 * 24 * time.Hour

// Faults returns one finding for each line of an error in the configuration.
func Faults(err error) []Finding {
	var findings []Finding
	for line := range strings.Lines(err.Error()) {
		findings = append(findings, Finding{Status: Fail, Check: "configuration", Detail: strings.TrimSpace(line)})
	}
	return findings
}

// Installation is what flags and variables add to the file. With no DatabaseURL, the database is the private one in DataDir.
type Installation struct{ PublicURL, DatabaseURL, DataDir string }

// Configured returns a check for each thing outside the gate that a valid configuration relies on.
func Configured(c *app.Configuration, at Installation) []Check {
	checks := []Check{func(context.Context) []Finding { return describe(c, at.PublicURL) }}
	for _, name := range slices.Sorted(maps.Keys(c.File.Secrets)) {
		checks = append(checks, probe("secret "+name, "Correct its command or file under secrets.", func(ctx context.Context) (string, error) {
			_, err := c.Secrets.Value(ctx, name)
			return "can be read", err
		}))
	}
	if c.File.OIDC != nil {
		checks = append(checks, identityProvider(c.File.OIDC))
	}
	checks = append(checks, upstreams(c, at)...)
	channels, _ := c.Channels() // a valid configuration has passed this already
	for _, channel := range channels {
		checks = append(checks, notification(channel))
	}
	return checks
}

func notification(channel *notifier.Channel) Check {
	return probe(channel.Label, "Notifications wait until it works.", func(ctx context.Context) (string, error) {
		return "can be reached; no message was sent", channel.Probe(ctx)
	})
}

func identityProvider(section *config.OIDC) Check {
	return probe("oidc", "Check oidc.issuer, and that this machine can reach it.", func(ctx context.Context) (string, error) {
		provider := auth.NewProvider(auth.ProviderOptions{Label: section.Label, Issuer: section.Issuer, ClientID: section.ClientID})
		// Probe's own error is for visitors, and leaves the cause out.
		var cause string
		provider.Report = func(problem string) { cause = problem }
		err := provider.Probe(ctx)
		if cause != "" {
			err = errors.New(cause)
		}
		return section.Issuer + " answers", err
	})
}

func describe(c *app.Configuration, publicURL string) []Finding {
	findings := []Finding{ok("configuration", "%s is valid; tools: %d", c.File.Path, len(c.Tools))}
	if c.File.Path == "" {
		findings[0] = ok("configuration", "no file; the defaults apply")
	}
	if c.File.TLS != nil {
		findings = append(findings, certificate(c.File.TLS, time.Now()))
	}
	if public, err := url.Parse(publicURL); err == nil && public.Host != "" {
		findings = append(findings, publicAddress(public, c.File))
	}
	return findings
}

func certificate(files *config.TLS, now time.Time) Finding {
	const check, fix = "tls", "Renew it, and send serve SIGHUP."
	pair, err := server.Certificate(files)
	if err != nil {
		return failure(check, err)
	}
	end := pair.Leaf.NotAfter
	switch day := end.UTC().Format(time.DateOnly); {
	case now.After(end):
		return Finding{Fail, check, "the certificate expired on " + day, fix}
	case now.Add(renewWithin).After(end):
		return Finding{Warn, check, "the certificate expires on " + day, fix}
	default:
		return ok(check, "the certificate is valid until %s", day)
	}
}

func publicAddress(public *url.URL, file *config.File) Finding {
	const check = "public_url"
	switch {
	case public.Scheme == "http" && !config.IsLoopback(public.Hostname()):
		return Finding{Warn, check, "it is plain http, so tokens cross the network unencrypted", "Set tls, or put an HTTPS proxy in front."}
	case public.Scheme == "https" && file.TLS == nil && len(file.TrustedProxies) == 0:
		return Finding{Warn, check, "a proxy stands in front and is not trusted, so all clients share one sign-in limit", "Add its address to trusted_proxies."}
	}
	return ok(check, "%s", public.Redacted())
}
