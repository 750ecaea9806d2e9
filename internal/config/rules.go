package config

import (
	"net/url"
	"slices"
	"strings"
)

// The layouts of a rule library.
const (
	LayoutPlain     = "plain"
	LayoutAristotle = "aristotle"
)

// Rules says where the rule library is. Its zero value is a plain library in the data directory.
type Rules struct {
	Place
	Dir    string `yaml:"dir,env,path"`
	Layout string `yaml:"layout"`
	Remote string `yaml:"remote"` // may hold ${NAME}
}

func (r *Rules) validate(errs *Errors) {
	if r.Layout != "" && r.Layout != LayoutPlain && r.Layout != LayoutAristotle {
		errs.Add(r.At("layout").Errorf("%q is not a layout; write %s or %s", r.Layout, LayoutPlain, LayoutAristotle))
	}
	if strings.HasPrefix(r.Remote, "${") || !strings.Contains(r.Remote, "://") {
		return
	}
	if scheme, _, _ := strings.Cut(r.Remote, "://"); !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, scheme) {
		errs.Add(r.At("remote").Errorf("git does not speak %q; write an https or ssh URL, or a path", scheme))
	}
	if remote, err := url.Parse(r.Remote); err == nil && !strings.Contains(r.Remote, "${") {
		if _, written := remote.User.Password(); written {
			errs.Add(r.At("remote").Errorf("the URL holds a password; put it in a variable, as in https://user:${GIT_TOKEN}@example.com/rules.git"))
		}
	}
}
