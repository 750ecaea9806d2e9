package tool

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/text/lazy"
	"github.com/yesonce/yesonce/internal/text/redact"
)

// place is what one variable's value says of a destination. What cannot be told from a secret is compared, and not shown.
type place struct{ compared, shown string }

var (
	// urlParts gives the scheme, user, hosts, path and query. Unlike net/url, it takes the several hosts of a cluster.
	urlParts = lazy.Regexp(`^([A-Za-z][\w+.:-]*)://(?:([^/?#:]*)(?::[^/?#]*)?@)?((?:(?:[\w.%-]+|\[[\w:.%]+\])(?::\d+)?,?)*)(/[^?#]*)?(?:\?([^#]*))?(?:#.*)?$`)
	// connectionSetting is one setting of a string such as "host=db dbname=app" or "Server=db;Database=app".
	connectionSetting = lazy.Regexp(`(?:^|[\s;])(\w+)\s*=\s*('(?:[^'\\]|\\.)*'|[^\s;]*)`)
	leadingLogin      = lazy.Regexp(`^[^\s:@/]*:\S*@`)
)

func (use variableUse) placeIn(value string) place {
	if parts := urlParts().FindStringSubmatch(value); parts != nil {
		return use.placeInURL(parts[1], parts[2], parts[3], parts[4], parts[5])
	}
	if use.credential && !use.namesPlace {
		return place{}
	}
	var settings []string
	for _, setting := range connectionSetting().FindAllStringSubmatch(value, -1) {
		if placeWord().MatchString(setting[1]) {
			settings = append(settings, setting[1]+"="+setting[2])
		}
	}
	if len(settings) > 0 {
		slices.Sort(settings)
		return place{compared: strings.Join(settings, " "), shown: strings.Join(settings, " ")}
	}
	bare := redact.Variable(use.name, leadingLogin().ReplaceAllString(value, ""))
	switch {
	case use.namesPlace && !strings.Contains(value, "://"):
		return place{compared: bare, shown: bare}
	case !use.namesPlace && (use.secret || redact.Distinctive(bare)):
		return place{}
	}
	return place{compared: bare}
}

func (use variableUse) placeInURL(scheme, user, hosts, path, query string) place {
	shown := strings.ToLower(hosts)
	var unshown []string
	if web := strings.HasPrefix(strings.ToLower(scheme), "http"); !web && !strings.Contains(path, "@") {
		shown += strings.TrimSuffix(path, "/")
		// A pooler that serves many databases tells them apart by the end of the user's name, as in postgres.PROJECT.
		if _, tenant, found := strings.Cut(user, "."); found {
			unshown = append(unshown, tenant)
		}
	} else if !use.credential {
		// A web address may carry a token in its path.
		unshown = slices.DeleteFunc(strings.Split(path, "/"), func(segment string) bool { return segment == "" || redact.Distinctive(segment) })
	}
	parameters, _ := url.ParseQuery(query)
	unshown = append(unshown, parameters["options"]...)
	for name := range parameters {
		if !placeWord().MatchString(name) {
			delete(parameters, name)
		}
	}
	if len(parameters) > 0 {
		encoded := parameters.Encode()
		readable, _ := url.QueryUnescape(encoded)
		shown += "?" + cmp.Or(readable, encoded)
	}
	return place{compared: strings.Join(append(unshown, strings.ToLower(scheme), shown), "\n"), shown: shown}
}
