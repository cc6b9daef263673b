//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/charts"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// left is an error while the tenant has any of these kinds.
func (n *tenant) left(kinds string, selector ...string) error {
	if names := n.kubectl(append([]string{"get", kinds, "-o", "name"}, selector...)...); names != "" {
		return fmt.Errorf("%s has %s", n.namespace, names)
	}
	return nil
}

func TestLostStoreRebuildsWhilePodsServe(t *testing.T) {
	n := serveTiny(t)
	processes, before := n.processes(), n.knowledgeBase().Status.Indexes[0]
	n.patch("vqakb/zoo", "{interval: 10s}")

	kubectl(t, "-n", system, "delete", "pod", "-l", "app.kubernetes.io/component=store") // and with it, its emptyDir
	eventually(t, "the index is built again", func() error {
		require.Equal(t, "mice", food(n.answer()))
		if now := n.knowledgeBase().Status.Indexes; len(now) == 0 || now[0].BuiltAt.Equal(&before.BuiltAt) {
			return errors.New("it has not been")
		}
		return nil
	})
	store := storeAsManager(t).In(n.uid())
	eventually(t, "the store holds the serving release", func() error {
		require.Equal(t, "mice", food(n.answer()))
		missing, err := store.Missing(t.Context(), n.endpoint().Status.Serving.Trees()...)
		if len(missing) > 0 {
			return fmt.Errorf("it lacks %v", missing)
		}
		return err
	})
	require.Equal(t, processes, n.processes())

	n.kubectl("delete", "pod", "-l", v1alpha1.EndpointLabel+"=zoo")
	require.Equal(t, "mice", food(n.answer()), "a new pod fills its cache from the rebuilt store")
}

func TestUninstallWithObjectsInUseLeavesNoPod(t *testing.T) {
	n := serveTiny(t)
	// Kubernetes' collector learns of new CRDs within 30 s. This shows that it has.
	n.kubectl("delete", "vqamodel/tiny")
	eventually(t, "the model's Job is gone", func() error { return n.left("jobs", "-l", v1alpha1.JobLabel+"=import") })

	require.NoError(t, uninstall())
	eventually(t, "no workload is left", func() error { return n.left("deployments,jobs,pods") })
	require.NotContains(t, kubectl(t, "get", "namespaces,crds,clusterroles,clusterrolebindings,validatingadmissionpolicies", "-o", "name"), "unirvqa")
}

