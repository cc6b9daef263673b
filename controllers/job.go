package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// What a Job was started for.
const (
	inputsAnnotation  = "unirvqa.io/inputs"
	termsAnnotation   = "unirvqa.io/terms"
	requestAnnotation = "unirvqa.io/request"
)

// A task is work that an object needs a Job for.
type task struct {
	owner object
	store *artifact.Client
	// job is what to create if the task has no Job.
	job *batchv1.Job
	// reason and doing describe the task in a condition.
	reason, doing string
	// inputs identifies what job would read. A running Job with other inputs is
	// left to finish, and recorded are the inputs whose result the status has.
	inputs, recorded string
	// terms is the part of the spec whose edit stops a running Job.
	terms any
	// files, but for nil ones, are pushed to the store before the Job starts.
	files []map[string][]byte
	// eager takes a good result as soon as it is stored, which is seconds before
	// Kubernetes reports the Job complete.
	eager bool
	// observe, if set, is shown the task's Job before anything is done about it,
	// and progress is told how far a running one is.
	observe  func(context.Context, *batchv1.Job) error
	progress func(jobspec.Progress)
}

// run moves a task on by one step. It returns a setback until a Job has a
// result, and then that result and the inputs that it came from.
func (o *operator) run(ctx context.Context, t task) (*jobspec.Result, string, error) {
	terms := workload.Fingerprint(t.terms, o.Settings)
	var job batchv1.Job
	if err := o.client.Get(ctx, client.ObjectKeyFromObject(t.job), &job); client.IgnoreNotFound(err) != nil {
		return nil, "", err
	} else if err != nil {
		return nil, "", o.start(ctx, t, terms)
	}

	if !metav1.IsControlledBy(&job, t.owner) {
		return nil, "", stalled(v1alpha1.ReasonNameTaken, "Job %s belongs to something else", job.Name).after(pollTrouble)
	}
	if t.observe != nil {
		if err := t.observe(ctx, &job); err != nil {
			return nil, "", err
		}
	}

	inputs, end := job.Annotations[inputsAnnotation], workload.JobEnd(&job)
	current, sameTerms := inputs == t.inputs, job.Annotations[termsAnnotation] == terms
	if end == nil && t.eager && succeeded(ctx, t, &job) {
		end = &batchv1.JobCondition{Type: batchv1.JobComplete}
	}
	switch {
	case end == nil && sameTerms:
		err := o.progress(ctx, t, &job)
		if s := asSetback(err); s != nil && t.eager && time.Since(job.CreationTimestamp.Time) < o.ticks(youngJob) {
			err = s.after(pollResult)
		}
		return nil, "", err
	case end == nil:
	case end.Type == batchv1.JobComplete && (current || sameTerms && inputs != t.recorded):
		result, err := o.result(ctx, t, &job)
		return result, inputs, err
	case end.Type == batchv1.JobFailed && current && sameTerms && job.Annotations[requestAnnotation] == t.owner.SharedStatus().LastHandledReconcileAt:
		return nil, "", o.failure(ctx, t, &job, end)
	}
	return nil, "", o.restart(ctx, t, &job)
}

func (t task) starting() error {
	return waiting(t.reason, "%s: starting Job %s", t.doing, t.job.Name).after(pollProgress)
}

func (o *operator) start(ctx context.Context, t task, terms string) error {
	if spec, _ := workload.JobSpec(t.job); len(spec.Encode()) > jobspec.MaxSpecBytes {
		return stalled(v1alpha1.ReasonInvalidSource, "%s: the sources' settings take over %d KiB; spread them over several knowledge bases", t.doing, jobspec.MaxSpecBytes>>10)
	}
	for _, files := range t.files {
		if files == nil {
			continue
		}
		if _, err := t.store.PushFiles(ctx, files); errors.Is(err, artifact.ErrQuota) {
			return stalled(jobspec.ReasonQuotaExceeded, "%s: %v", t.doing, err).after(pollStore)
		} else if err != nil {
			return err
		}
	}
	t.job.Annotations[inputsAnnotation] = t.inputs
	t.job.Annotations[termsAnnotation] = terms
	t.job.Annotations[requestAnnotation] = t.owner.SharedStatus().LastHandledReconcileAt
	if err := o.client.Create(ctx, t.job); client.IgnoreAlreadyExists(err) != nil {
		return refused(err, "Job "+t.job.Name)
	}
	return t.starting()
}

func (o *operator) restart(ctx context.Context, t task, job *batchv1.Job) error {
	if err := o.remove(ctx, job); err != nil {
		return err
	}
	return t.starting()
}

// retry restarts a Job once some ticks have passed since a moment, and until
// then returns why.
func (o *operator) retry(ctx context.Context, t task, job *batchv1.Job, since metav1.Time, ticks float64, why *setback) error {
	if left := o.ticks(ticks) - time.Since(since.Time); left > 0 {
		return why.after(float64(left/o.Tick) + 1)
	}
	return o.restart(ctx, t, job)
}

func (o *operator) jobPods(ctx context.Context, job *batchv1.Job) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := o.client.List(ctx, &pods, client.InNamespace(job.Namespace), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)})
	return pods.Items, err
}

func (o *operator) progress(ctx context.Context, t task, job *batchv1.Job) error {
	pods, err := o.jobPods(ctx, job)
	if err != nil {
		return err
	}
	if len(pods) == 0 && time.Since(job.CreationTimestamp.Time) > o.ticks(pollStore) {
		return waiting(t.reason, "%s: Job %s has no pod; `kubectl describe job %[2]s` shows whether its service account, a quota or a policy is the cause",
			t.doing, job.Name).after(pollStore)
	}
	// The Job replaces a pod that has failed, so a running one hides it.
	running := false
	for _, p := range pods {
		running = running || p.Status.Phase == corev1.PodRunning
	}
	if trouble := workload.DiagnosePods(pods); trouble != nil && !running {
		return troubled(trouble, t.doing)
	}

	var all jobspec.Progress
	reports, _ := records[jobspec.Progress](ctx, t.store, job, artifact.Progress) // with none, it is starting
	for _, p := range slices.Backward(reports) {
		if p != nil && (p.Total > 0 || all.Total == 0) {
			all = jobspec.Progress{Stage: fmt.Sprintf("%.32s", p.Stage), Done: all.Done + p.Done, Total: all.Total + p.Total}
		}
	}
	if all.Stage == "" {
		return t.starting()
	}
	if t.progress != nil {
		t.progress(all)
	}
	if all.Total > 0 {
		all.Stage += fmt.Sprintf(", %d of %d", all.Done, all.Total)
	}
	return waiting(t.reason, "%s: Job %s is %s", t.doing, job.Name, all.Stage).after(pollProgress)
}

// pruneJobs removes an object's Jobs of one kind, but for those to keep. The
// last Job of a task stays, for its logs.
func (o *operator) pruneJobs(ctx context.Context, owner object, kind string, keep func(*batchv1.Job) bool) error {
	var jobs batchv1.JobList
	if err := o.client.List(ctx, &jobs, client.InNamespace(owner.GetNamespace()), client.MatchingLabels(workload.JobLabels(kind, owner.GetName()))); err != nil {
		return err
	}
	for i := range jobs.Items {
		if job := &jobs.Items[i]; metav1.IsControlledBy(job, owner) && !keep(job) {
			if err := o.remove(ctx, job); err != nil {
				return err
			}
		}
	}
	return nil
}
