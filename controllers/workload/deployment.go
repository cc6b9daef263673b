package workload

import (
	"path"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// TemplateAnnotation holds the fingerprint of a Deployment's template as it was built.
const TemplateAnnotation = "unirvqa.io/template"

const cacheMount = "/var/cache/unirvqa"

// DeploymentName is the name of one of an Endpoint's two Deployments.
func DeploymentName(endpoint, track string) string {
	if track == v1alpha1.TrackCandidate {
		return endpoint + v1alpha1.CandidateSuffix
	}
	return endpoint
}

// TrackLabels select the pods of one of an Endpoint's Deployments.
func TrackLabels(endpoint, track string) map[string]string {
	return map[string]string{v1alpha1.EndpointLabel: endpoint, v1alpha1.TrackLabel: track}
}

// ServingDeployment runs a release's model. Its replicas are only the number to
// start with. A rollout adds a pod before it removes one, unless replaceFirst.
func (s *Settings) ServingDeployment(ep *v1alpha1.Endpoint, r *v1alpha1.Release, replaceFirst bool) *appsv1.Deployment {
	surge, unavailable := intstr.FromInt32(1), intstr.FromInt32(0)
	if replaceFirst {
		surge, unavailable = unavailable, surge
	}
	d := s.deployment(ep, r, v1alpha1.TrackServing)
	d.Spec.Replicas = new(max(1, ep.Spec.Scaling.MinReplicas))
	d.Spec.Strategy = appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable},
	}
	return d
}

// CandidateDeployment tries a new model in one pod. It never has two, so a bad
// model makes room for the next at once.
func (s *Settings) CandidateDeployment(ep *v1alpha1.Endpoint, r *v1alpha1.Release) *appsv1.Deployment {
	d := s.deployment(ep, r, v1alpha1.TrackCandidate)
	d.Spec.Replicas = new(int32(1))
	d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	return d
}

func (s *Settings) deployment(ep *v1alpha1.Endpoint, r *v1alpha1.Release, track string) *appsv1.Deployment {
	labels := TrackLabels(ep.Name, track)
	d := &appsv1.Deployment{
		ObjectMeta: s.ownedMeta(ep, "Endpoint", DeploymentName(ep.Name, track), labels),
		Spec: appsv1.DeploymentSpec{
			Selector:             &metav1.LabelSelector{MatchLabels: labels},
			Template:             s.servingPod(ep, r, labels),
			RevisionHistoryLimit: new(int32(1)),
		},
	}
	d.Annotations[TemplateAnnotation] = Fingerprint(d.Spec.Template)
	return d
}

// servingPod takes only the model from a release: indexes and retrieval
// settings reach a running pod through the gateway.
func (s *Settings) servingPod(ep *v1alpha1.Endpoint, r *v1alpha1.Release, labels map[string]string) corev1.PodTemplateSpec {
	p := s.newPod(&ep.Spec.Pod, labels, v1alpha1.Resources{
		Requests: modelRequests(r.ModelSize),
		Limits:   corev1.ResourceList{corev1.ResourceMemory: mebibytes(3072 + 3*(r.ModelSize>>20))},
	})
	p.Annotations[v1alpha1.ModelAnnotation] = r.Model
	p.Spec.TerminationGracePeriodSeconds = new(int64(90))
	p.setEnv("HOME", "/tmp")
	p.setEnv("OTEL_EXPORTER_OTLP_ENDPOINT", s.OTLPEndpoint)

	cache := cacheMount
	if claim := ep.Spec.Cache; claim != nil {
		p.mountClaim(corev1.VolumeMount{Name: "cache", MountPath: cacheMount}, claim.ClaimName)
		cache = path.Join(cacheMount, claim.Path)
		if s.FSGroup != nil {
			p.Spec.SecurityContext.FSGroup = s.FSGroup
			p.Spec.SecurityContext.FSGroupChangePolicy = new(corev1.FSGroupChangeOnRootMismatch)
		}
	} else {
		p.mountEmptyDir("cache", cacheMount)
	}

	c := p.container()
	c.Command = []string{program, "pod"}
	c.Args = []string{
		"--listen=:" + strconv.Itoa(v1alpha1.PodPort),
		"--endpoint-uid=" + string(ep.UID),
		"--gateway-key=" + s.GatewayKey,
		"--cache=" + strings.ReplaceAll(cache, "$", "$$"),
		"--model=" + r.Model,
		"--device=" + ep.Spec.Pod.Device(),
	}
	c.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: v1alpha1.PodPort}}
	c.ReadinessProbe = probe("/readyz", 1, 10)
	c.LivenessProbe = probe("/healthz", 10, 6)
	return p.PodTemplateSpec
}

// probe spells out every number, so that it equals what the API server stores.
func probe(path string, period, failures int32) *corev1.Probe {
	return &corev1.Probe{
		HTTPGet:        &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")},
		TimeoutSeconds: 5, PeriodSeconds: period, SuccessThreshold: 1, FailureThreshold: failures,
	}
}

// Model returns the digest of the model that a Deployment's new pods open.
func Model(d *appsv1.Deployment) string {
	return d.Spec.Template.Annotations[v1alpha1.ModelAnnotation]
}

// Updated reports whether a Deployment has no pod left of an older template.
func Updated(d *appsv1.Deployment) bool {
	return d.Status.ObservedGeneration >= d.Generation && d.Status.Replicas == d.Status.UpdatedReplicas
}

// Idle reports whether a Deployment is scaled to zero.
func Idle(d *appsv1.Deployment) bool { return d.Spec.Replicas != nil && *d.Spec.Replicas == 0 }
