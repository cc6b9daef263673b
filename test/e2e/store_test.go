//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// storeAsManager looks into the store with the manager's rights.
func storeAsManager(t *testing.T) *artifact.Client {
	token := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(token, []byte(kubectl(t, "-n", system, "create", "token", "unirvqa-manager", "--audience", artifact.Audience)), 0o600))
	client, err := artifact.New(artifact.Options{URL: serviceURL(t, "unirvqa-store"), TokenFile: token})
	require.NoError(t, err)
	return client
}

func (n *tenant) uid() string {
	return string(get[corev1.Namespace](n.t, "namespace", n.namespace).UID)
}

// runBuild runs a build Job of the tenant's own making, as a user id that the
// image does not know, and gives its exit code and last words.
func (n *tenant) runBuild(model string) *corev1.ContainerStateTerminated {
	spec := jobspec.Spec{Build: &jobspec.Build{Model: model}}
	n.apply(`
apiVersion: batch/v1
kind: Job
metadata: {name: own}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true, runAsUser: 1000770000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: job
          image: %s
          args: [job, build]
          env: [{name: %s, value: %q}, {name: %s, value: "http://unirvqa-store.%s.svc"}]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: work, mountPath: %s}, {name: token, mountPath: %s}]
      volumes:
        - {name: work, emptyDir: {}}
        - {name: token, projected: {sources: [{serviceAccountToken: {audience: %s, path: token}}]}}`,
		image, jobspec.Env, spec.Encode(), artifact.EnvURL, system, jobspec.WorkDir, filepath.Dir(artifact.DefaultTokenFile), artifact.Audience)
	var ended *corev1.ContainerStateTerminated
	eventually(n.t, "the tenant's own Job ends", func() error {
		for _, pod := range pods(n.t, n.namespace, "job-name=own") {
			for _, container := range pod.Status.ContainerStatuses {
				if ended = container.State.Terminated; ended != nil {
					return nil
				}
			}
		}
		return errors.New("it has not")
	})
	return ended
}

// podToken gives the token that the kubelet would project into a pod.
func (n *tenant) podToken(pod corev1.Pod, audience string) string {
	return n.kubectl("create", "token", pod.Spec.ServiceAccountName, "--audience", audience, "--bound-object-kind", "Pod", "--bound-object-name", pod.Name)
}

func TestTenantsAreKeptApart(t *testing.T) {
	t.Parallel()
	owner, other := serveTiny(t), newTenant(t)
	serving := owner.endpoint().Status.Serving

	owner.kubectl("create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor")
	require.Contains(t, owner.kubectl("auth", "can-i", "--list", "--as=editor"), "endpoints.unirvqa.io/answer")
	require.NotContains(t, other.kubectl("auth", "can-i", "--list", "--as=editor"), "unirvqa.io")

	own := owner.runBuild(serving.Model)
	require.Zero(t, own.ExitCode, own.Message)
	require.Contains(t, other.runBuild(serving.Model).Message, artifact.ErrNotFound.Error())

	ownersPod, othersPod := owner.pods()[0], pods(t, other.namespace, "job-name=own")[0]
	ownersToken, othersToken := owner.podToken(ownersPod, artifact.Audience), other.podToken(othersPod, artifact.Audience)
	store := serviceURL(t, "unirvqa-store") + "/v1/namespaces/"
	uid, index := owner.uid(), "/trees/"+serving.Generations[0].Digest
	for _, c := range []struct {
		who, token, method, url string
		want                    int
	}{
		{"the owner's pod", ownersToken, "GET", store + uid + index, http.StatusOK},
		{"the owner's pod, writing", ownersToken, "PUT", store + "self/jobs/self/result", http.StatusForbidden},
		{"the owner's pod, for another audience", owner.podToken(ownersPod, "elsewhere"), "GET", store + uid + index, http.StatusUnauthorized},
		{"the owner's caller", owner.token, "GET", store + uid + index, http.StatusUnauthorized},
		{"an account with no pod", owner.kubectl("create", "token", "caller", "--audience", artifact.Audience), "GET", store + uid + index, http.StatusForbidden},
		{"the other's Job", othersToken, "GET", store + uid + index, http.StatusForbidden},
		{"the other's Job, at home", othersToken, "GET", store + "self" + index, http.StatusNotFound},
		{"the other's Job, writing its result", othersToken, "PUT", store + "self/jobs/self/result", http.StatusOK},
		{"the other's Job, writing another's", othersToken, "PUT", store + "self/jobs/" + uid + "/result", http.StatusForbidden},
		{"the other's Job, removing", othersToken, "DELETE", store + uid, http.StatusForbidden},
		{"the other's caller, at the gateway", other.token, "POST", owner.url() + "/v1/answer", http.StatusForbidden},
	} {
		status, reply, err := send(c.method, c.url, c.token, []byte("{}"))
		require.NoError(t, err)
		require.Equal(t, c.want, status, "%s: %s", c.who, reply)
	}
}

func TestDeletionLeavesNothing(t *testing.T) {
	t.Parallel()
	byObjects, byNamespace := newTenant(t), newTenant(t)
	tenants, store := []*tenant{byObjects, byNamespace}, storeAsManager(t)
	var uids []string
	for _, n := range tenants {
		n.applyTiny()
		uids = append(uids, n.uid())
	}
	for _, n := range tenants {
		n.waitFor("vqaep/zoo", v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	}
	stored, err := store.Namespaces(t.Context())
	require.NoError(t, err)
	require.Subset(t, stored, uids)

	kubectl(t, "delete", "namespace", byNamespace.namespace, "--wait=false")
	byObjects.kubectl("delete", "vqamodel/tiny", "vqakb/zoo", "vqaep/zoo")
	eventually(t, "no workload or artifact is left", func() error {
		for _, n := range tenants {
			if err := n.left("deployments,jobs,pods"); err != nil {
				return err
			}
		}
		stored, err := store.Namespaces(t.Context())
		if slices.Contains(stored, uids[0]) || slices.Contains(stored, uids[1]) {
			return fmt.Errorf("the store has %v, and should lack %v", stored, uids)
		}
		return err
	})
	kubectl(t, "wait", "--for=delete", "namespace/"+byNamespace.namespace, "--timeout="+patience.String())
}
