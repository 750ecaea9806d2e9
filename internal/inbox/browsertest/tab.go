//go:build browser

package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Tab is one open page. Selectors are CSS, and every method ends the test if it fails.
type Tab struct {
	// Close closes the tab before the test ends.
	Close func()

	t     testing.TB
	ctx   context.Context
	phone bool
}

// Box is where an element stands in the window, in CSS pixels.
type Box struct{ X, Y, Width, Height float64 }

func run[T any](tab *Tab, what string, step chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, step)
	if err != nil {
		tab.t.Fatalf("%s: %v", what, err)
	}
	return value
}

// Do runs any of chromedp's steps.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	run(tab, "browser", chromedp.Steps(steps...))
}

// Eval returns the value of a JavaScript expression, once it has one if it is a promise.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return run(tab, fmt.Sprintf("evaluate %.200s", expression), chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Open loads a page.
func (tab *Tab) Open(url string) {
	tab.t.Helper()
	run(tab, "open "+url, chromedp.Navigate(url))
}

// SignIn goes through the sign-in form, and ends on the inbox.
func (tab *Tab) SignIn(gateURL, token string) {
	tab.t.Helper()
	tab.Open(gateURL + "/login")
	tab.Fill("[name=token]", token)
	tab.Press("\r")
	tab.Wait(`document.querySelector("#queue") && document.readyState === "complete"`)
}

// Wait returns once a JavaScript expression is true. It outlasts a change of page.
func (tab *Tab) Wait(expression string) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	for {
		met, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("!!("+expression+")"))
		if met {
			return
		}
		select {
		case <-time.After(40 * time.Millisecond):
		case <-ctx.Done():
			tab.t.Fatalf("never true: %s (%v)\nThe page says:\n%s", expression, err, Eval[string](tab, "document.body.innerText"))
		}
	}
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func element(selector string) string { return "document.querySelector(" + quoted(selector) + ")" }

// WaitText returns once the first element that matches shows text.
func (tab *Tab) WaitText(selector, text string) {
	tab.t.Helper()
	tab.Wait(`document.readyState === "complete" && ` + element(selector) + "?.innerText.includes(" + quoted(text) + ")")
}

// Text returns what the first element that matches shows.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	tab.Wait(element(selector))
	return Eval[string](tab, element(selector)+".innerText")
}

// Box returns where an element stands.
func (tab *Tab) Box(selector string) Box {
	tab.t.Helper()
	tab.Wait(element(selector) + "?.checkVisibility()")
	return Eval[Box](tab, element(selector)+".getBoundingClientRect().toJSON()")
}

// Hover rests the pointer on an element, and returns where.
func (tab *Tab) Hover(selector string) (x, y float64) {
	tab.t.Helper()
	tab.Box(selector)
	Eval[any](tab, element(selector)+`.scrollIntoView({block: "nearest"})`)
	box := tab.Box(selector)
	x, y = box.X+box.Width/2, box.Y+box.Height/2
	tab.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	return x, y
}

// Click moves the pointer to an element and clicks.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.Do(chromedp.MouseClickXY(tab.Hover(selector)))
}

// Press sends keys to whatever has the focus.
func (tab *Tab) Press(keys string) {
	tab.t.Helper()
	tab.Do(chromedp.KeyEvent(keys))
}

// Fill replaces a field's text, and leaves the focus in it.
func (tab *Tab) Fill(selector, text string) {
	tab.t.Helper()
	tab.Box(selector)
	Eval[any](tab, element(selector)+".focus(), "+element(selector)+".value = "+quoted(text))
}

// Desktop makes the window 1280 by 800, as it is at first.
func (tab *Tab) Desktop() {
	tab.t.Helper()
	tab.phone = false
	tab.Do(chromedp.EmulateViewport(1280, 800))
}

// Phone makes the window a touch screen of 390 by 664: what a phone's browser leaves to the page.
func (tab *Tab) Phone() {
	tab.t.Helper()
	tab.phone = true
	tab.Do(chromedp.EmulateViewport(390, 664, chromedp.EmulateMobile, chromedp.EmulateTouch, chromedp.EmulatePortrait))
}

// Scheme sets the preferred colours: "light" or "dark".
func (tab *Tab) Scheme(scheme string) {
	tab.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		tab.t.Fatal(err)
	}
}

// WithoutScript keeps the pages loaded from now on from running any.
func (tab *Tab) WithoutScript() {
	tab.t.Helper()
	if _, err := chromedp.Call(tab.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		tab.t.Fatal(err)
	}
}
