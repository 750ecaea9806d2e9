//go:build browser

package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/sleep"
)

// engine is what a browser must do for a Page.
type engine interface {
	navigate(ctx context.Context, url string) error
	// evaluate returns the JSON of an expression's value, or nothing if that is undefined.
	evaluate(ctx context.Context, expression string) ([]byte, error)
	press(ctx context.Context, key rune) error
	point(ctx context.Context, x, y float64) error
	click(ctx context.Context, x, y float64) error
	// preload runs a function in every page that is loaded from now on, before the page's own script.
	preload(ctx context.Context, function string) error
}

// Page is one open page in either browser. Selectors are CSS, and every method ends the test if it fails.
type Page struct {
	t         testing.TB
	ctx       context.Context
	engine    engine
	noScript  bool
	ownsClock bool
}

// Box is where an element stands in the window, in CSS pixels.
type Box struct{ X, Y, Width, Height float64 }

func (p *Page) page() *Page { return p }

func (p *Page) do(what string, step func(ctx context.Context) error) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, timeout)
	defer cancel()
	if err := step(ctx); err != nil {
		p.t.Fatalf("%s: %v", what, err)
	}
}

// Eval returns the value of a JavaScript expression in a Page or a Tab, once it has one if it is a promise.
func Eval[T any](in interface{ page() *Page }, expression string) (value T) {
	p := in.page()
	p.t.Helper()
	p.do(fmt.Sprintf("evaluate %.200s", expression), func(ctx context.Context) error {
		encoded, err := p.engine.evaluate(ctx, expression)
		if err != nil || len(encoded) == 0 {
			return err
		}
		return json.Unmarshal(encoded, &value)
	})
	return value
}

// Open loads a page.
func (p *Page) Open(url string) {
	p.t.Helper()
	p.do("open "+url, func(ctx context.Context) error { return p.engine.navigate(ctx, url) })
}

// SignIn goes through the sign-in form, and ends on the inbox.
func (p *Page) SignIn(gateURL, token string) {
	p.t.Helper()
	p.Open(gateURL + "/login")
	p.Fill("[name=token]", token)
	p.Press("\r")
	p.Wait(`document.querySelector("#queue") && document.readyState === "complete"`)
}

// Wait returns once a JavaScript expression is true. It outlasts a change of page.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	p.poll("!!(" + expression + ")")
}

func (p *Page) poll(expression string) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, timeout)
	defer cancel()
	for {
		met, err := p.engine.evaluate(ctx, expression)
		if string(met) == "true" {
			return
		}
		if !sleep.For(ctx, 40*time.Millisecond) {
			p.t.Fatalf("never true: %s (%v)\nThe page says:\n%s", expression, err, Eval[string](p, "document.body.innerText"))
		}
	}
}

func quoted(text string) string { return string(exactjson.Quote(text)) }

func element(selector string) string { return "document.querySelector(" + quoted(selector) + ")" }

// WaitText returns once the first element that matches shows text.
func (p *Page) WaitText(selector, text string) {
	p.t.Helper()
	shown := element(selector)
	p.Wait(`document.readyState === "complete" && ` + shown + "?.hidden === false && " + shown + ".innerText.includes(" + quoted(text) + ")")
}

// Text returns what the first element that matches shows.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	p.Wait(element(selector))
	return Eval[string](p, element(selector)+".innerText")
}

// Box returns where an element stands.
func (p *Page) Box(selector string) Box {
	p.t.Helper()
	p.Wait(element(selector) + "?.checkVisibility()")
	return Eval[Box](p, element(selector)+".getBoundingClientRect().toJSON()")
}

// Point moves the pointer.
func (p *Page) Point(x, y float64) {
	p.t.Helper()
	p.do("move the pointer", func(ctx context.Context) error { return p.engine.point(ctx, x, y) })
}

// Hover rests the pointer on an element, and returns where.
func (p *Page) Hover(selector string) (x, y float64) {
	p.t.Helper()
	p.Box(selector)
	Eval[any](p, element(selector)+`.scrollIntoView({block: "nearest"})`)
	box := p.Box(selector)
	x, y = box.X+box.Width/2, box.Y+box.Height/2
	p.Point(x, y)
	return x, y
}

// ClickAt clicks at once, on whatever is there.
func (p *Page) ClickAt(x, y float64) {
	p.t.Helper()
	p.do("click", func(ctx context.Context) error { return p.engine.click(ctx, x, y) })
}

// Click moves the pointer to an element and clicks, once a person could have seen it there.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Hover(selector)
	p.waitUntilSeen(`(sight, control = ` + element(selector) + `, item = control.closest("[data-decision]")?.closest(".row, #action")) =>
		sight.isSteady(control.closest(".pick") ?? control) && !(item && sight.unseen([item]).length)`)
	box := p.Box(selector)
	p.ClickAt(box.X+box.Width/2, box.Y+box.Height/2)
}

// waitUntilSeen asks the page's own module, since a fixed wait would be too short on a busy machine.
func (p *Page) waitUntilSeen(test string) {
	p.t.Helper()
	switch {
	case p.ownsClock:
		p.Pass(time.Second)
	case !p.noScript:
		p.poll(`((script) => !script || import(new URL("sight.js", script.src)).then(` + test + `))(` + element("script[type=module]") + `)`)
	}
}

// Press sends keys at once to whatever has the focus.
func (p *Page) Press(keys string) {
	p.t.Helper()
	for _, key := range keys {
		p.do("press "+string(key), func(ctx context.Context) error { return p.engine.press(ctx, key) })
	}
}

// Key presses a shortcut, once a person could have seen the item that it is for.
func (p *Page) Key(key string) {
	p.t.Helper()
	p.waitUntilSeen(`(sight) => sight.isInSight(` + element(".row.cursor, #action") + `)`)
	p.Press(key)
}

// Fill replaces a field's text, and leaves the focus in it.
func (p *Page) Fill(selector, text string) {
	p.t.Helper()
	p.Box(selector)
	Eval[any](p, element(selector)+".focus(), "+element(selector)+".value = "+quoted(text))
}
