package httpapi

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
	"github.com/yesonce/yesonce/internal/memory"
	"github.com/yesonce/yesonce/internal/server/wire"
)

func (a *API) mountSubmits() {
	a.mountSubmit("/v1/actions", a.submit)
	a.route(http.MethodPost, "/v1/batch", a.permitted(action.OpSubmit, a.batch))
	a.route(http.MethodPost, "/v1/actions/:id/submit", a.permitted(action.OpSubmit, a.submitDraft), "wait")
}

func (a *API) submitOne(r *request, s *api.Submission) (*action.Action, bool, error) {
	return a.Gate.Submit(r, r.who, gate.Submission{
		Tool: s.Tool, Args: s.Args, Key: s.Key, Reason: s.Reason, Metadata: s.Metadata, Draft: s.Draft, Join: s.Join,
		Again: s.Again, After: s.After, Run: s.Run, Summary: s.Summary, Session: s.Session,
		CallersLook: gate.CallersLook{Preview: s.Preview, Effect: s.Effect, Target: s.Target},
	})
}

func submitStatus(replayed bool) int {
	if replayed {
		return http.StatusOK
	}
	return http.StatusCreated
}

// mountSubmit adds a route that makes an action or a changeset. submit has returned before the wait, so nothing then refers to the body.
func (a *API) mountSubmit(path string, submit func(*request) (*action.Action, bool, error)) {
	a.route(http.MethodPost, path, a.permitted(action.OpSubmit, func(r *request) error {
		submitted, replayed, err := submit(r)
		if err == nil {
			submitted, err = a.await(r, submitted)
		}
		if err != nil {
			return err
		}
		if replayed {
			r.markReplayed()
		} else {
			r.response.Header().Set("Location", path+"/"+submitted.ID)
		}
		return r.answer(submitStatus(replayed), r.show(submitted))
	}), "wait")
}

func (a *API) submit(r *request) (*action.Action, bool, error) {
	s, err := decode[api.Submission](r, strictly)
	if err != nil {
		return nil, false, err
	}
	if s.Key, err = r.key(s.Key); err != nil {
		return nil, false, err
	}
	return a.submitOne(r, &s)
}

// key returns the request's key, which its header or its body may hold.
func (r *request) key(inBody string) (string, error) {
	key, err := headerKey(r.http.Header)
	if err == nil && key != "" && inBody != "" && key != inBody {
		err = invalid("The Idempotency-Key header is %s, but the body's key is %s; send one key.", quote(key), quote(inBody))
	}
	return cmp.Or(inBody, key), err
}

// await holds the answer to a submit until its agent has something to do. Nobody decides on a draft, so it does not wait.
func (a *API) await(r *request, submitted *action.Action) (*action.Action, error) {
	if r.wait == 0 || submitted.State == action.Draft || submitted.NeedsAgent() {
		return submitted, nil
	}
	memory.ReleaseTo(r, 0)
	return a.Gate.Wait(r, r.who, submitted.ID, r.wait)
}

// unescapeKey undoes the two escapes of an RFC 8941 string.
var unescapeKey = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func headerKey(header http.Header) (string, error) {
	values := header["Idempotency-Key"]
	switch {
	case len(values) == 0:
		return "", nil
	case len(values) > 1:
		return "", invalid("The Idempotency-Key header is given %d times; send one key.", len(values))
	case !utf8.ValidString(values[0]):
		return "", invalid("The Idempotency-Key header is not valid UTF-8; send such a key in the body.")
	}
	key := values[0]
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		key = unescapeKey.Replace(key[1 : len(key)-1])
	}
	return key, nil
}

func (a *API) submitDraft(r *request) error {
	if _, err := decode[struct{}](r, strictly); err != nil {
		return err
	}
	submitted, err := a.Gate.SubmitDraft(r, r.who, r.id)
	if err != nil {
		return err
	}
	return r.answerAction(a.await(r, submitted))
}

// batch submits its items in order, so that of two twins in it the later is the repeat.
func (a *API) batch(r *request) error {
	body, err := decode[batchBody](r, leniently)
	if err != nil {
		return err
	}
	if body.Actions == nil {
		return errNoBatch
	}
	results := make([]api.BatchResult, len(body.Actions))
	for i, item := range body.Actions {
		if results[i], err = a.submitItem(r, item); err != nil {
			problem := r.Problem(err)
			results[i] = api.BatchResult{Status: problem.Status, Error: &problem}
		}
	}
	return r.answer(http.StatusOK, api.BatchResults{Results: results})
}

func (a *API) submitItem(r *request, item []byte) (api.BatchResult, error) {
	var s api.Submission
	if err := decodeObject(item, &s, strictly); err != nil {
		return api.BatchResult{}, err
	}
	submitted, replayed, err := a.submitOne(r, &s)
	if err != nil {
		return api.BatchResult{}, err
	}
	return api.BatchResult{Status: submitStatus(replayed), Action: new(wire.ActionFor(r.who, submitted, a.PublicURL()))}, nil
}

// leniently splits a batch: a duplicate key or a bad byte in one item is that item's error alone.
var leniently = json.JoinOptions(strictly, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var (
	errNoBatch   = invalid("The field actions must be an array of up to %d submits.", action.MaxBatch)
	errLongBatch = action.Errorf(action.CodeTooLarge, "The field actions holds more than %d items.", action.MaxBatch).
			Then("Nothing was submitted. Split the batch.")
)

type batchBody struct {
	Actions batchItems `json:"actions"`
}

type batchItems [][]byte

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (items *batchItems) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return readItems(decoder, (*[][]byte)(items), action.MaxBatch, errNoBatch, errLongBatch)
}

// readItems splits an array. It stops at the limit, before millions of tiny items have taken memory.
func readItems(decoder *jsontext.Decoder, items *[][]byte, limit int, noArray, tooMany error) error {
	if *items != nil {
		return duplicateKey(decoder.StackPointer())
	}
	start, err := decoder.ReadToken()
	if err == nil && start.Kind() != '[' {
		return noArray
	}
	for *items = [][]byte{}; err == nil && decoder.PeekKind() != ']'; {
		if len(*items) == limit {
			return tooMany
		}
		var item jsontext.Value
		item, err = decoder.ReadValue()
		*items = append(*items, bytes.Clone(item))
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}
