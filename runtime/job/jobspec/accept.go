package jobspec

import (
	"errors"
	"fmt"
	"strings"

	"unirvqa.io/unirvqa/runtime/artifact"
)

// Accept checks a result that a Job of the given kind wrote, and cuts its lists
// and texts to the caps. A Job runs in a tenant's namespace, so the manager
// calls this before it believes a word.
func (r *Result) Accept(kind string) error {
	if r.Format != Format {
		return fmt.Errorf("the Job's result has format %d, and this version of UniRVQA reads format %d", r.Format, Format)
	}
	if !one(r.Failure != nil, r.Import != nil, r.Check != nil, r.Build != nil, r.Gate != nil) {
		return errors.New("the Job's result does not hold exactly one outcome")
	}
	switch {
	case r.Failure != nil:
		return r.Failure.accept()
	case r.Import != nil && kind == "import":
		m := r.Import
		clip(MaxTextBytes, &m.Digest, &m.Architecture, &m.Precision, &m.Retriever, &m.Linker, &m.Revision)
		return checkStored(m.Tree, m.Retriever, m.Bytes)
	case r.Check != nil && kind == "check":
		r.Check.accept()
		return nil
	case r.Build != nil && kind == "build":
		return r.Build.accept()
	case r.Gate != nil && kind == "gate":
		return r.Gate.accept()
	}
	return fmt.Errorf("the Job's result is not that of a %s", kind)
}

func (f *Failure) accept() error {
	clip(MaxMessageBytes, &f.Message)
	switch f.Reason {
	case ReasonInvalidSpec, ReasonGPUUnavailable, ReasonArtifactMissing, ReasonQuotaExceeded, ReasonStoreFailed,
		ReasonSourceFailed, ReasonEmptySource, ReasonDoesNotFit, ReasonImportFailed, ReasonBuildFailed, ReasonGateError:
		return nil
	}
	return fmt.Errorf("the Job failed for the unknown reason %.40q: %s", f.Reason, f.Message)
}

func (c *CheckResult) accept() {
	c.Sources = c.Sources[:min(len(c.Sources), MaxSources)]
	for i := range c.Sources {
		clip(MaxTextBytes, &c.Sources[i].Name, &c.Sources[i].Revision)
		clip(MaxMessageBytes/2, &c.Sources[i].Error)
	}
}

func (b *BuildResult) accept() error {
	clip(MaxTextBytes, &b.Generation, &b.Read, &b.Retriever, &b.Provider)
	b.Sources = b.Sources[:min(len(b.Sources), MaxSources)]
	for i := range b.Sources {
		clip(MaxTextBytes, &b.Sources[i].Name, &b.Sources[i].Revision)
	}
	if b.Shards > MaxShards {
		return fmt.Errorf("the Job's result asks for %d shards", b.Shards)
	}
	b.Skipped = b.Skipped[:min(len(b.Skipped), MaxListed)]
	for i := range b.Skipped {
		clip(MaxTextBytes, &b.Skipped[i].Source, &b.Skipped[i].Reason)
	}
	if min(b.Shards, b.Documents, b.Passages, b.Pictures, b.Encoded, b.Removed, b.SkippedCount) < 0 {
		return errors.New("the Job's result has a negative count")
	}
	return checkStored(b.Tree, b.Retriever, b.Bytes)
}

func (g *GateResult) accept() error {
	g.Worse = g.Worse[:min(len(g.Worse), MaxListed)]
	for i := range g.Worse {
		w := &g.Worse[i]
		clip(MaxTextBytes, &w.ID, &w.Question, &w.Was, &w.Now)
	}
	if g.Questions < 1 || g.WorseCount < 0 {
		return errors.New("the gate's result counts no questions")
	}
	for _, s := range []*Scores{&g.Candidate, g.Baseline} {
		if s != nil && (min(s.ExactMatch, s.VQAScore, s.TokenF1) < 0 || max(s.ExactMatch, s.VQAScore, s.TokenF1) > 1) {
			return errors.New("the gate's result has a score outside 0 to 1")
		}
	}
	return nil
}

func checkStored(tree, retriever string, size int64) error {
	if retriever == "" || size < 0 {
		return errors.New("the Job's result lacks a retriever or a size")
	}
	if err := artifact.CheckDigest(tree); err != nil {
		return fmt.Errorf("the Job's result: %w", err)
	}
	return nil
}

// clip drops the middle of a long text, since an error ends with its cause.
func clip(limit int, texts ...*string) {
	const gap = "..."
	for _, s := range texts {
		if len(*s) > limit {
			keep := (limit - len(gap)) / 2
			*s = strings.ToValidUTF8((*s)[:keep]+gap+(*s)[len(*s)-keep:], "")
		}
	}
}
