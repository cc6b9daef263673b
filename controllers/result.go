package controllers

import (
	"context"
	"errors"

	batchv1 "k8s.io/api/batch/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// unreachable reports whether an error of the store says nothing about its content.
func unreachable(ctx context.Context, err error) bool {
	return err != nil && (errors.Is(err, artifact.ErrUnavailable) || errors.Is(err, artifact.ErrDenied) || ctx.Err() != nil)
}

// records reads a record of each of a Job's shards. One that is absent or makes
// no sense is nil.
func records[T any](ctx context.Context, store *artifact.Client, job *batchv1.Job, record artifact.Record) ([]*T, error) {
	all := make([]*T, workload.Shards(job))
	for shard := range all {
		value := new(T)
		if err := store.ReadRecord(ctx, string(job.UID), record.Of(shard), value); unreachable(ctx, err) {
			return nil, err
		} else if err == nil {
			all[shard] = value
		}
	}
	return all, nil
}

// succeeded reports whether a Job of one pod has stored a result that is no failure.
func succeeded(ctx context.Context, t task, job *batchv1.Job) bool {
	var result jobspec.Result
	return workload.Shards(job) == 1 && t.store.ReadRecord(ctx, string(job.UID), artifact.Result, &result) == nil && result.Failure == nil
}

// result believes a completed Job only as far as the store bears it out. Of the
// results of shards, it gives the last.
func (o *operator) result(ctx context.Context, t task, job *batchv1.Job) (result *jobspec.Result, _ error) {
	lost := func() error {
		why := waiting(v1alpha1.ReasonArtifactLost, "%s: the store has lost what Job %s made, so it will run again", t.doing, job.Name)
		return o.retry(ctx, t, job, job.CreationTimestamp, pollTrouble, why)
	}
	var trees []string
	for shard := range workload.Shards(job) {
		result = new(jobspec.Result)
		err := t.store.ReadRecord(ctx, string(job.UID), artifact.Result.Of(shard), result)
		switch {
		case unreachable(ctx, err):
			return nil, err
		case errors.Is(err, artifact.ErrNotFound):
			return nil, lost()
		case err == nil:
			err = result.Accept(job.Labels[v1alpha1.JobLabel])
		}
		if err == nil && result.Failure != nil {
			err = result.Failure
		}
		if err != nil {
			why := stalled(v1alpha1.ReasonJobFailed, "%s: Job %s: %v", t.doing, job.Name, err)
			return nil, o.retry(ctx, t, job, job.CreationTimestamp, retryFailedJob, why)
		}
		trees = append(trees, produced(result)...)
	}
	if ok, err := stored(ctx, t.store, trees...); err != nil {
		return nil, err
	} else if !ok {
		return nil, lost()
	}
	return result, nil
}

func produced(r *jobspec.Result) []string {
	switch {
	case r.Import != nil:
		return []string{r.Import.Tree}
	case r.Build != nil:
		return []string{r.Build.Tree}
	}
	return nil
}

// ownFailure gives what a Job's pods have said of their failure, or nil.
func ownFailure(ctx context.Context, t task, job *batchv1.Job) (failure *jobspec.Failure) {
	results, _ := records[jobspec.Result](ctx, t.store, job, artifact.Result) // the store may be what failed
	for _, r := range results {
		if r != nil && r.Accept(job.Labels[v1alpha1.JobLabel]) == nil && r.Failure != nil && (failure == nil || r.Failure.Permanent) {
			failure = r.Failure
		}
	}
	return failure
}

// failure takes the cause from the pods if they were killed, and else from the
// Job's own result.
func (o *operator) failure(ctx context.Context, t task, job *batchv1.Job, end *batchv1.JobCondition) error {
	pods, err := o.jobPods(ctx, job)
	if err != nil {
		return err
	}
	reason, cause := v1alpha1.ReasonJobFailed, end.Message
	permanent := end.Reason == batchv1.JobReasonPodFailurePolicy
	switch trouble, own := workload.DiagnosePods(pods), ownFailure(ctx, t, job); {
	case trouble != nil && trouble.Reason == v1alpha1.ReasonOutOfMemory:
		reason, cause = trouble.Reason, trouble.Message
	case own != nil:
		reason, cause, permanent = own.Reason, own.Message, own.Permanent
	case trouble != nil:
		cause = trouble.Message
	}

	why := stalled(reason, "%s: Job %s failed: %s", t.doing, job.Name, cause)
	switch {
	case reason == jobspec.ReasonArtifactMissing || reason == jobspec.ReasonStoreFailed:
		return o.retry(ctx, t, job, end.LastTransitionTime, pollTrouble, why)
	// Collection may make room, and a source or its Secret may be mended unseen.
	case permanent && reason != jobspec.ReasonQuotaExceeded && reason != jobspec.ReasonSourceFailed:
		return why
	}
	return o.retry(ctx, t, job, end.LastTransitionTime, retryFailedJob, why)
}
