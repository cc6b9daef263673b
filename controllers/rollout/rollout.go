// Package rollout decides which release an Endpoint serves. It is pure: it
// reads and changes statuses, and calls nothing.
package rollout

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// HistoryLength is the number of releases that a status lists.
const HistoryLength = 10

// New makes the release of a bundle and generations that were built for it.
func New(bundle *v1alpha1.Bundle, generations []v1alpha1.Generation, retrieval v1alpha1.Retrieval) (*v1alpha1.Release, error) {
	r := &v1alpha1.Release{Model: bundle.Digest, ModelSize: bundle.Size, Retrieval: retrieval}
	r.Generations = slices.SortedFunc(slices.Values(generations), func(a, b v1alpha1.Generation) int {
		return strings.Compare(a.KnowledgeBase, b.KnowledgeBase)
	})
	document, err := r.Document()
	if err != nil {
		return nil, err
	}
	r.ID = document.Name()
	return r, nil
}

// Past returns the entry of a release in the history, or nil.
func Past(s *v1alpha1.EndpointStatus, id string) *v1alpha1.PastRelease {
	if i := slices.IndexFunc(s.History, func(p v1alpha1.PastRelease) bool { return p.ID == id }); i >= 0 {
		return &s.History[i]
	}
	return nil
}

// Choose decides what is on trial, given the release that the spec asks for.
// Nothing is if that is nil or serves already. A trial runs to its end across a
// change of knowledge alone, or knowledge that changes often would never be
// published.
func Choose(s *v1alpha1.EndpointStatus, want *v1alpha1.Release, pinned bool) {
	switch t := s.Trial; {
	case want == nil || s.Serving != nil && s.Serving.ID == want.ID:
		end(s)
	case t == nil || t.Release.ID != want.ID && (pinned || !onlyKnowledgeDiffers(&t.Release, want)):
		Begin(s, want)
	}
}

func onlyKnowledgeDiffers(a, b *v1alpha1.Release) bool {
	return a.Model == b.Model && equality.Semantic.DeepEqual(a.Retrieval, b.Retrieval) &&
		slices.EqualFunc(a.Generations, b.Generations, func(x, y v1alpha1.Generation) bool { return x.KnowledgeBase == y.KnowledgeBase })
}

// Begin puts a release on trial. A model whose canary was withdrawn stays so.
func Begin(s *v1alpha1.EndpointStatus, r *v1alpha1.Release) {
	trial := &v1alpha1.Trial{Release: *r}
	if old := s.Trial; old != nil && old.Release.Model == r.Model {
		trial.Withdrawn, trial.Terms = old.Withdrawn, old.Terms
	}
	end(s)
	s.Trial = trial
}

// Hold takes the release on trial away from the pods, and keeps its record.
func Hold(s *v1alpha1.EndpointStatus) {
	s.Candidate, s.CanaryPercent = nil, 0
	if s.Trial != nil {
		s.Trial.CanaryStartedAt = nil
	}
}

func end(s *v1alpha1.EndpointStatus) {
	Hold(s)
	s.Trial = nil
}

// Promote makes the release on trial the serving one.
func Promote(s *v1alpha1.EndpointStatus, now metav1.Time) {
	entry := v1alpha1.PastRelease{Release: s.Trial.Release, PromotedAt: now}
	if gate := s.Trial.Gate; gate != nil {
		entry.Score, entry.ScoredOn = &gate.Score, gate.ScoredOn
	} else if past := Past(s, entry.ID); past != nil {
		entry.Score, entry.ScoredOn = past.Score, past.ScoredOn
	}
	if s.Serving != nil && s.Serving.Model != entry.Model {
		s.Previous = s.Serving
	}
	s.Serving = entry.Release.DeepCopy()
	others := slices.DeleteFunc(s.History, func(p v1alpha1.PastRelease) bool { return p.ID == entry.ID })
	s.History = append([]v1alpha1.PastRelease{entry}, others[:min(len(others), HistoryLength-1)]...)
	end(s)
}

// Trees lists all that an Endpoint needs the store to keep.
func Trees(s *v1alpha1.EndpointStatus) []string {
	releases := []*v1alpha1.Release{s.Serving, s.Candidate, s.Previous}
	if s.Trial != nil {
		releases = append(releases, &s.Trial.Release)
	}
	for i := range s.History {
		releases = append(releases, &s.History[i].Release)
	}
	var trees []string
	for _, r := range releases {
		if r != nil {
			trees = append(trees, r.Trees()...)
		}
	}
	return trees
}
