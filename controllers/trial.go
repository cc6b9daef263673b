package controllers

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/rollout"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// try runs the checks on the release on trial, and returns nil once it may be
// promoted. A pinned release has served before, and only has to open.
func (p *serving) try(ctx context.Context) error {
	status := &p.ep.Status
	r := &status.Trial.Release
	if ok, err := stored(ctx, p.store, r.Trees()...); err != nil {
		return err
	} else if !ok {
		rollout.Hold(status)
		return waiting(v1alpha1.ReasonArtifactLost, "the store has lost part of release %s; waiting for it to be rebuilt", r.ID).after(pollTrouble)
	}

	pinned := p.ep.Spec.Release != ""
	if p.ep.Spec.Gate != nil && !pinned {
		if err := p.gate(ctx); err != nil {
			if asSetback(err) != nil {
				rollout.Hold(status)
			}
			return err
		}
	}
	if p.nothingToProtect() {
		return nil
	}
	if p.ep.Spec.Canary != nil && !pinned && r.Model != status.Serving.Model {
		return p.canary(ctx)
	}
	status.CanaryPercent = 0
	return p.open(ctx)
}

// nothingToProtect reports whether waiting for the release to open would keep
// no request from failing. A new model is tried even on an idle Endpoint, but
// not beside pods that are broken: they may hold the only GPU.
func (p *serving) nothingToProtect() bool {
	status := &p.ep.Status
	if status.Serving == nil {
		return true
	}
	ready := condition(p.ep, v1alpha1.ConditionReady)
	broken := ready != nil && ready.Status == metav1.ConditionFalse
	return !p.answering() && (broken || status.Trial.Release.Model == status.Serving.Model)
}

func (p *serving) gate(ctx context.Context) error {
	gate, trial := p.ep.Spec.Gate, p.ep.Status.Trial
	questions, files, err := p.locate(ctx, p.ep.Namespace, workload.GateSource, &gate.Files)
	if err != nil {
		return err
	}
	// Questions in a remote source can change unseen, so a request reads them again.
	scoredOn := workload.Fingerprint(gate.Files, gate.Questions, gate.Metric, p.ep.Status.LastHandledReconcileAt)
	if questions.Tree != "" {
		if _, ok := files[gate.Questions]; !ok {
			return stalled(v1alpha1.ReasonInvalidReference, "the gate's source has no file %q; name the file in spec.gate.questions", gate.Questions)
		}
		scoredOn = workload.Fingerprint(questions.Tree, gate.Questions, gate.Metric)
	}
	if trial.Gate == nil || trial.Gate.ScoredOn != scoredOn {
		if trial.Gate, err = p.score(ctx, questions, files, scoredOn); err != nil {
			return err
		}
	}
	if why := rollout.JudgeGate(gate, trial.Gate); why != "" {
		return stalled(v1alpha1.ReasonGateFailed, "the gate holds back release %s: %s", trial.Release.ID, why)
	}
	return nil
}

// score has a Job ask the golden questions. If the store has lost the serving
// release, the score with which that passed the same questions stands in.
func (p *serving) score(ctx context.Context, questions jobspec.Source, files map[string][]byte, scoredOn string) (*v1alpha1.GateResult, error) {
	status := &p.ep.Status
	r := &status.Trial.Release
	work := jobspec.Gate{Questions: questions, File: p.ep.Spec.Gate.Questions}
	var err error
	if work.Candidate, err = r.Document(); err != nil {
		return nil, err
	}
	var remembered *float64
	if status.Serving != nil {
		if ok, err := stored(ctx, p.store, status.Serving.Trees()...); err != nil {
			return nil, err
		} else if ok {
			baseline, err := status.Serving.Document()
			if err != nil {
				return nil, err
			}
			work.Baseline = &baseline
		} else if past := rollout.Past(status, status.Serving.ID); past != nil && past.ScoredOn == scoredOn && questions.Tree != "" {
			remembered = past.Score
		}
	}

	inputs := workload.Fingerprint(work, scoredOn)
	result, _, err := p.run(ctx, task{
		owner: p.ep, store: p.store, job: p.Settings.GateJob(p.ep, work, r.ModelSize),
		reason: v1alpha1.ReasonGating, doing: "scoring release " + r.ID,
		inputs: inputs, terms: []any{inputs, p.ep.Spec.Pod}, files: []map[string][]byte{files},
	})
	if err != nil {
		return nil, err
	}
	measured := rollout.Measured(result.Gate, p.ep.Spec.Gate.Metric, scoredOn)
	if work.Baseline == nil {
		measured.ServingScore = remembered
	}
	return measured, nil
}

