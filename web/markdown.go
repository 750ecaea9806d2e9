package web

import (
	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// maxMarkdownBytes is the longest text that is parsed. A longer one is shown with no styles.
const maxMarkdownBytes = 32 << 10

// Markdown shows every character of a text, as an agent is given it. Headings and code only get a style.
func Markdown(source string) templ.Component {
	pieces, done := []templ.Component{templ.Raw(`<div class="markdown">`)}, 0
	for _, part := range styledParts(source) {
		styled := templ.Join(templ.Raw("<"+part.tag+">"), Block(source[part.start:part.stop]), templ.Raw("</"+part.tag+">"))
		pieces, done = append(pieces, Block(source[done:part.start]), styled), part.stop
	}
	return templ.Join(append(pieces, Block(source[done:]), templ.Raw("</div>"))...)
}

type styledPart struct {
	tag         string
	start, stop int
}

// styledParts returns the headings and the code, in order.
func styledParts(source string) (parts []styledPart) {
	if len(source) > maxMarkdownBytes {
		return nil
	}
	add := func(tag string, segments ...text.Segment) {
		for _, s := range segments {
			if len(parts) == 0 || s.Start >= parts[len(parts)-1].stop {
				parts = append(parts, styledPart{tag, s.Start, s.Stop})
			}
		}
	}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader([]byte(source))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch span, isText := node.(*ast.Text); {
		case !entering:
		case node.Kind() == ast.KindHeading:
			add("strong", node.Lines().Sliced(0, node.Lines().Len())...)
		case node.Kind() == ast.KindFencedCodeBlock, node.Kind() == ast.KindCodeBlock:
			add("code", node.Lines().Sliced(0, node.Lines().Len())...)
		case isText && node.Parent().Kind() == ast.KindCodeSpan:
			add("code", span.Segment)
		}
		return ast.WalkContinue, nil
	})
	return parts
}
