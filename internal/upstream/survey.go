package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/yesonce/yesonce/internal/config"
	"github.com/yesonce/yesonce/internal/secret"
	"github.com/yesonce/yesonce/internal/tool"
)

// Survey is what one look at a server found.
type Survey struct {
	Reads, Writes int
	// Resources counts templates too.
	Resources, Prompts Count
	// ClaimedReads are gated, although the server says that they only read.
	ClaimedReads []string
	Notes        []string // what an admin should know about its lists
}

// Count is how many entries a server lists, and how many of them read covers.
type Count struct{ Listed, Readable int }

// Look starts or reaches one of the file's servers, reads its lists and leaves. It calls no tool.
func Look(ctx context.Context, name string, file *config.File, secrets *secret.Store, configured []*tool.Entry) (Survey, error) {
	g := New(ctx, Options{Catalogue: tool.NewCatalogue()})
	s := newServer(g, name, file, secrets)
	n, err := s.open(ctx)
	var tools *rawListing
	if err == nil {
		tools, err = n.list(n.ctx)
	}
	if err != nil && ctx.Err() != nil {
		err = errSilent
	}
	var survey Survey
	if err == nil {
		s.set(n, "")
		survey = s.countEntries(ctx, n)
	}
	if n.close(); err != nil {
		return Survey{}, errors.New(s.describeEnd(ctx, n, err))
	}
	s.adopt(tools)
	e := toolSet{Gateway: g, file: file, secrets: secrets, configured: configured, taken: map[string]bool{}, reads: map[string]*Read{}}
	survey.Notes = firstNotes(append(e.add(s), survey.Notes...))
	survey.Reads, survey.Writes = len(e.reads), len(s.listing.Load().tools)-len(e.reads)
	known := e.profiled(s, s.listing.Load())
	for _, listed := range known.list.tools {
		if listed.claimsRead && !known.reads(listed) {
			survey.ClaimedReads = append(survey.ClaimedReads, s.quote(listed.Tool))
		}
	}
	return survey, nil
}

func (s *server) countEntries(ctx context.Context, n *session) (survey Survey) {
	for _, k := range kinds {
		var entries []entry
		if k.declared(n.capabilities()) {
			listing, cancel := context.WithTimeout(ctx, s.settings.Timeout)
			var err error
			if entries, err = s.listEntries(listing, k); err != nil {
				survey.Notes = append(survey.Notes, incomplete(k, err))
			}
			cancel()
		}
		count, reads := &survey.Resources, s.settings.ReadsResource
		if k == prompts {
			count, reads = &survey.Prompts, s.settings.ReadsPrompt
			for _, pattern := range s.settings.Patterns(config.ReadPrompt) {
				if !slices.ContainsFunc(entries, func(e entry) bool { return config.MatchesName(pattern, e.own) }) {
					survey.Notes = append(survey.Notes, fmt.Sprintf("read names %q, and the server has no such prompt.", config.ReadPrompt+pattern))
				}
			}
		}
		for _, e := range entries {
			if count.Listed++; reads(e.key) || reads(e.own) {
				count.Readable++
			}
		}
	}
	return survey
}