// open offers the release to the pods, and returns nil once all have opened it.
func (p *serving) open(ctx context.Context) error {
	status := &p.ep.Status
	r := &status.Trial.Release
	opening := waiting(v1alpha1.ReasonOpening, "opening release %s", r.ID).after(pollPods)
	if status.Candidate == nil {
		status.Candidate = r.DeepCopy()
		return opening
	}
	newModel := r.Model != status.Serving.Model
	if newModel && p.spare.trouble != nil {
		return troubled(p.spare.trouble, "the rollout of release "+r.ID+" is blocked")
	}
	pods, err := p.Gateways.Release(ctx, string(p.ep.UID), r.ID)
	switch {
	case err != nil:
		return noGateway(err)
	case pods.Failed > 0:
		return openFailed(r.ID, pods.Error)
	case pods.Open == 0 || pods.Opening > 0, newModel && (!p.spare.runsOnly(r.Model) || p.spare.ready() == 0):
		return opening
	}
	return nil
}

func (p *serving) canary(ctx context.Context) error {
	status, canary := &p.ep.Status, p.ep.Spec.Canary
	trial := status.Trial
	if terms := workload.Fingerprint(canary, p.ep.Spec.Pod, status.LastHandledReconcileAt); trial.Terms != terms {
		trial.Terms, trial.Withdrawn, trial.CanaryStartedAt, status.CanaryPercent = terms, "", nil, 0
	}
	if trial.Withdrawn == "" {
		if trial.CanaryStartedAt == nil {
			if err := p.open(ctx); err != nil {
				return err
			}
			trial.CanaryStartedAt = new(metav1.Now())
		}
		status.CanaryPercent = canary.Percent
		why, err := p.watchCanary(ctx)
		if why == "" {
			return err
		}
		trial.Withdrawn = clip(why)
	}
	rollout.Hold(status)
	return stalled(v1alpha1.ReasonCanaryFailed, "the canary of release %s was withdrawn: %s", trial.Release.ID, trial.Withdrawn)
}

// watchCanary returns why the canary must be withdrawn, or a setback while it
// runs, or neither once it has passed.
func (p *serving) watchCanary(ctx context.Context) (string, error) {
	status, canary := &p.ep.Status, p.ep.Spec.Canary
	if t := p.spare.trouble; t != nil && (t.Reason == v1alpha1.ReasonCrashLoop || t.Reason == v1alpha1.ReasonOutOfMemory) {
		return t.Message, nil
	}
	traffic := rollout.Traffic{Elapsed: time.Since(status.Trial.CanaryStartedAt.Time), Idle: p.main.idle()}
	var err error
	if traffic.Candidate, err = p.Gateways.Release(ctx, string(p.ep.UID), status.Trial.Release.ID); err != nil {
		return "", noGateway(err)
	}
	if traffic.Serving, err = p.Gateways.Release(ctx, string(p.ep.UID), status.Serving.ID); err != nil {
		return "", noGateway(err)
	}
	if done, why := rollout.JudgeCanary(canary, traffic); why != "" || done && p.spare.ready() > 0 {
		return why, nil
	}
	return "", waiting(v1alpha1.ReasonCanary, "release %s takes %d%% of requests, for at least %v and %d requests",
		status.Trial.Release.ID, canary.Percent, canary.Duration.Duration, canary.MinRequests).after(pollPods)
}
