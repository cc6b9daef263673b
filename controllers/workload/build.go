package workload

import (
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// CheckJob asks a knowledge base's sources for their revisions, in a small pod.
func (s *Settings) CheckJob(kb *v1alpha1.KnowledgeBase, sources []jobspec.Source) *batchv1.Job {
	spec := jobspec.Spec{Check: &jobspec.Check{Sources: sources}}
	c := withoutGPUs(kb.Spec.Build.Compute)
	c.Resources.Requests = nil
	p := s.jobPod(kb, spec, &c, corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: mebibytes(64)})
	p.reachAll(kb.Spec.Sources)
	return s.job(kb, "KnowledgeBase", spec.Kind(), nil, p)
}

// BuildJobName names the Job of every step of every build of one index.
func BuildJobName(kb *v1alpha1.KnowledgeBase, encoders v1alpha1.Encoders) string {
	return jobName(kb, "build", encoders)
}

// BuildJob does a step of bringing a knowledge base's index for a bundle up to
// date. Only the first step can reach the sources, and the last takes no GPU.
func (s *Settings) BuildJob(kb *v1alpha1.KnowledgeBase, bundle *v1alpha1.Bundle, work jobspec.Build) *batchv1.Job {
	spec, c := jobspec.Spec{Build: &work}, kb.Spec.Build.Compute
	if work.Step == jobspec.StepFinish {
		c = withoutGPUs(c)
	}
	p := s.jobPod(kb, spec, &c, modelRequests(bundle.Size))
	p.tellLimit(jobspec.EnvMemory, corev1.ResourceMemory)
	p.tellLimit(jobspec.EnvDisk, corev1.ResourceEphemeralStorage)
	if work.Step == jobspec.StepSync {
		p.reachAll(kb.Spec.Sources)
	}
	job := s.job(kb, "KnowledgeBase", spec.Kind(), bundle.Encoders, p)
	if work.Step == jobspec.StepEncode {
		shards := int32(work.Shards)
		job.Spec.CompletionMode, job.Spec.Completions, job.Spec.Parallelism = new(batchv1.IndexedCompletion), &shards, &shards
		*job.Spec.BackoffLimit *= shards
	}
	return job
}

// Shards is the number of pods that a Job needs.
func Shards(job *batchv1.Job) int {
	if job.Spec.Completions == nil {
		return 1
	}
	return int(*job.Spec.Completions)
}

// withoutGPUs gives the settings for a pod that must not take a device, or wake a
// node that has one. With gpus, the node selector and the image are there for them.
func withoutGPUs(c v1alpha1.Compute) v1alpha1.Compute {
	c = *c.DeepCopy()
	if c.GPUs > 0 {
		c.GPUs, c.NodeSelector, c.Image = 0, nil, ""
	}
	plain := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}
	for _, list := range []corev1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
		maps.DeleteFunc(list, func(name corev1.ResourceName, _ resource.Quantity) bool { return !slices.Contains(plain, name) })
	}
	return c
}

// tellLimit passes a limit through the downward API, which also knows one that a
// LimitRange has set.
func (p *pod) tellLimit(variable string, limit corev1.ResourceName) {
	c := p.container()
	c.Env = append(c.Env, corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{
		ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits." + string(limit)},
	}})
}
