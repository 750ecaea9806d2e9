package config

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/yesonce/yesonce/internal/text/lazy"
)

// An entry of read names tools, unless it is or starts with one of these.
const (
	// ReadAnnotated stands for the tools that the server marks as read-only.
	ReadAnnotated = "annotated"
	ReadResource  = "resource:"
	ReadPrompt    = "prompt:"
)

// TrustsAnnotations reports whether the operator takes the server's word on which tools only read.
func (s MCPServer) TrustsAnnotations() bool { return slices.Contains(s.Read, ReadAnnotated) }

// ToolPatterns returns the entries of read that name tools.
func (s MCPServer) ToolPatterns() []string {
	return slices.DeleteFunc(slices.Clone(s.Read), func(entry string) bool {
		return entry == ReadAnnotated || strings.HasPrefix(entry, ReadResource) || strings.HasPrefix(entry, ReadPrompt)
	})
}

// Patterns returns what follows ReadResource or ReadPrompt in the entries of read.
func (s MCPServer) Patterns(prefix string) (patterns []string) {
	for _, entry := range s.Read {
		if pattern, ok := strings.CutPrefix(entry, prefix); ok {
			patterns = append(patterns, strings.TrimSpace(pattern))
		}
	}
	return patterns
}

// Reads reports whether read names this tool.
func (s MCPServer) Reads(tool string) bool {
	return slices.ContainsFunc(s.ToolPatterns(), func(pattern string) bool { return MatchesName(pattern, tool) })
}

// ReadsPrompt reports whether read names this prompt.
func (s MCPServer) ReadsPrompt(name string) bool {
	return slices.ContainsFunc(s.Patterns(ReadPrompt), func(pattern string) bool { return pattern == "*" || MatchesName(pattern, name) })
}

// MatchesName reports whether a pattern of read fits the name of a tool or a prompt.
func MatchesName(pattern, name string) bool {
	matches, _ := path.Match(pattern, name)
	return matches || pattern == name
}

// ReadsResource reports whether read has this URI, or a start of it that the rest does not lead out of.
func (s MCPServer) ReadsResource(uri string) bool {
	return slices.ContainsFunc(s.Patterns(ReadResource), func(pattern string) bool {
		start, open := strings.CutSuffix(pattern, "*")
		return pattern == uri || pattern == "*" || open && strings.HasPrefix(uri, start) && !leadsOut(start, uri[len(start):])
	})
}

var (
	percentEscape = lazy.Regexp(`%[0-9A-Fa-f]{2}`)
	parentSegment = lazy.Regexp(`(^|[/\\=:]) *\.\.[. ]*($|[/\\?#;&])`)
)

// leadsOut reports whether some server may take start+rest for a place that is not under start.
func leadsOut(start, rest string) bool {
	const maxDecodings = 3
	for decodings := 0; percentEscape().MatchString(rest); decodings++ {
		if decodings == maxDecodings {
			return true
		}
		rest = percentEscape().ReplaceAllStringFunc(rest, func(escape string) string {
			b, _ := strconv.ParseUint(escape[1:], 16, 8)
			return string([]byte{byte(b)})
		})
	}
	// A server that joins a directory and an absolute path gets that path alone.
	absolute := strings.HasSuffix(start, "/") && !strings.HasSuffix(start, "//") && strings.IndexAny(rest, `/\`) == 0
	// Parsers of URLs drop tabs and line ends, so one may hide between two dots.
	return absolute || strings.ContainsFunc(rest, unicode.IsControl) || parentSegment().MatchString(start[strings.LastIndex(start, "/")+1:]+rest)
}

func (s *MCPServer) validateRead(errs *Errors) {
	for _, prefix := range []string{ReadResource, ReadPrompt} {
		if slices.Contains(s.Patterns(prefix), "") {
			errs.Add(s.At("read").Errorf("%q names nothing; write %q for all of them", prefix, prefix+"*"))
		}
	}
	for _, pattern := range s.Patterns(ReadResource) {
		if i := strings.IndexAny(strings.TrimSuffix(pattern, "*"), "*{"); i >= 0 {
			errs.Add(s.At("read").Errorf("%.200q is neither a URI nor the start of one and a *; the nearest is %.200q, which covers every URI that starts so",
				ReadResource+pattern, ReadResource+pattern[:i]+"*"))
		}
	}
	for _, pattern := range s.ToolPatterns() {
		if strings.Contains(pattern, "://") {
			errs.Add(s.At("read").Errorf("%.200q is no tool's name; for a resource, write %.200q", pattern, ReadResource+pattern))
		}
	}
}
