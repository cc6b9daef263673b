package workload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// everyPod builds each kind of pod from one user's settings.
func everyPod(s Settings, c v1alpha1.Compute) map[string]corev1.PodTemplateSpec {
	model := &v1alpha1.UniRVQAModel{Spec: v1alpha1.UniRVQAModelSpec{
		Import: c.PodSettings, Source: &v1alpha1.ModelSource{Volume: &v1alpha1.Volume{ClaimName: "checkpoints"}},
	}}
	kb := &v1alpha1.KnowledgeBase{Spec: v1alpha1.KnowledgeBaseSpec{Build: v1alpha1.BuildSettings{Compute: c}}}
	ep := &v1alpha1.Endpoint{Spec: v1alpha1.EndpointSpec{Pod: c, Gate: &v1alpha1.Gate{}, Cache: &v1alpha1.Volume{ClaimName: "cache"}}}
	return map[string]corev1.PodTemplateSpec{
		"import":    s.ImportJob(model).Spec.Template,
		"build":     s.BuildJob(kb, &v1alpha1.Bundle{}, jobspec.Build{}).Spec.Template,
		"gate":      s.GateJob(ep, jobspec.Gate{}, 0).Spec.Template,
		"serving":   s.ServingDeployment(ep, &v1alpha1.Release{}, false).Spec.Template,
		"candidate": s.CandidateDeployment(ep, &v1alpha1.Release{}).Spec.Template,
	}
}

func TestSettingsReachEveryPod(t *testing.T) {
	s := Settings{
		Image: "cpu", GPUImage: "cuda", ImagePullSecrets: []string{"registry"}, CABundle: "PEM",
		Proxy:  Proxy{HTTPS: "http://user:pa$(HOME)@proxy"},
		Labels: map[string]string{"team": "zoo", v1alpha1.ManagedByLabel: "other"}, Annotations: map[string]string{"cost": "7"},
	}
	c := v1alpha1.Compute{GPUs: 2, PodSettings: v1alpha1.PodSettings{
		ServiceAccountName: "keeper", NodeSelector: map[string]string{"pool": "a"}, Tolerations: []corev1.Toleration{{Key: "spot"}},
	}}
	for name, pod := range everyPod(s, c) {
		t.Run(name, func(t *testing.T) {
			spec, container := pod.Spec, pod.Spec.Containers[0]
			require.Subset(t, pod.Labels, map[string]string{"team": "zoo", v1alpha1.ManagedByLabel: v1alpha1.ManagedBy})
			require.Subset(t, pod.Annotations, map[string]string{"cost": "7", caAnnotation: "PEM"})
			require.Contains(t, container.Env, corev1.EnvVar{Name: "HTTPS_PROXY", Value: "http://user:pa$$(HOME)@proxy"})
			require.Equal(t, []string{"registry", "keeper", "a", "spot"},
				[]string{spec.ImagePullSecrets[0].Name, spec.ServiceAccountName, spec.NodeSelector["pool"], spec.Tolerations[0].Key})
			require.False(t, *spec.AutomountServiceAccountToken)
			require.Nil(t, spec.SecurityContext.RunAsUser)
			require.Nil(t, container.SecurityContext.RunAsUser)

			image, gpus := "cuda", int64(2)
			if name == "import" {
				image, gpus = "cpu", 0
			}
			require.Equal(t, image, container.Image)
			require.Equal(t, gpus, container.Resources.Limits.Name(GPU, resource.DecimalSI).Value())
		})
	}
}

func TestJobsAndReplicasShareNoClaim(t *testing.T) {
	claims := map[string]string{}
	for name, pod := range everyPod(Settings{}, v1alpha1.Compute{}) {
		for _, v := range pod.Spec.Volumes {
			if v.PersistentVolumeClaim != nil {
				claims[name] += v.PersistentVolumeClaim.ClaimName
			}
		}
	}
	require.Equal(t, map[string]string{"import": "checkpoints", "serving": "cache", "candidate": "cache"}, claims)
}

