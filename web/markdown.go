package web

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	maxMarkdownBytes = 32 << 10
	// maxMarkdownDepth keeps nested quotes and lists from pushing words out of sight.
	maxMarkdownDepth = 14
)

// candidMarkdown knows only the syntax that hides no word. Links, images, HTML, comments, entities and link
// definitions stay as they were typed, since that is what an agent will read.
var candidMarkdown = parser.NewParser(
	parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(parser.NewEmphasisParser(), 500),
	),
)

// Markdown shows text from outside as Markdown, and leaves nothing of it unseen.
func Markdown(source string) templ.Component {
	if len(source) > maxMarkdownBytes {
		return Code(source)
	}
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		m := markdownWriter{ctx: ctx, source: []byte(source)}
		if !m.write(candidMarkdown.Parse(text.NewReader(m.source)), 0) {
			return Code(source).Render(ctx, w)
		}
		_, err := io.WriteString(w, `<div class="markdown">`+m.html.String()+`</div>`)
		return err
	})
}

type markdownWriter struct {
	ctx    context.Context
	source []byte
	html   strings.Builder
}

// write reports false if the text is nested too deeply.
func (m *markdownWriter) write(node ast.Node, depth int) bool {
	if depth > maxMarkdownDepth {
		return false
	}
	tag, attributes := elementFor(node)
	if tag != "" {
		m.html.WriteString("<" + tag + attributes + ">")
	}
	m.writeOwnText(node)
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if !m.write(child, depth+1) {
			return false
		}
	}
	if tag != "" && tag != "hr" {
		m.html.WriteString("</" + tag + ">")
	}
	return true
}

func (m *markdownWriter) writeOwnText(node ast.Node) {
	switch node := node.(type) {
	case *ast.Text:
		_ = Block(string(node.Value(m.source))).Render(m.ctx, &m.html)
		if node.SoftLineBreak() || node.HardLineBreak() {
			m.html.WriteString("<br>")
		}
	case *ast.FencedCodeBlock:
		if node.Info != nil {
			m.html.WriteString(`<span class="info">`)
			_ = Block(string(node.Info.Value(m.source))).Render(m.ctx, &m.html)
			m.html.WriteString(`</span>`)
		}
		_ = Block(string(node.Lines().Value(m.source))).Render(m.ctx, &m.html)
	case *ast.CodeBlock:
		_ = Block(string(node.Lines().Value(m.source))).Render(m.ctx, &m.html)
	}
}

func elementFor(node ast.Node) (tag, attributes string) {
	switch node := node.(type) {
	case *ast.Heading:
		return "h3", ""
	case *ast.Paragraph:
		return "p", ""
	case *ast.Blockquote:
		return "blockquote", ""
	case *ast.ThematicBreak:
		return "hr", ""
	case *ast.List:
		if node.IsOrdered() {
			return "ol", fmt.Sprintf(` start="%d"`, node.Start)
		}
		return "ul", ""
	case *ast.ListItem:
		return "li", ""
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return "pre", ""
	case *ast.CodeSpan:
		return "code", ""
	case *ast.Emphasis:
		if node.Level > 1 {
			return "strong", ""
		}
		return "em", ""
	default:
		return "", ""
	}
}
