package workload

import (
	"path"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

const modelMount = "/mnt/model"

// ImportJob converts a model's checkpoints to a bundle.
func (s *Settings) ImportJob(m *v1alpha1.UniRVQAModel) *batchv1.Job {
	var from v1alpha1.ModelSource
	if m.Spec.Source != nil {
		from = *m.Spec.Source
	}
	dir := modelMount
	if from.Volume != nil {
		dir = path.Join(modelMount, from.Volume.Path)
	}
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("250m"), corev1.ResourceMemory: mebibytes(1024)}
	spec := jobspec.Spec{Import: new(m.Spec.ToImport(dir))}
	files := from.Files()
	if files != nil {
		remote, _ := Source(ModelSource, files)
		spec.Import.From = &remote
	}
	p := s.jobPod(m, spec, &v1alpha1.Compute{PodSettings: m.Spec.Import}, requests)
	if files != nil {
		p.reach(ModelSource, files)
	}
	p.setEnv("HF_ENDPOINT", s.HubMirror)
	if from.Volume != nil {
		p.mountClaim(corev1.VolumeMount{Name: "model", MountPath: modelMount, ReadOnly: true}, from.Volume.ClaimName)
	}
	if hub := from.HuggingFace; hub != nil && hub.SecretRef != nil {
		c := p.container()
		c.Env = append(c.Env, corev1.EnvVar{Name: "HF_TOKEN", ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{Name: hub.SecretRef.Name, Key: "token"},
		}})
	}
	return s.job(m, "UniRVQAModel", spec.Kind(), nil, p)
}

// GateJob scores releases where the Endpoint's pods run, but without their
// cache: its claim may be one that a single node can mount.
func (s *Settings) GateJob(ep *v1alpha1.Endpoint, gate jobspec.Gate, modelSize int64) *batchv1.Job {
	spec := jobspec.Spec{Gate: &gate}
	p := s.jobPod(ep, spec, &ep.Spec.Pod, modelRequests(modelSize))
	p.reach(GateSource, &ep.Spec.Gate.Files)
	return s.job(ep, "Endpoint", spec.Kind(), nil, p)
}

// JobLabels select the Jobs of one kind that work for an object, and their pods.
func JobLabels(kind, owner string) map[string]string {
	return map[string]string{v1alpha1.JobLabel: kind, v1alpha1.OwnerLabel: owner}
}

func (s *Settings) jobPod(owner metav1.Object, spec jobspec.Spec, c *v1alpha1.Compute, requests corev1.ResourceList) *pod {
	spec.Device = c.Device()
	p := s.newPod(c, JobLabels(spec.Kind(), owner.GetName()), v1alpha1.Resources{Requests: requests})
	p.Spec.RestartPolicy = corev1.RestartPolicyNever
	p.container().Command = []string{program, "job", spec.Kind()}
	p.setEnv(jobspec.Env, spec.Encode())
	p.mountEmptyDir("work", jobspec.WorkDir)
	return p
}

// jobName names a Job after its owner and its slot, never after its inputs. Two
// Jobs for one slot can then never exist at once, so results arrive in order.
// With a shard's number after it, the name is a host's.
func jobName(owner metav1.Object, kind string, slot any) string {
	suffix := "-" + kind + "-" + Fingerprint(owner.GetUID(), slot)[:8]
	name := strings.ReplaceAll(owner.GetName(), ".", "-")
	return strings.TrimRight(name[:min(len(name), 63-len("-99")-len(suffix))], "-") + suffix
}

func (s *Settings) job(owner metav1.Object, ownerKind, kind string, slot any, p *pod) *batchv1.Job {
	return &batchv1.Job{
		ObjectMeta: s.ownedMeta(owner, ownerKind, jobName(owner, kind, slot), JobLabels(kind, owner.GetName())),
		Spec: batchv1.JobSpec{
			Template:     p.PodTemplateSpec,
			BackoffLimit: new(int32(2)),
			PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
				Action:          batchv1.PodFailurePolicyActionIgnore,
				OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}},
			}, {
				Action: batchv1.PodFailurePolicyActionFailJob,
				OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{
					Operator: batchv1.PodFailurePolicyOnExitCodesOpIn, Values: []int32{jobspec.ExitPermanent},
				},
			}}},
		},
	}
}

// JobSpec reads back the work that a Job was given.
func JobSpec(job *batchv1.Job) (jobspec.Spec, error) {
	var text string
	for _, c := range job.Spec.Template.Spec.Containers {
		for _, env := range c.Env {
			if env.Name == jobspec.Env {
				text = env.Value
			}
		}
	}
	return jobspec.Parse(text)
}

// JobEnd returns the condition with which a Job completed or failed, or nil.
func JobEnd(job *batchv1.Job) *batchv1.JobCondition {
	i := slices.IndexFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
	})
	if i < 0 {
		return nil
	}
	return &job.Status.Conditions[i]
}