// This is the cluster of a cautious company: the operator is confined to one
// namespace, and reaches a hub and a bucket only through a proxy and a private CA.
func TestHelmInstallOnALockedDownCluster(t *testing.T) {
	require.NoError(t, uninstall())
	n, outside := newNamespace(t), newNamespace(t)
	company := startCompany(t)
	values := filepath.Join(t.TempDir(), "values.yaml")
	require.NoError(t, os.WriteFile(values, fmt.Appendf(nil, `
image: %s
imagePullSecrets: [registry]
namespaces: [%s]
labels: {team: zoo}
annotations: {example.com/cost-centre: "7"}
proxy: {https: %q}
caBundle: %q
hubMirror: https://hub.example.com
manager: {replicas: 2}
store:
  bucket: s3://%s?region=us-east-1&use_path_style=true&endpoint=https://s3.example.com
  credentialsSecret: bucket`, image, n.namespace, company.proxy, company.authority, company.s3.Bucket), 0o600))

	kubectl(t, "create", "namespace", system)
	t.Cleanup(func() {
		installed = "" // and Helm leaves CRDs, which the next install takes over
		_, _ = command("", "helm", "uninstall", "unirvqa", "-n", system)
		kubectl(t, "delete", "namespace", system, "--timeout="+patience.String())
	})
	kubectl(t, "-n", system, "create", "secret", "generic", "bucket", "--from-literal=AWS_EC2_METADATA_DISABLED=true",
		"--from-literal=AWS_ACCESS_KEY_ID="+sourcetest.User, "--from-literal=AWS_SECRET_ACCESS_KEY="+sourcetest.Password)
	helm(t, "install", "unirvqa", repository("charts/unirvqa"), "-n", system, "-f", values)
	waitForOperator(t)
	n.gateway = serviceURL(t, "unirvqa-gateway")

	outside.applyTiny()
	n.applyTiny()
	require.Contains(t, n.waitFor("vqamodel/tiny", v1alpha1.ConditionReady, v1alpha1.ReasonCrashLoop), "401")
	n.kubectl("create", "secret", "generic", "hub", "--from-literal=token="+hubToken)
	n.patch("vqamodel/tiny", "{source: {huggingFace: {secretRef: {name: hub}}}, import: {serviceAccountName: caller}}")
	n.waitFor("vqaep/zoo", v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	n.waitForFood("mice")

	t.Run("every pod has the settings", func(t *testing.T) {
		all := append(pods(t, system, ""), pods(t, n.namespace, "")...)
		require.GreaterOrEqual(t, len(all), 7)
		for _, pod := range all {
			require.Equal(t, []string{"zoo", "7", "registry"},
				[]string{pod.Labels["team"], pod.Annotations["example.com/cost-centre"], pod.Spec.ImagePullSecrets[0].Name}, pod.Name)
		}
	})
	t.Run("other namespaces are out of reach", func(t *testing.T) {
		require.EqualValues(t, -1, outside.endpoint().Status.ObservedGeneration)
		rights := func(namespace, account string) string {
			return kubectl(t, "-n", namespace, "auth", "can-i", "--list", "--as", "system:serviceaccount:"+system+":unirvqa-"+account)
		}
		for _, account := range []string{"manager", "gateway", "store"} {
			require.Contains(t, rights(n.namespace, account), "pods")
			require.NotRegexp(t, `pods|secrets|configmaps|deployments|jobs|unirvqa\.io`, rights(outside.namespace, account))
		}
	})

	// The bucket outlives the store's pod, and the second manager takes over.
	leader := func() string {
		pod, _, _ := strings.Cut(*get[coordinationv1.Lease](t, "-n", system, "lease", "unirvqa-manager").Spec.HolderIdentity, "_")
		return pod
	}
	first, bundle := leader(), n.kubectl("get", "vqamodel/tiny", "-o", "jsonpath={.status.bundle}")
	kubectl(t, "-n", system, "delete", "pod", first, pods(t, system, "app.kubernetes.io/component=store")[0].Name)
	n.setNotes("fish")
	n.waitForFood("fish")
	require.NotEqual(t, first, leader())
	require.EqualValues(t, 1, n.knowledgeBase().Status.Indexes[0].Encoded)
	require.Equal(t, bundle, n.kubectl("get", "vqamodel/tiny", "-o", "jsonpath={.status.bundle}"))
	require.True(t, company.bucketHolds(t, n.uid()))

	n.kubectl("delete", "vqa", "--all")
	eventually(t, "the bucket is empty", func() error {
		if company.bucketHolds(t, n.uid()) {
			return errors.New("it is not")
		}
		return nil
	})
	helm(t, "uninstall", "unirvqa", "-n", system)
	outside.kubectl("delete", "vqa", "--all", "--timeout="+patience.String()) // with no operator to help
}

func helm(t *testing.T, args ...string) string {
	t.Helper()
	out, err := command("", "helm", args...)
	require.NoError(t, err)
	return out
}

func TestKustomizeHelmAndManifestInstallTheSame(t *testing.T) {
	require.NoError(t, uninstall())
	overlay := t.TempDir()
	base, err := filepath.Abs(repository("config/default"))
	require.NoError(t, err)
	base, err = filepath.Rel(overlay, base)
	require.NoError(t, err)
	colon := strings.LastIndex(image, ":")
	require.NoError(t, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"),
		fmt.Appendf(nil, "{resources: [%s], images: [{name: localhost/unirvqa, newName: %q, newTag: %q}]}", base, image[:colon], image[colon+1:]), 0o600))
	kubectl(t, "apply", "-k", overlay)
	t.Cleanup(func() { install(t) })
	require.NotContains(t, kubectl(t, "apply", "-k", overlay), "configured", "a second apply changes nothing")

	manifest, err := charts.Install([]byte("image: " + image))
	require.NoError(t, err)
	chart := helm(t, "template", "unirvqa", repository("charts/unirvqa"), "-n", system, "--include-crds", "--set", "image="+image)
	for _, same := range []string{string(manifest), chart} {
		changes, err := tryKubectl(same, "diff", "-f", "-")
		require.NoError(t, err, changes)
	}

	n := newNamespace(t)
	n.apply(`{apiVersion: unirvqa.io/v1alpha1, kind: UniRVQAModel, metadata: {name: tiny}, spec: {source: {volume: {claimName: absent}}}}`)
	require.Contains(t, n.waitFor("vqamodel/tiny", v1alpha1.ConditionReady, v1alpha1.ReasonUnschedulable), `"absent" not found`)
	job := get[batchv1.JobList](t, "-n", n.namespace, "jobs").Items[0]
	require.Equal(t, image, job.Spec.Template.Spec.Containers[0].Image, "Jobs follow the manager's image")
}

func TestIngressExampleNamesTheGatewaysPort(t *testing.T) {
	t.Parallel()
	install(t)
	backend := kubectl(t, "apply", "--dry-run=server", "-f", repository("config/examples/ingress.yaml"),
		"-o", "jsonpath={..service.name} {..service.port.name}")
	require.Equal(t, backend, kubectl(t, "-n", system, "get", "service", "unirvqa-gateway", "-o", "jsonpath={.metadata.name} {.spec.ports[0].name}"))
}
