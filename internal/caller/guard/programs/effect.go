package programs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/yesonce/yesonce/internal/text/redact"
)

// maxNamed is how many things a sentence names before it counts the rest.
const maxNamed = 5

// ask completes a sentence with the entry's place, and records it with a target made of the place and the things.
func (j *judgement) ask(m match, sentence string, things ...string) {
	place, where := j.fill(j.place, m, true)
	effect := strings.TrimSpace(sentence + " " + place)
	if !strings.Contains(effect, j.Remote) {
		effect += ", run on " + j.Remote
		where = slices.Insert(where, 0, j.Remote)
	}
	if len(where) == 0 {
		where = []string{strings.Trim(j.name, "()")}
	}
	j.finding.Ask, j.finding.Reason = true, j.reason
	j.finding.Effect = redact.Credentials(effect)
	j.finding.Target = redact.Credentials(strings.Join(append(where, things...), "/"))
}

// fill writes out a template, and lists the values that it took from the command. In a place, an address becomes its host.
func (j *judgement) fill(template string, m match, isPlace bool) (text string, values []string) {
	fillPart := func(part string, optional bool) (filled string) {
		complete := true
		for part != "" {
			plain, rest, found := strings.Cut(part, "{")
			if filled += plain; !found {
				break
			}
			var sources string
			sources, part, _ = strings.Cut(rest, "}")
			value, named := j.firstValue(sources, m, isPlace)
			if value == "" || optional && slices.Contains(values, value) {
				complete = false
			} else if filled += value; named {
				values = append(values, value)
			}
		}
		if optional && !complete {
			return ""
		}
		return filled
	}
	for template != "" {
		plain, rest, _ := strings.Cut(template, "[")
		var optional string
		optional, template, _ = strings.Cut(rest, "]")
		text += fillPart(plain, false) + fillPart(optional, true)
	}
	return strings.Join(strings.Fields(text), " "), values
}

// firstValue gives the first of the sources that has a value, and whether that names a thing or is only wording.
func (j *judgement) firstValue(sources string, m match, isPlace bool) (value string, named bool) {
	for source := range strings.SplitSeq(sources, "|") {
		switch {
		case source[0] == '\'':
			return strings.Trim(source, "'"), false
		case source == "program":
			return j.name, false
		case source == "Verb":
			return verbPhrase(m.words[len(m.words)-1]), false
		}
		var shown []string
		for _, raw := range j.lookUp(source, m) {
			if isPlace {
				raw = hostOf(j.resolve(raw))
			}
			if raw = withoutSecrets(raw); raw != "" {
				shown = append(shown, raw)
			}
		}
		if len(shown) > 0 {
			return list(shown), true
		}
	}
	return "", false
}

func (j *judgement) lookUp(source string, m match) []string {
	switch source {
	case "unknown":
		for _, o := range m.rest {
			if o.Unknown {
				return []string{o.Text}
			}
		}
		return nil
	case "any":
		return []string{strings.Join(m.wild, " ")}
	case "word":
		return m.words[len(m.words)-1:]
	case "here":
		return []string{cmp.Or(j.Remote, "this machine")}
	case "dir":
		if j.Remote != "" || j.Dir == "" {
			return nil
		}
		return []string{filepath.Base(j.Dir)}
	case "url":
		return j.address()
	case "kube":
		return []string{j.kubeContext()}
	case "package":
		return []string{j.packageName()}
	case "id":
		for _, f := range j.flags {
			if inSet("@names", f.name) && f.value.Text != "" {
				return []string{f.value.Text}
			}
		}
		return nil
	}
	switch source[0] {
	case '$':
		return []string{j.variable(source[1:])}
	case '%':
		return []string{j.setting(source[1:])}
	}
	m.rest = slices.DeleteFunc(slices.Clone(m.rest), j.mayBeSecret)
	return texts(j.source(m, source))
}

// source gives the arguments that a flag, a number, "last" or "rest" stands for. Choices are split by "|".
func (a arguments) source(m match, sources string) []Arg {
	rest := make([]Arg, len(m.rest))
	for i, o := range m.rest {
		rest[i] = o.Arg
	}
	var found []Arg
	for source := range strings.SplitSeq(sources, "|") {
		switch n, _ := strconv.Atoi(source); {
		case source[0] == '-':
			found = append(found, a.values(source)...)
		case source == "rest":
			found = append(found, rest...)
		case source == "last" && len(rest) > 0:
			found = append(found, rest[len(rest)-1])
		case n > 0 && n <= len(rest):
			found = append(found, rest[n-1])
		}
	}
	return found
}

func list(names []string) string {
	if len(names) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
	}
	return strings.Join(names, ", ")
}

// verbPhrase turns delete-db-instance into "Deletes db instance".
func verbPhrase(word string) string {
	parts := wordParts(word)
	verb := cmp.Or(destructiveVerb(word), parts[0])
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == verb })
	switch {
	case verb == "rm" || verb == "del":
		verb = "delete"
	case verb == "teardown":
		verb = "destroy"
	case strings.HasSuffix(verb, "sh"):
		verb += "e"
	}
	return strings.ToUpper(verb[:1]) + verb[1:] + "s " + strings.Join(parts, " ")
}
