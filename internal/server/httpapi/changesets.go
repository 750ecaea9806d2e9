package httpapi

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/yesonce/yesonce/api"
	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/gate"
)

const changesetsPath = "/v1/changesets"

func (a *API) mountChangesets() {
	a.mountSubmit(changesetsPath, a.submitChangeset)
	a.route(http.MethodGet, changesetsPath+"/:id", a.get, "wait")
	post(a, changesetsPath+"/:id/accept", action.OpAccept, a.accept)
	post(a, changesetsPath+"/:id/reject", action.OpReject, a.reject)
	post(a, changesetsPath+"/:id/cancel", action.OpCancel, a.cancel)
	post(a, changesetsPath+"/:id/erase", action.OpErase, a.erase)
}

// checkKindOfID keeps each kind of id to its own routes, since the two share handlers and answer in different forms.
func (r *request) checkKindOfID() error {
	switch path := r.http.URL.Path; {
	case action.IsChangesetID(r.id) && strings.HasPrefix(path, "/v1/actions/"):
		return action.Errorf(action.CodeNotFound, "%s is the id of a changeset.", r.id).Then("Use " + changesetsPath + "/" + r.id + ", or the id of one of its steps.")
	case !action.IsChangesetID(r.id) && strings.HasPrefix(path, changesetsPath+"/"):
		return action.Errorf(action.CodeNotFound, "There is no changeset %s.", quote(r.id)).Then("A changeset's id starts with chg_. Each step has it in its field changeset.")
	}
	return nil
}

// changesetBody keeps its steps as they came, so that a fault in one can be named by its place.
type changesetBody struct {
	Key    string    `json:"key"`
	Title  string    `json:"title"`
	Reason string    `json:"reason"`
	Again  bool      `json:"again"`
	Steps  stepItems `json:"steps"`
}

type stepItems [][]byte

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (items *stepItems) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == 'n' { // null counts as absent
		return decoder.SkipValue()
	}
	noArray := invalid("The field steps must be an array of %d to %d objects, each with tool and args.", action.MinSteps, action.MaxSteps)
	return readItems(decoder, (*[][]byte)(items), action.MaxSteps, noArray, gate.ErrTooManySteps)
}

func (a *API) submitChangeset(r *request) (line *action.Action, replayed bool, err error) {
	body, err := decode[changesetBody](r, strictly)
	if err != nil {
		return nil, false, err
	}
	s := gate.ChangesetSubmission{Title: body.Title, Reason: body.Reason, Again: body.Again}
	if s.Key, err = r.key(body.Key); err != nil {
		return nil, false, err
	}
	for i, item := range body.Steps {
		var step api.Step
		if item[0] != '{' {
			return nil, false, action.InStep(i+1, invalid("It must be an object with tool and args."))
		}
		if err := decodeObject(item, &step, strictly); err != nil {
			return nil, false, action.InStep(i+1, err)
		}
		s.Steps = append(s.Steps, gate.Step{Tool: step.Tool, Args: step.Args})
	}
	c, replayed, err := a.Gate.SubmitChangeset(r, r.who, s)
	if err != nil {
		return nil, false, err
	}
	return c.Line(), replayed, nil
}
