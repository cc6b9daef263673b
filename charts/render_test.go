package charts

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"unirvqa.io/unirvqa/controllers/workload"
)

// find decodes the rendered document that has both lines.
func find[T any](t *testing.T, values, kind, name string) (object T) {
	manifest, err := Install([]byte(values))
	require.NoError(t, err)
	for document := range bytes.SplitSeq(manifest, []byte("\n---\n")) {
		if bytes.Contains(document, []byte("\nkind: "+kind+"\n")) && bytes.Contains(document, []byte("\n  name: "+name+"\n")) {
			require.NoError(t, yaml.UnmarshalStrict(document, &object))
			return object
		}
	}
	t.Fatalf("there is no %s %s", kind, name)
	return object
}

const unusual = `
gpuImage: cuda
otlpEndpoint: http://collector:4318
proxy: {http: "http://a:$(b)@proxy", noProxy: example.org}
labels: {app.kubernetes.io/component: mine, version: "1"}
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
fsGroup: 2000000
gateway: {tlsSecret: tls, trustedProxies: [10.0.0.0/8]}
store: {claimName: artifacts, credentialsSecret: keys}`

func TestManagerReadsTheSettingsThatTheChartWrites(t *testing.T) {
	s, err := workload.ParseSettings([]byte(find[corev1.ConfigMap](t, unusual, "ConfigMap", "unirvqa-settings").Data["settings.yaml"]), Namespace)
	require.NoError(t, err)
	require.Equal(t, workload.Proxy{HTTP: "http://a:$(b)@proxy", NoProxy: ".svc,.cluster.local,.cluster.local.,example.org"}, s.Proxy)
	require.Equal(t, []any{"cuda", "https://unirvqa-gateway.unirvqa-system.svc", int64(2000000)}, []any{s.GPUImage, s.GatewayURL, *s.FSGroup})
}

func TestValuesReachTheOperatorsPods(t *testing.T) {
	for _, component := range []string{"manager", "gateway", "store"} {
		d := find[appsv1.Deployment](t, unusual, "Deployment", "unirvqa-"+component)
		pod := d.Spec.Template
		require.Subset(t, pod.Labels, d.Spec.Selector.MatchLabels)
		require.Equal(t, []string{"1", "system"}, []string{pod.Labels["version"], pod.Spec.NodeSelector["pool"]})
		require.Contains(t, pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "HTTP_PROXY", Value: "http://a:$$(b)@proxy"})
		require.Nil(t, pod.Spec.SecurityContext.RunAsUser)
		require.Equal(t, component == "store", pod.Spec.SecurityContext.FSGroup != nil)
		require.Len(t, pod.Spec.Containers[0].VolumeMounts, len(pod.Spec.Volumes))
	}
}

func TestMisspeltValueIsRefused(t *testing.T) {
	_, err := Install([]byte("store: {claim: artifacts}"))
	require.ErrorContains(t, err, "the chart has no value store.claim")
}
