package workload

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/source"
)

// Each source has a folder of its name in these.
const (
	volumeMounts = "/mnt/sources"
	secretMounts = "/var/run/secrets/unirvqa.io/sources"
)

// The names of the one source of an import and of a gate.
const (
	ModelSource = "model"
	GateSource  = "gate"
)

// Source gives files as a Job of this package finds them. It is false for files
// that only the manager can find: the caller then sets Tree or From.Archive.
func Source(name string, f *v1alpha1.Files) (jobspec.Source, bool) {
	s := jobspec.Source{Name: name}
	if f.SecretRef() != nil {
		s.SecretDir = path.Join(secretMounts, name)
	}
	var remote bool
	s.From, remote = f.Spec(path.Join(volumeMounts, name))
	return s, remote
}

// reach gives the pod what it needs to read a source.
func (p *pod) reach(name string, f *v1alpha1.Files) {
	s, _ := Source(name, f)
	at := corev1.VolumeMount{Name: fmt.Sprintf("source-%d", len(p.Spec.Volumes)), ReadOnly: true}
	switch {
	case f.SecretRef() != nil:
		at.MountPath = s.SecretDir
		p.mount(at, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: f.SecretRef().Name}})
	case f.Volume != nil:
		// The kubelet keeps a subPath inside its volume, even if it is a link.
		at.MountPath, at.SubPath = s.From.Dir, f.Volume.Path
		p.mountClaim(at, f.Volume.ClaimName)
	case f.Bucket != nil && f.Bucket.WorkloadIdentity && f.Bucket.Provider == source.Azure:
		p.Labels["azure.workload.identity/use"] = "true"
	}
}

func (p *pod) reachAll(sources []v1alpha1.Source) {
	for i := range sources {
		p.reach(sources[i].Name, &sources[i].Files)
	}
}

// mountClaim shares a volume among the mounts of a claim: a pod that has one
// claim twice never starts.
func (p *pod) mountClaim(at corev1.VolumeMount, claim string) {
	i := slices.IndexFunc(p.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim
	})
	if i < 0 {
		p.mount(at, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim, ReadOnly: at.ReadOnly}})
		return
	}
	at.Name = p.Spec.Volumes[i].Name
	p.container().VolumeMounts = append(p.container().VolumeMounts, at)
}
