package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

// facts are the members of an event's data that are checked.
type facts struct {
	State      action.State    `json:"state"`
	Revision   int             `json:"revision"`
	Tool       string          `json:"tool"`
	Team       string          `json:"team"`
	Key        string          `json:"key"`
	Digest     string          `json:"digest"`
	ArgsHash   string          `json:"args_hash"`
	Verdict    action.Verdict  `json:"verdict"`
	Approvals  int             `json:"approvals"`
	Happened   action.Happened `json:"happened"`
	OutputHash string          `json:"output_hash"`
	Cause      string          `json:"cause"`
	// ArgsHashes is, by revision, what was left of the arguments when their writeOnly values were removed.
	ArgsHashes map[int]string `json:"args_hashes"`
	Grant      string         `json:"grant"`
	GrantedBy  string         `json:"granted_by"`
	// What a person wrote is logged as a hash. Events of format version 1 hold the text itself.
	Note       string `json:"note"`
	NoteHash   string `json:"note_hash"`
	Reason     string `json:"reason"`
	ReasonHash string `json:"reason_hash"`
}

type accept struct {
	by       string
	revision int
}

// replay is the state of an action, rebuilt from its events.
type replay struct {
	newest    int           // revision
	last      facts         // of the latest event that was no refusal
	revisions map[int]facts // of the event that made each
	accepts   []accept
	texts     []string       // the hashes of notes and reasons
	stripped  map[int]string // as ArgsHashes

	yeses                        map[string]bool // who has accepted the current revision
	approved, dispatched, erased bool
	notApplied                   bool
	outputHash                   string // of the event that ended it, if that says
	// presumedSent says that a restore lost what came after the backup, so it may have run on a yes that is not here.
	presumedSent bool
}

func newReplay() *replay { return &replay{revisions: map[int]facts{}, yeses: map[string]bool{}} }

// check reads an action's events, and compares what is stored with them.
func (s *replay) check(d store.Dossier) error {
	for _, event := range d.Events {
		if event.Type == action.EventRefused || event.Type == action.EventGrantRevoked {
			continue
		}
		if event.Agent != d.Agent {
			return fmt.Errorf("its agent is %s, but evt_%d says %s", d.Agent, event.ID, event.Agent)
		}
		if err := s.follow(event); err != nil {
			return fmt.Errorf("evt_%d (%s): %w", event.ID, event.Type, err)
		}
	}
	if len(s.revisions) == 0 {
		return errors.New("no event says that it was submitted")
	}
	return cmp.Or(s.compareAction(d), s.compareNotes(d), s.compareRevisions(d))
}

func (s *replay) follow(event store.DossierEvent) error {
	var f facts
	if err := json.Unmarshal(event.Data, &f); err != nil {
		return errors.New("its data cannot be read")
	}
	if f.ArgsHash != "" {
		s.revisions[f.Revision], s.newest, s.approved = f, f.Revision, false
		clear(s.yeses)
	}
	if err := s.checkConsent(event, f); err != nil {
		return err
	}
	switch event.Type {
	case action.EventErased:
		s.erased = true
	case action.EventWriteOnlyRemoved:
		s.stripped = f.ArgsHashes
	case action.EventFailed, action.EventRan, action.EventResolved, action.EventSucceeded:
		s.notApplied, s.outputHash = f.Happened == action.No, f.OutputHash
	default:
		s.outputHash = ""
	}
	if hash := cmp.Or(f.NoteHash, f.ReasonHash); hash != "" {
		s.texts = append(s.texts, hash)
	} else if text := cmp.Or(f.Note, f.Reason); text != "" {
		s.texts = append(s.texts, action.Hash([]byte(text)))
	}
	s.last = f
	return nil
}

