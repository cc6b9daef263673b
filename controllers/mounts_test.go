package controllers_test

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/job"
)

// runPod does the work of one of a Job's pods, with local folders for its mounts.
func (n *node) runPod(j *batchv1.Job, shard int) error {
	spec, err := workload.JobSpec(j)
	if err != nil {
		return err
	}
	spec.Threads, spec.Device = 1, "" // the node's GPU is its CPU
	text, pod := spec.Encode(), j.Spec.Template.Spec
	for _, mount := range pod.Containers[0].VolumeMounts {
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		dir := mount.MountPath
		if claim := volume.PersistentVolumeClaim; claim != nil {
			dir = n.onClaim(claim.ClaimName, mount.SubPath)
		} else if volume.Secret != nil {
			dir, err = n.writeSecret(volume.Secret.SecretName)
		}
		text = strings.ReplaceAll(text, strconv.Quote(mount.MountPath), strconv.Quote(dir))
	}
	return cmp.Or(err, job.Run(n.w.ctx, spec.Kind(), text, job.Options{
		Store: n.w.store.Job(n.w.uid, string(j.UID)), Dir: n.dir, Log: io.Discard,
		Shard: shard, Memory: pod.Containers[0].Resources.Limits.Memory().Value(),
	}))
}

// onClaim is where a path of a claim lies.
func (n *node) onClaim(claim, path string) string { return filepath.Join(n.dir, "claims", claim, path) }

func (n *node) writeSecret(name string) (string, error) {
	var secret corev1.Secret
	dir, err := os.MkdirTemp(n.dir, "secret-")
	err = cmp.Or(err, n.w.client.Get(n.w.ctx, client.ObjectKey{Name: name}, &secret))
	for key, value := range secret.Data {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, key), value, 0o600))
	}
	return dir, err
}