func TestEachJobGetsOnlyTheDevicesAndSourcesThatItNeeds(t *testing.T) {
	kb := &v1alpha1.KnowledgeBase{Spec: v1alpha1.KnowledgeBaseSpec{
		Sources: []v1alpha1.Source{
			{Name: "a", Files: v1alpha1.Files{Git: &v1alpha1.GitSource{SecretRef: &v1alpha1.Reference{Name: "key"}}}},
			{Name: "b", Files: v1alpha1.Files{Volume: &v1alpha1.Volume{ClaimName: "files", Path: "b"}}},
			{Name: "c", Files: v1alpha1.Files{Volume: &v1alpha1.Volume{ClaimName: "files"}}},
			{Name: "d", Files: v1alpha1.Files{Bucket: &v1alpha1.BucketSource{Provider: "azure", WorkloadIdentity: true}}},
		},
		Build: v1alpha1.BuildSettings{Compute: v1alpha1.Compute{GPUs: 1, PodSettings: v1alpha1.PodSettings{
			NodeSelector: map[string]string{"pool": "gpu"},
			Resources:    v1alpha1.Resources{Limits: corev1.ResourceList{"example.com/card": resource.MustParse("1")}},
		}}},
	}}
	kb.Name = strings.Repeat("a.b", 21)
	s := Settings{Image: "cpu", GPUImage: "cuda"}
	step := func(step string) *batchv1.Job {
		return s.BuildJob(kb, &v1alpha1.Bundle{}, jobspec.Build{Step: step, Shards: jobspec.MaxShards})
	}
	const device = "cuda map[pool:gpu] 2"
	const sources = "[/var/run/secrets/unirvqa.io/sources/a= /mnt/sources/b=b /mnt/sources/c=] 2 true"
	for want, job := range map[string]*batchv1.Job{
		"cpu map[] 0 " + sources: s.CheckJob(kb, nil),
		device + " " + sources:   step(jobspec.StepSync),
		device + " [] 0 ":        step(jobspec.StepEncode),
		"cpu map[] 0 [] 0 ":      step(jobspec.StepFinish),
	} {
		pod, container := job.Spec.Template, job.Spec.Template.Spec.Containers[0]
		var mounts []string
		volumes := map[string]bool{}
		for _, m := range container.VolumeMounts {
			if strings.HasPrefix(m.Name, "source") && m.ReadOnly {
				mounts, volumes[m.Name] = append(mounts, m.MountPath+"="+m.SubPath), true
			}
		}
		require.Equal(t, want, fmt.Sprintf("%s %v %d %v %d %s",
			container.Image, pod.Spec.NodeSelector, len(container.Resources.Limits), mounts, len(volumes), pod.Labels["azure.workload.identity/use"]))
		require.Empty(t, validation.IsDNS1123Label(fmt.Sprint(job.Name, "-", jobspec.MaxShards-1)))
	}
}

func TestDefaultResourcesGiveWayToTheUsers(t *testing.T) {
	memory := func(amount string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(amount)}
	}
	for want, r := range map[string]v1alpha1.Resources{
		"2304Mi to 6Gi":  {},
		"100Mi to 100Mi": {Limits: memory("100Mi")},
		"20Gi to 20Gi":   {Requests: memory("20Gi")},
		"1Gi to 6Gi":     {Requests: memory("1Gi")},
	} {
		ep := &v1alpha1.Endpoint{}
		ep.Spec.Pod.Resources = r
		got := new(Settings).ServingDeployment(ep, &v1alpha1.Release{ModelSize: 1 << 30}, false).Spec.Template.Spec.Containers[0].Resources
		require.Equal(t, want, got.Requests.Memory().String()+" to "+got.Limits.Memory().String())
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	for text, complaint := range map[string]string{
		"hubMiror: http://hub":                        `unknown field "hubMiror"`,
		"hubMirror: hub.example.org":                  "hubMirror is",
		"otlpEndpoint: collector:4318":                "otlpEndpoint is",
		"labels: {'a b': c}":                          "labels",
		"caBundle: text":                              "no PEM certificate",
		"caBundle: " + strings.Repeat("a", 128<<10+1): "the limit is 131072",
	} {
		_, err := ParseSettings([]byte(text), "system")
		require.ErrorContains(t, err, complaint)
	}
}
