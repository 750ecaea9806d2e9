package tool

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/text/redact"
	"github.com/yesonce/yesonce/internal/tool/schema"
)

// Secrets and writeOnly values are hidden from everyone, so they are masked before an answer is stored.
// Literal credentials are hidden only from people: the agent gets its own back.

// masker hides the secrets read so far, and one call's writeOnly values. Make it after the call that it is for.
func (t *Tool) masker(call executor.Call) *redact.Masker {
	var secrets []string
	passwords := t.hidden(call).Values(call.Args)
	if t.secrets != nil {
		passwords = append(passwords, t.secrets.ShortCredentials()...)
		for _, values := range t.secrets.Known() {
			secrets = append(secrets, values...)
		}
	}
	return redact.New(secrets...).With(passwords...)
}

// hidden finds what is writeOnly now, or was when the action was last described.
func (t *Tool) hidden(call executor.Call) schema.Hidden {
	hidden := append(t.schema.WriteOnly(call.Args), call.WriteOnly...)
	slices.Sort(hidden)
	return slices.Compact(hidden)
}

// shownArgs masks credentials on top of masked, which is nil if args have no writeOnly value. It is nil if nothing is hidden.
func shownArgs(masked, args []byte) []byte {
	shown, _ := redact.CredentialsInJSON(maskedOr(masked, args))
	return maskedOr(shown, masked)
}

// maskedOr returns unchanged if masking found nothing to hide in it.
func maskedOr(masked, unchanged []byte) []byte {
	if masked == nil {
		return unchanged
	}
	return masked
}

// credentialsOf returns the literal credentials of a call, to be masked where an answer repeats them.
// One that the arguments also show in the clear is left out: it may be the name of what the call changes.
func credentialsOf(call executor.Call) []string {
	shown, values := redact.CredentialsInJSON(call.Args)
	if shown == nil {
		return nil
	}
	slices.Sort(values)
	values = slices.Compact(values)
	return slices.DeleteFunc(values, redact.Searcher(shown, len(values)))
}

// ValuesToMask returns a call's writeOnly values and credentials, for text that only people read.
func (t *Tool) ValuesToMask(call executor.Call) []string {
	return append(t.hidden(call).Values(call.Args), credentialsOf(call)...)
}

// HidesValues reports whether any argument is writeOnly.
func (t *Tool) HidesValues() bool { return t.schema.Hides(nil) }

// WithoutWriteOnly returns arguments, which may be only some of a call's, with their writeOnly values masked.
func (t *Tool) WithoutWriteOnly(args []byte) []byte { return maskedOr(t.schema.Masked(args), args) }

// Scrub masks secrets, and the writeOnly values of these arguments, in text that a caller sent.
func (t *Tool) Scrub(args, text []byte) []byte { return t.ScrubOutput(executor.Call{Args: args}, text) }

// ScrubOutput masks secrets and writeOnly values in what a caller reports.
func (t *Tool) ScrubOutput(call executor.Call, output []byte) []byte {
	if len(output) == 0 {
		return output
	}
	return t.masker(call).Bytes(output)
}

// MaskOutput returns a stored output as people see it.
func MaskOutput(call executor.Call, output string) string {
	if output == "" {
		return ""
	}
	return redact.New().With(credentialsOf(call)...).String(redact.Credentials(output))
}

// MaskWords returns an agent's reason or summary as it is stored and shown.
func (t *Tool) MaskWords(call executor.Call, words string) string {
	if words == "" {
		return ""
	}
	return redact.New().With(t.ValuesToMask(call)...).String(redact.Credentials(words))
}

// MaskMetadata returns an agent's metadata as people see it, or "" if it hides nothing.
func (t *Tool) MaskMetadata(call executor.Call, metadata []byte) string {
	if len(metadata) <= len("{}") {
		return ""
	}
	masked := maskedOr(shownArgs(nil, metadata), metadata)
	switch masked = redact.New().With(t.ValuesToMask(call)...).Bytes(masked); {
	case bytes.Equal(masked, metadata):
		return ""
	case !json.Valid(masked): // a mask stands in the place of a number
		return "{}"
	}
	return string(masked)
}

// MaskPreview returns a preview's text as it is stored and shown. A call's credentials are looked for in it only if they
// are random, or an agent could hide the name of a table by making it its password.
func (t *Tool) MaskPreview(call executor.Call, text string) string {
	return boundPreview(t.textMasker(call)(text))
}

// textMasker masks as MaskPreview does, and cuts nothing.
func (t *Tool) textMasker(call executor.Call) func(string) string {
	random := slices.DeleteFunc(credentialsOf(call), func(value string) bool { return !redact.Distinctive(value) })
	values := t.masker(call).With(random...)
	return func(text string) string { return redact.Credentials(values.String(text)) }
}

// CheckKey refuses a key that holds a hidden value. A key is in events, receipts and exports, where nothing can be masked.
func (t *Tool) CheckKey(call executor.Call) error {
	if call.Key == call.ActionID {
		return nil
	}
	inKey := func(values []string, minBytes int) bool {
		return slices.ContainsFunc(values, func(value string) bool { return len(value) >= minBytes && strings.Contains(call.Key, value) })
	}
	var what string
	switch {
	case inKey(t.hidden(call).Values(call.Args), redact.MinPasswordBytes):
		what = "a writeOnly value"
	case redact.InIdentifier(call.Key), inKey(credentialsOf(call), redact.MinBytes):
		what = "a credential"
	default:
		return nil
	}
	return action.Errorf(action.CodeInvalidRequest, "The key holds %s, and a key is shown and kept in the clear.", what).
		Then("Nothing was submitted. Build the key from values that are not secret, such as an order's id, and send it again.")
}

// Edit returns the call with a reviewer's arguments, in which each mask that was left in place has its value again.
// shown is what the reviewer saw, or nil if nothing was masked. The error is an *action.Error.
func (t *Tool) Edit(call executor.Call, shown, edited []byte) (executor.Call, error) {
	if shown == nil {
		call.Args = edited
		return call, nil
	}
	next := call
	next.Args = schema.Unmask(call.Args, shown, edited)
	next.WriteOnly = schema.Hidden(call.WriteOnly).After(call.Args, edited, next.Args)
	mask := []byte(schema.Mask)
	if bytes.Count(next.Args, mask) > bytes.Count(call.Args, mask) || t.reveals(next, edited, credentialsOf(call)) {
		return call, action.Errorf(action.CodeInvalidArgs, "A %s was added or moved, and only stands for a hidden value where that value was.", mask).
			Then("Leave each mask after the name that it followed, or give the value itself.")
	}
	return next, nil
}

// reveals reports whether an edit has put a credential that its author could not see where it would be shown.
func (t *Tool) reveals(call executor.Call, edited []byte, credentials []string) bool {
	shown := maskedOr(shownArgs(t.hidden(call).Masked(call.Args), call.Args), call.Args)
	unmasked := func(args []byte) string {
		canonical, _ := exactjson.Canonical(args)
		return strings.ReplaceAll(string(canonical), schema.Mask, "")
	}
	after, typed := unmasked(shown), unmasked(edited)
	isShown := redact.Searcher([]byte(after), len(credentials))
	return slices.ContainsFunc(credentials, func(value string) bool {
		return isShown(value) && strings.Count(after, value) > strings.Count(typed, value)
	})
}
