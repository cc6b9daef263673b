package workload

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/artifact"
)

// GPU is the resource that gpus asks for.
const GPU corev1.ResourceName = "nvidia.com/gpu"

const (
	program      = "/usr/local/bin/unirvqa"
	caAnnotation = "unirvqa.io/ca-bundle"
	caDir        = "/etc/unirvqa/ca"
)

// pod is a template with one container, under construction.
type pod struct{ corev1.PodTemplateSpec }

// newPod returns what Jobs and Endpoints share: a pod that meets the restricted
// Pod Security level under any user id, and holds no credential but a token
// that only the store accepts.
func (s *Settings) newPod(c *v1alpha1.Compute, labels map[string]string, defaults v1alpha1.Resources) *pod {
	p := &pod{corev1.PodTemplateSpec{
		ObjectMeta: s.meta(labels),
		Spec: corev1.PodSpec{
			ServiceAccountName:           c.ServiceAccountName,
			AutomountServiceAccountToken: new(false),
			EnableServiceLinks:           new(false),
			NodeSelector:                 maps.Clone(c.NodeSelector),
			Tolerations:                  slices.Clone(c.Tolerations),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:   new(true),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{
				Name:                     "unirvqa",
				Image:                    s.image(c),
				ImagePullPolicy:          s.ImagePullPolicy,
				Resources:                resources(c, defaults),
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
				SecurityContext: &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false),
					ReadOnlyRootFilesystem:   new(true),
					Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
			}},
		},
	}}
	if c.GPUs > 0 {
		p.Spec.Tolerations = append(p.Spec.Tolerations,
			corev1.Toleration{Key: string(GPU), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	}
	for _, name := range s.ImagePullSecrets {
		p.Spec.ImagePullSecrets = append(p.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	p.mountEmptyDir("tmp", "/tmp")
	p.reachStore(s.StoreURL)
	p.useProxy(s.Proxy)
	p.trust(s.CABundle)
	return p
}

// meta lays the operator's own labels over the installation's.
func (s *Settings) meta(labels map[string]string) metav1.ObjectMeta {
	m := metav1.ObjectMeta{Labels: map[string]string{}, Annotations: map[string]string{}}
	maps.Copy(m.Labels, s.Labels)
	maps.Copy(m.Labels, labels)
	m.Labels[v1alpha1.ManagedByLabel] = v1alpha1.ManagedBy
	maps.Copy(m.Annotations, s.Annotations)
	return m
}

func (s *Settings) ownedMeta(owner metav1.Object, kind, name string, labels map[string]string) metav1.ObjectMeta {
	m := s.meta(labels)
	m.Namespace, m.Name = owner.GetNamespace(), name
	m.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: kind,
		Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
	}}
	return m
}

func (s *Settings) image(c *v1alpha1.Compute) string {
	if c.GPUs > 0 {
		return cmp.Or(c.Image, s.GPUImage, s.Image)
	}
	return cmp.Or(c.Image, s.Image)
}

func (p *pod) container() *corev1.Container { return &p.Spec.Containers[0] }

// setEnv sets a variable unless its value is empty. The kubelet expands no part of it.
func (p *pod) setEnv(name, value string) {
	if value != "" {
		c := p.container()
		c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", "$$")})
	}
}

func (p *pod) mount(at corev1.VolumeMount, source corev1.VolumeSource) {
	p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: at.Name, VolumeSource: source})
	c := p.container()
	c.VolumeMounts = append(c.VolumeMounts, at)
}

func (p *pod) mountEmptyDir(name, dir string) {
	p.mount(corev1.VolumeMount{Name: name, MountPath: dir}, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
}

func (p *pod) reachStore(url string) {
	p.setEnv(artifact.EnvURL, url)
	p.mount(corev1.VolumeMount{Name: "store-token", MountPath: path.Dir(artifact.DefaultTokenFile), ReadOnly: true},
		corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{
			ServiceAccountToken: &corev1.ServiceAccountTokenProjection{
				Audience: artifact.Audience, Path: path.Base(artifact.DefaultTokenFile), ExpirationSeconds: new(int64(3600)),
			},
		}}}})
}

func (p *pod) useProxy(proxy Proxy) {
	if proxy.HTTP == "" && proxy.HTTPS == "" {
		return
	}
	p.setEnv("HTTP_PROXY", proxy.HTTP)
	p.setEnv("HTTPS_PROXY", proxy.HTTPS)
	p.setEnv("NO_PROXY", proxy.NoProxy)
}

// trust passes the bundle through the downward API, so that the manager needs
// no right to write ConfigMaps in tenants' namespaces.
func (p *pod) trust(bundle string) {
	if bundle == "" {
		return
	}
	p.Annotations[caAnnotation] = bundle
	p.setEnv("SSL_CERT_DIR", caDir+":/etc/ssl/certs")
	p.mount(corev1.VolumeMount{Name: "ca", MountPath: caDir, ReadOnly: true},
		corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{{
			Path: "ca.pem", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + caAnnotation + "']"},
		}}}})
}

// resources lays the user's values over the defaults. A default gives way where
// it would put a request above its limit.
func resources(c *v1alpha1.Compute, defaults v1alpha1.Resources) corev1.ResourceRequirements {
	r := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for name, request := range defaults.Requests {
		if limit, ok := c.Resources.Limits[name]; ok && limit.Cmp(request) < 0 {
			request = limit
		}
		r.Requests[name] = request
	}
	for name, limit := range defaults.Limits {
		if request, ok := c.Resources.Requests[name]; ok && request.Cmp(limit) > 0 {
			limit = request
		}
		r.Limits[name] = limit
	}
	maps.Copy(r.Requests, c.Resources.Requests)
	maps.Copy(r.Limits, c.Resources.Limits)
	// The API server rounds so, and a Deployment that differs is written again.
	for _, list := range []corev1.ResourceList{r.Requests, r.Limits} {
		for name, amount := range list {
			amount.RoundUp(resource.Milli)
			list[name] = amount
		}
	}
	if c.GPUs > 0 {
		gpus := *resource.NewQuantity(int64(c.GPUs), resource.DecimalSI)
		r.Requests[GPU], r.Limits[GPU] = gpus, gpus
	}
	return r
}

// modelRequests fits a model of the given size in bytes. There is no CPU limit,
// so a pod uses the cores that its node has free.
func modelRequests(size int64) corev1.ResourceList {
	cpu := "500m"
	if size < 64<<20 {
		cpu = "100m"
	}
	return corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(cpu),
		corev1.ResourceMemory: mebibytes(256 + 2*(size>>20)),
	}
}

func mebibytes(n int64) resource.Quantity {
	const most = 1 << 30 // a size comes from a Job, and must not overflow
	return *resource.NewQuantity(min(n, most)<<20, resource.BinarySI)
}
