package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// Policy is one written rule on who decides.
type Policy struct {
	Place
	Name    string     `yaml:"name,required,env"`
	When    Expression `yaml:"when"`
	Then    string     `yaml:"then,required,env"`
	Message string     `yaml:"message,env"`

	Limit   Rate `yaml:"limit"`
	Repeats bool `yaml:"repeats"`

	Approvals int      `yaml:"approvals,positive" default:"1"`
	By        []string `yaml:"by,env"`
	NotOwner  bool     `yaml:"not_owner"`

	Delay time.Duration `yaml:"delay,positive"`
}

// policyKeys lists the keys that mean something for each value of then.
var policyKeys = map[string][]string{
	"allow":  {"limit", "repeats", "delay"},
	"review": {"approvals", "by", "not_owner", "delay", "message"},
	"deny":   {"message"},
}

var policyName = lazy.Regexp(`^[\pL\pN][\pL\pN _.:/-]{0,99}$`)

func (p *Policy) validate(errs *Errors) {
	if !policyName().MatchString(p.Name) {
		errs.Add(p.At("name").Errorf("%q cannot name a policy; use up to 100 letters, digits, spaces and _ . : / -", p.Name))
	}
	meaningful, known := policyKeys[p.Then]
	if !known {
		errs.Add(p.At("then").Errorf("%q is not a verdict; write allow, review or deny", p.Then))
		return
	}
	for _, key := range p.Keys() {
		if key != "name" && key != "when" && key != "then" && !slices.Contains(meaningful, key) {
			errs.Add(p.At(key).Errorf("it would do nothing with then: %s, which takes %s", p.Then, strings.Join(meaningful, ", ")))
		}
	}
	if p.When == "" && p.Then == "allow" {
		errs.Add(p.Errorf("an allow needs when; to allow everything, write when: 'true'"))
	}
	if p.Has("by") && (len(p.By) == 0 || slices.Contains(p.By, "")) {
		errs.Add(p.At("by").Errorf("name at least one group, or leave the key out to mean any reviewer"))
	}
	if p.Has("limit") && p.Limit.Count == 0 {
		errs.Add(p.At("limit").Errorf("it is empty; write a count and a window, such as 20/1h"))
	}
}

// Rate is a count within a sliding window, written as 20/1h.
type Rate struct {
	Count  int
	Window time.Duration
}

// UnmarshalText reads 20/1h, and 20/h too.
func (r *Rate) UnmarshalText(text []byte) error {
	count, window, _ := strings.Cut(strings.ReplaceAll(string(text), " ", ""), "/")
	if len(window) == 1 {
		window = "1" + window
	}
	r.Count, _ = strconv.Atoi(count)
	r.Window, _ = ParseDuration(window)
	if r.Count < 1 || r.Window <= 0 {
		return fmt.Errorf("%q is not a limit; write a count and a window, such as 20/1h", text)
	}
	return nil
}
