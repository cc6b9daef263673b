package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// slowCheck is how long a routine check may take before it shows in a condition.
const slowCheck = time.Minute

// polled reports whether only a Job can tell that a source has changed.
func polled(s *v1alpha1.Source) bool {
	_, remote := s.Spec("")
	return remote
}

// checkTerms identifies what a check asks, and as whom.
func checkTerms(kb *v1alpha1.KnowledgeBase) string {
	terms := []any{kb.Spec.Build.ServiceAccountName}
	for i := range kb.Spec.Sources {
		if s := &kb.Spec.Sources[i]; polled(s) {
			terms = append(terms, s.Name, s.Files)
		}
	}
	return workload.Fingerprint(terms...)
}

func failing(s v1alpha1.SourceStatus) bool { return s.Error != "" }

// untilCheck is the time until the next check is due, of a knowledge base that has had one.
func (o *operator) untilCheck(kb *v1alpha1.KnowledgeBase) time.Duration {
	interval := kb.Spec.Interval.Seconds()
	if slices.ContainsFunc(kb.Status.Sources, failing) {
		interval = min(interval, retryFailedSource)
	}
	return o.ticks(interval) - time.Since(kb.Status.Check.Time.Time)
}

// recheckKnowledgeBase looks out for the result of a routine check too, since that
// has no setback to do so.
func (o *operator) recheckKnowledgeBase(kb *v1alpha1.KnowledgeBase) time.Duration {
	if kb.Status.Check == nil || kb.Suspended() {
		return o.ticks(kb.Spec.Interval.Seconds())
	}
	switch left := o.untilCheck(kb); {
	case left > 0:
		return left
	case -left < o.ticks(youngJob):
		return o.ticks(pollResult)
	}
	return o.ticks(pollStore)
}

// see brings the status's view of the sources up to date. It is false if there is
// nothing to build from. If true, the error says only what holds up a check.
func (p *indexing) see(ctx context.Context) (bool, error) {
	status := &p.kb.Status
	if err := p.locateSources(ctx); err != nil {
		return false, err
	}
	last := status.Check
	checking := p.check(ctx)
	if checking != nil && (asSetback(checking) == nil || status.Check == nil) {
		return false, checking
	}
	if i := slices.IndexFunc(status.Sources, failing); i >= 0 {
		s := status.Sources[i]
		return false, cmp.Or[error](checking, stalled(jobspec.ReasonSourceFailed, "source %s cannot be read, so nothing is built or deleted: %s", s.Name, s.Error))
	}

	revisions := map[string]string{}
	for _, s := range status.Sources {
		revisions[s.Name] = s.Revision
	}
	seen := jobspec.Identify(p.sources, revisions)
	inputs := func() string {
		return workload.Fingerprint(p.sources, revisions, cmp.Or(status.Check, &v1alpha1.Check{}).Round)
	}
	// A build reads the revisions of its own moment. If a source then went back to
	// what was seen before, or cannot tell, equal inputs would hide the change.
	if status.Check != last && status.Check != nil {
		if now := inputs(); seen == "" || slices.ContainsFunc(status.Indexes, func(x v1alpha1.Index) bool { return x.Inputs == now && x.Read != seen }) {
			status.Check.Round++
		}
	}
	status.Inputs = inputs()
	// If it has stayed, the index is up to date already.
	for i := range status.Indexes {
		if x := &status.Indexes[i]; seen != "" && x.Read == seen {
			x.Inputs = status.Inputs
		}
	}
	return true, checking
}

// check has a Job ask the polled sources for their revisions, when that is due.
// A routine check that goes well is no setback, and its Job does not stay.
func (p *indexing) check(ctx context.Context) error {
	status := &p.kb.Status
	var sources []jobspec.Source
	for i, s := range p.sources {
		if polled(&p.kb.Spec.Sources[i]) {
			sources = append(sources, jobspec.Source{Name: s.Name, From: s.From, SecretDir: s.SecretDir})
		}
	}
	last, next := status.Check, v1alpha1.Check{Terms: checkTerms(p.kb), Request: status.LastHandledReconcileAt}
	routine := last != nil && last.Request == next.Request
	if len(sources) == 0 || routine && p.untilCheck(p.kb) > 0 {
		return p.pruneJobs(ctx, p.kb, "check", func(*batchv1.Job) bool { return false })
	}

	inputs, slow := workload.Fingerprint(last, next), false
	t := task{
		owner: p.kb, store: p.store, job: p.Settings.CheckJob(p.kb, sources),
		reason: v1alpha1.ReasonChecking, doing: "checking the sources",
		inputs: inputs, terms: []any{inputs, p.kb.Spec.Build}, eager: true,
		observe: func(_ context.Context, job *batchv1.Job) error {
			slow = job.Annotations[inputsAnnotation] == inputs && time.Since(job.CreationTimestamp.Time) > slowCheck
			return nil
		},
	}
	result, _, err := p.run(ctx, t)
	if s := asSetback(err); s != nil && !s.stalled && routine && !slow {
		return nil
	} else if err != nil {
		return err
	}
	answers := result.Check.Sources
	if !slices.EqualFunc(sources, answers, func(s jobspec.Source, c jobspec.Checked) bool { return s.Name == c.Name }) {
		return stalled(v1alpha1.ReasonJobFailed, "Job %s checked other sources; delete the Job to try again", t.job.Name)
	}
	for _, answer := range answers {
		s := entry(status.Sources, answer.Name)
		s.Revision, s.Error = answer.Revision, answer.Error
	}
	if next.Time = metav1.NowMicro(); last != nil {
		next.Round = last.Round
	}
	status.Check = &next
	return nil
}
