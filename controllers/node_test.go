package controllers_test

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// A node plays what envtest lacks, in one namespace. It does the work of Jobs,
// rolls Deployments out at once, removes what has lost its owner, and reports as
// the gateways would.
type node struct {
	w   *world
	dir string

	mu sync.Mutex
	// held has the kinds of Job that wait for finish.
	held    map[string]bool
	started map[types.UID]bool
	ran     map[string]int
	// sick has, by model, the status of pods that never become ready.
	sick map[string]corev1.PodStatus
	// reports has, by release, what gateways say in place of "it is open".
	reports map[string]report.Release
	silent  bool
}

func startNode(w *world) *node {
	n := &node{
		w: w, dir: w.t.TempDir(), held: map[string]bool{}, started: map[types.UID]bool{}, ran: map[string]int{},
		sick: map[string]corev1.PodStatus{}, reports: map[string]report.Release{},
	}
	var running sync.WaitGroup
	running.Go(func() {
		for w.ctx.Err() == nil {
			n.round()
			time.Sleep(tick)
		}
	})
	w.t.Cleanup(running.Wait)
	return n
}

// set changes the node's fields.
func (n *node) set(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
}

func (n *node) hold(kind string)   { n.set(func() { n.held[kind] = true }) }
func (n *node) resume(kind string) { n.set(func() { delete(n.held, kind) }) }

// runs is the number of Jobs of a kind that have run.
func (n *node) runs(kind string) (count int) {
	n.set(func() { count = n.ran[kind] })
	return count
}

// round drops errors: the next round tries again.
func (n *node) round() {
	ctx, in := n.w.ctx, client.InNamespace(n.w.namespace)
	var jobs batchv1.JobList
	var deployments appsv1.DeploymentList
	_, _ = watched.List(ctx, &jobs, in), watched.List(ctx, &deployments, in)
	for _, j := range jobs.Items {
		var due bool
		n.set(func() { due = !n.held[j.Labels[v1alpha1.JobLabel]] && !n.started[j.UID] })
		if !n.collect(&j) && due {
			n.finish(&j)
		}
	}
	for _, d := range deployments.Items {
		if !n.collect(&d) {
			n.roll(&d)
		}
	}
}

func (n *node) collect(object client.Object) bool {
	owner := metav1.GetControllerOf(object)
	if owner == nil {
		return false
	}
	for _, reader := range []client.Reader{watched, admin} {
		key := client.ObjectKey{Namespace: n.w.namespace, Name: owner.Name}
		if !apierrors.IsNotFound(reader.Get(n.w.ctx, key, n.w.object(ref{owner.Kind, owner.Name}, ""))) {
			return false
		}
	}
	_ = admin.Delete(n.w.ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
	return true
}

// waiting gives a held Job that is not the one with the UID, once there is one.
func (n *node) waiting(kind string, not types.UID) (found *batchv1.Job) {
	n.w.t.Helper()
	n.w.until("a new Job waits", func() bool {
		for _, j := range n.w.jobs(kind) {
			if j.UID != not && workload.JobEnd(&j) == nil {
				found = &j
			}
		}
		return found != nil
	})
	return found
}

// finish does a Job's work, and ends it.
func (n *node) finish(j *batchv1.Job) {
	kind := j.Labels[v1alpha1.JobLabel]
	n.set(func() { n.started[j.UID], n.ran[kind] = true, n.ran[kind]+1 })
	var err error
	for shard := range workload.Shards(j) {
		err = errors.Join(err, n.runPod(j, shard))
	}
	n.end(j, err)
}

func (n *node) end(j *batchv1.Job, err error) {
	now, before := metav1.Now(), j.DeepCopy()
	j.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: int32(workload.Shards(j))}
	reason, kinds := batchv1.JobReasonCompletionsReached, []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}
	if err != nil {
		j.Status = batchv1.JobStatus{StartTime: &now, Failed: 1}
		reason, kinds = batchv1.JobReasonBackoffLimitExceeded, []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}
		if failure, ok := errors.AsType[*jobspec.Failure](err); ok && failure.Permanent {
			reason = batchv1.JobReasonPodFailurePolicy
		}
	}
	for _, kind := range kinds {
		j.Status.Conditions = append(j.Status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: now})
	}
	// The lock keeps this from a new Job of the same name.
	err = admin.Status().Patch(n.w.ctx, j, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsInvalid(err) {
		n.w.t.Error(err)
	}
}

// roll makes a pod only if it is sick: of the others, counts are all that matters.
func (n *node) roll(d *appsv1.Deployment) {
	var sickness corev1.PodStatus
	var sick bool
	n.set(func() { sickness, sick = n.sick[workload.Model(d)] })
	replicas := *d.Spec.Replicas
	want := appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: replicas, UpdatedReplicas: replicas}
	if !sick {
		want.ReadyReplicas = replicas
	}
	if equality.Semantic.DeepEqual(want, d.Status) {
		return
	}
	if replicas > 0 {
		_ = n.w.client.Delete(n.w.ctx, &corev1.Pod{Name: d.Name})
		if sick && n.addPod(d.Name, d.Spec.Template, sickness) != nil {
			return
		}
	}
	d.Status = want
	_ = admin.Status().Update(n.w.ctx, d)
}

func (n *node) addPod(name string, template corev1.PodTemplateSpec, status corev1.PodStatus) error {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name, pod.Spec.ServiceAccountName = name, "default"
	if err := n.w.client.Create(n.w.ctx, pod); err != nil {
		return err
	}
	pod.Status = status
	return admin.Status().Update(n.w.ctx, pod)
}

// mustAddPod gives a Job a pod.
func (n *node) mustAddPod(j *batchv1.Job, status corev1.PodStatus) {
	require.NoError(n.w.t, n.addPod(j.Name, j.Spec.Template, status))
}

// Release makes a node the manager's Gateways.
func (n *node) Release(_ context.Context, _, id string) (r report.Release, err error) {
	n.set(func() {
		var ok bool
		if r, ok = n.reports[id]; !ok {
			r.Open = 1
		}
		if n.silent {
			err = errors.New("no gateway is ready")
		}
	})
	return r, err
}