// checkConsent checks that each approval had its accepts or its policy, and each dispatch an approval of its own.
func (s *replay) checkConsent(event store.DossierEvent, f facts) error {
	revision := s.revisions[f.Revision]
	current := f.Digest != "" && f.Digest == revision.Digest && f.Revision == s.newest
	if !current && (event.Type == action.EventAccepted || event.Type == action.EventTightened) {
		return errors.New("it names another digest than its revision has")
	}
	switch event.Type {
	case action.EventAccepted:
		s.yeses[event.Actor] = true
		s.accepts = append(s.accepts, accept{event.Actor, f.Revision})
	case action.EventTightened:
		revision.Verdict, revision.Approvals = f.Verdict, f.Approvals
		s.revisions[f.Revision], s.approved = revision, s.approved && f.State == action.Approved
	case action.EventApproved:
		met := revision.Verdict == action.Review && len(s.yeses) >= max(1, revision.Approvals)
		if !current || s.last.State != action.Pending || !met && revision.Verdict != action.Allow {
			return errors.New("it had no yes: no policy allowed this revision, and too few people accepted it")
		}
		s.approved = true
	case action.EventStarted:
		if !current || !s.approved || s.last.State != action.Approved {
			return errors.New("it was dispatched without a yes for this revision")
		}
		// A yes is good for one dispatch.
		s.approved, s.dispatched = false, true
		clear(s.yeses)
	case action.EventResent:
		if !current || s.last.State != action.Running {
			return errors.New("it was sent again without a yes for this revision")
		}
	case action.EventSucceeded, action.EventUncertain:
		if event.Type == action.EventUncertain && f.Cause == "restore" && s.last.State.Unsent() {
			s.presumedSent = true
		}
		if !s.dispatched && !s.presumedSent {
			return errors.New("it was never dispatched with a yes")
		}
	}
	return nil
}

func (s *replay) compareAction(d store.Dossier) error {
	var accepts []accept
	for _, decision := range d.Decisions {
		if decision.Decision == action.Accept {
			accepts = append(accepts, accept{decision.By, decision.Revision})
		}
	}
	switch {
	case d.State != s.last.State.Stored():
		return fmt.Errorf("its state is %s, but its events say %s", d.State, s.last.State)
	case d.Revision != s.last.Revision:
		return fmt.Errorf("it is at revision %d, but its events say %d", d.Revision, s.last.Revision)
	case d.State == action.Failed && d.NotApplied != s.notApplied:
		return errors.New("it and its events disagree on whether it happened")
	case d.Erased != s.erased:
		return errors.New("it and its events disagree on whether it was erased")
	case !slices.Equal(accepts, s.accepts):
		return errors.New("its stored accepts are not those in its events")
	case !d.Erased && s.outputHash != "" && d.OutputHash != s.outputHash:
		return errors.New("its stored output is not the one in its events")
	}
	return nil
}

func (s *replay) compareNotes(d store.Dossier) error {
	for _, decision := range d.Decisions {
		if decision.Note != "" && !slices.Contains(s.texts, action.Hash([]byte(decision.Note))) {
			return fmt.Errorf("the stored note of %s is not in its events", decision.By)
		}
	}
	return nil
}

func (s *replay) compareRevisions(d store.Dossier) error {
	if len(d.Revisions) != len(s.revisions) {
		return fmt.Errorf("it has %d revisions, but its events say %d", len(d.Revisions), len(s.revisions))
	}
	for _, stored := range d.Revisions {
		logged, r := s.revisions[stored.Number], stored.Details
		r.Number = stored.Number
		argsHash := logged.ArgsHash
		switch {
		case d.Erased:
			argsHash = action.Hash([]byte("{}"))
		case s.stripped[r.Number] != "":
			argsHash = s.stripped[r.Number]
		case r.MaskedArgsHash == logged.ArgsHash:
			argsHash = r.ArgsHash // the digest vouches for it
		}
		switch {
		case logged.Tool != d.Tool || logged.Key != d.Key:
			return errors.New("its tool or key is not the one in its events")
		case logged.Team != d.Team:
			return errors.New("its team is not the one in its events")
		case stored.StoredHash != argsHash:
			return fmt.Errorf("the stored arguments of revision %d are not those in its events", r.Number)
		case r.Digest != logged.Digest || r.DigestFor(d.Tool) != logged.Digest:
			return fmt.Errorf("the digest of revision %d is not the one in its events", r.Number)
		}
	}
	return nil
}
