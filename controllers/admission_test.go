package controllers_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/manifest"
	"unirvqa.io/unirvqa/api/v1alpha1"
)

// load reads an object as `unirvqa serve -f` does.
func load(t *testing.T, u *unstructured.Unstructured) (*manifest.Set, error) {
	data, err := u.MarshalJSON()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "object.json")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return manifest.Load(path)
}

func TestClusterAndLaptopRefuseTheSameManifests(t *testing.T) {
	w := newNamespace(t)
	const model, source = "modelRef: {name: m}, ", "{name: a, configMap: {name: c}}"
	long := strings.Repeat("a", 64)
	for _, c := range []struct {
		ref
		spec, complaint string
	}{
		{tiny, "", "exactly one of preset and source"},
		{tiny, "preset: base, source: {volume: {claimName: c}}", "exactly one of preset and source"},
		{tiny, "preset: huge", `Unsupported value: "huge"`},
		{tiny, "preset: base, precision: fp16", `Unsupported value: "fp16"`},
		{tiny, "source: {volume: {claimName: c}}, parts: {reader: {repo: a/b}}", "parts go with a preset"},
		{tiny, "preset: base, parts: {reader: {repo: ../x}}", "parts.reader.repo"},
		{tiny, "source: {}", "exactly one of huggingFace, bucket, oci and volume"},
		{tiny, "source: {oci: {url: 'oci://host/a:v1'}}", "given apart"},
		{tiny, "source: {huggingFace: {repo: ../x}}", "source.huggingFace.repo"},
		{tiny, "source: {volume: {claimName: c, path: a/../../b}}", "must be relative"},
		{tiny, "source: {volume: {claimName: c, path: /etc}}", "must be relative"},
		{tiny, "preset: base, import: {gpus: 1}", "import.gpus"},
		{ref{tiny.kind, long}, "preset: base", "at most 63 characters"},

		{kb, "sources: []", "at least 1 items"},
		{kb, "sources: [{name: a}]", "exactly one of inline, configMap, git"},
		{kb, "sources: [{name: a, volume: {claimName: c}, flux: {kind: Bucket, name: b}}]", "exactly one of inline, configMap, git"},
		{kb, "sources: [{name: a, git: {url: 'file:///var/run/secrets'}}]", "must be https://"},
		{kb, "sources: [{name: a, git: {url: 'https://me:key@host/a.git'}}]", "credentials in secretRef"},
		{kb, "sources: [{name: a, git: {url: 'ssh://me:key@host/a.git'}}]", "credentials in secretRef"},
		{kb, "sources: [{name: a, git: {url: 'git@host:a.git', branch: b, tag: t}}]", "a tag cannot be given"},
		{kb, "sources: [{name: a, git: {url: 'https://host/a.git', commit: abc123}}]", "git.commit"},
		{kb, "sources: [{name: a, http: {url: 'https://me:key@host/a.pdf'}}]", "credentials in secretRef"},
		{kb, "sources: [{name: a, http: {url: 'https://host/a.pdf', digest: 'md5:00'}}]", "http.digest"},
		{kb, "sources: [{name: a, bucket: {bucketName: b, endpoint: 'https://host?sig=key'}}]", "credentials in secretRef"},
		{kb, "sources: [{name: a, bucket: {bucketName: b, provider: azure}}]", "needs an endpoint"},
		{kb, "sources: [{name: a, bucket: {bucketName: b, workloadIdentity: true, secretRef: {name: s}}}]", "at most one of"},
		{kb, "sources: [{name: a, volume: {claimName: c, path: ../secrets}}]", "must be relative"},
		{kb, "sources: [{name: a, flux: {kind: GitRepository, name: g, namespace: theirs}}]", "flux.namespace"},
		{kb, "build: {shards: 101}, sources: [" + source + "]", "build.shards"},
		{kb, "sources: [" + source + ", " + source + "]", "Duplicate value"},
		{kb, "sources: [{name: a, inline: [{name: ../x.txt, text: t}]}]", "inline[0].name"},
		{kb, "sources: [{name: a, configMap: {name: c, namespace: theirs}}]", "configMap.namespace"},
		{kb, "sources: [{name: a, configMap: {name: theirs/c}}]", "configMap.name"},
		{kb, "interval: 1s, sources: [" + source + "]", "at least 10s"},
		{kb, "interval: soon, sources: [" + source + "]", "at least 10s"},
		{kb, "build: {gpus: -1}, sources: [" + source + "]", "build.gpus"},
		{ref{kb.kind, long}, "sources: [" + source + "]", "at most 63 characters"},

		{ep, "", "modelRef: Required"},
		{ep, "modelRef: {name: m, namespace: theirs}", "modelRef.namespace"},
		{ep, model + "knowledgeBaseRefs: [{name: a}, {name: a}]", "Duplicate value"},
		{ep, model + "retrieval: {mode: always}", `Unsupported value: "always"`},
		{ep, model + "retrieval: {topK: 0}", "retrieval.topK"},
		{ep, model + "retrieval: {threshold: 1.5}", "retrieval.threshold"},
		{ep, model + "retrieval: {minConfidence: 70}", "retrieval.minConfidence"},
		{ep, model + "retrieval: {groundedOnly: true}", "needs knowledgeBaseRefs"},
		{ep, model + "knowledgeBaseRefs: [{name: a}], retrieval: {groundedOnly: true, mode: Never}", "could give no answer"},
		{ep, model + "scaling: {minReplicas: 11}", "may not exceed maxReplicas"},
		{ep, model + "scaling: {idleTimeout: 5 minutes}", "at least 1s"},
		{ep, model + "auth: {oidc: {issuer: 'http://id.example.org', audience: a}}", "oidc.issuer"},
		{ep, model + "traffic: {corsOrigins: [example.org]}", "corsOrigins"},
		{ep, model + "gate: {minScore: 0.5}", "exactly one of inline, configMap, git"},
		{ep, model + "gate: {volume: {claimName: c}, questions: ../q.jsonl}", "gate.questions"},
		{ep, model + "canary: {percent: 80}", "canary.percent"},
		{ep, model + "pod: {resources: {limits: {memory: lots}}}", "limits.memory"},
		{ep, model + "pod: {volumes: [{hostPath: {path: /}}]}", "pod.volumes"},
		{ref{ep.kind, "zoo-candidate"}, model, "may not end in -candidate"},
		{ref{ep.kind, long}, model, "at most 63 characters"},
	} {
		u := w.object(c.ref, "spec: {"+c.spec+"}")
		_, err := load(t, u)
		require.ErrorContains(t, err, c.complaint, c.spec)
		require.ErrorContains(t, admin.Create(w.ctx, u, client.DryRunAll), c.complaint, c.spec)
	}
}

func TestClusterAndLaptopGiveTheSameDefaults(t *testing.T) {
	w := newNamespace(t)
	body := "spec: {modelRef: {name: m}, gate: {configMap: {name: g}}, canary: {}, traffic: {rateLimit: {requestsPerMinute: 1}}}"
	set, err := load(t, w.object(ep, body))
	require.NoError(t, err)
	w.apply(ep, body)
	spec := w.endpoint().Spec
	require.Equal(t, spec, set.Endpoints[0].Spec)
	require.Equal(t, v1alpha1.Retrieval{Mode: "Adaptive", TopK: 5}, spec.Retrieval)
}

// One object that does not decode would stop the manager's and the gateway's
// watches for every namespace.
func TestWhateverIsAdmittedDecodes(t *testing.T) {
	w := newNamespace(t)
	var admitted int
	for _, spec := range []string{
		"scaling: {idleTimeout: 1.5h}", "scaling: {idleTimeout: 1d}", "scaling: {idleTimeout: 9999999h}", "canary: {duration: P1D}",
		"canary: {minRequests: 4294967296}", "scaling: {minReplicas: 4294967296}", "traffic: {rateLimit: {requestsPerMinute: 4294967296}}",
		"pod: {resources: {limits: {cpu: '1e1.5'}}}", "pod: {resources: {requests: {cpu: '1e99999999999999999999'}}}",
		"pod: {resources: {limits: {cpu: '+.5E+1'}}}", "pod: {resources: {limits: {cpu: '1.Ki'}}}", "pod: {resources: {limits: {cpu: 3}}}",
		"pod: {tolerations: [{tolerationSeconds: 1e30}]}", "traffic: {rateLimit: {requestsPerMinute: 1, burst: 4294967296}}",
	} {
		u := w.object(ep, "spec: {modelRef: {name: m}, "+spec+"}")
		if admin.Create(w.ctx, u, client.DryRunAll) == nil {
			admitted++
			data, err := u.MarshalJSON()
			require.NoError(t, err)
			assert.NoError(t, json.Unmarshal(data, &v1alpha1.Endpoint{}), spec)
		}
	}
	require.GreaterOrEqual(t, admitted, 2)
}

// user gives a client that may write our kinds, and has the further rules.
func (w *world) user(name, rules string) client.Client {
	w.apply(ref{"Role", name}, "rules: [{apiGroups: [unirvqa.io], resources: ['*'], verbs: ['*']}, "+rules+"]")
	w.apply(ref{"RoleBinding", name}, fmt.Sprintf("{roleRef: {kind: Role, name: %s}, subjects: [{kind: User, name: %[1]s}]}", name))
	as := rest.CopyConfig(cluster)
	as.Impersonate.UserName = name
	c, err := client.New(as, client.Options{})
	require.NoError(w.t, err)
	return c
}

func TestWritingOurKindsGivesNoNewRight(t *testing.T) {
	w := newNamespace(t)
	author := w.user("author", "{apiGroups: [''], resources: [configmaps], resourceNames: [open], verbs: [get]},"+
		"{apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories], resourceNames: [open], verbs: [get]}")
	owner := w.user("owner", "{apiGroups: [''], resources: [configmaps, pods], verbs: [get, create]}, {apiGroups: [source.toolkit.fluxcd.io], resources: ['*'], verbs: [get]}")
	create := func(c client.Client, r ref, spec string) error {
		return c.Create(w.ctx, w.object(r, "spec: {"+spec+"}"), client.DryRunAll)
	}
	sources := func(open int, last string) string {
		list := "sources: [{name: inline, inline: [{name: a.txt, text: a}]}"
		for i := range open {
			list += fmt.Sprintf(", {name: s%d, configMap: {name: open}}", i)
		}
		return list + ", {name: last, configMap: {name: " + last + "}}]"
	}
	// mixed has ConfigMaps as sources does, some Flux sources, and one more source.
	mixed := func(open int, last string) string {
		list := strings.TrimSuffix(sources(7, "open"), "]")
		for i := range open {
			list += fmt.Sprintf(", {name: f%d, flux: {kind: GitRepository, name: open}}", i)
		}
		return list + ", {name: more, " + last + "}]"
	}
	const model, pods, secret = "modelRef: {name: m}, ", "the right to create pods", "secretRef: {name: s}"
	w.eventually(func() error {
		return errors.Join(create(author, kb, mixed(8, "git: {url: 'https://host/a.git'}")), create(author, tiny, "preset: base"),
			create(author, tiny, "source: {bucket: {bucketName: public, workloadIdentity: false}}"), create(owner, ep, model))
	})
	w.until("the policy is in force", func() bool { return apierrors.IsForbidden(create(author, kb, sources(0, "closed"))) })

	for _, c := range []struct {
		ref
		spec, complaint string
	}{
		{tiny, "source: {huggingFace: {repo: a/b, secretRef: {name: s}}}", pods},
		{tiny, "source: {volume: {claimName: c}}", pods},
		{tiny, "preset: base, import: {serviceAccountName: admin}", pods},
		{tiny, "preset: base, import: {image: mine}", pods},
		{kb, "build: {image: mine}, " + sources(0, "open"), pods},
		{tiny, "source: {bucket: {bucketName: b, " + secret + "}}", pods},
		{tiny, "source: {bucket: {bucketName: b, workloadIdentity: true}}", pods},
		{tiny, "source: {oci: {url: 'oci://host/a', " + secret + "}}", pods},
		{kb, mixed(8, "git: {url: 'https://host/a.git', "+secret+"}"), pods},
		{kb, mixed(0, "http: {url: 'https://host/a.pdf', "+secret+"}"), pods},
		{kb, mixed(0, "oci: {url: 'oci://host/a', "+secret+"}"), pods},
		{kb, mixed(0, "bucket: {bucketName: b, "+secret+"}"), pods},
		{kb, mixed(0, "bucket: {bucketName: b, workloadIdentity: true}"), pods},
		{kb, mixed(0, "volume: {claimName: c}"), pods},
		{kb, mixed(7, "flux: {kind: GitRepository, name: closed}"), "naming Flux source closed"},
		{kb, mixed(0, "flux: {kind: Bucket, name: open}"), "naming Flux source open"},
		{kb, mixed(54, "flux: {kind: Bucket, name: closed}"), "more than 8 Flux sources"},
		{ep, model + "gate: {volume: {claimName: c}}", pods},
		{ep, model + "gate: {git: {url: 'https://host/a.git', " + secret + "}}", pods},
		{kb, sources(7, "closed"), "naming ConfigMap closed"},
		{kb, sources(62, "closed"), "more than 8 ConfigMaps"},
		{ep, model + "pod: {serviceAccountName: admin}", pods},
		{ep, model + "cache: {claimName: c}", pods},
		{ep, model + "auth: {apiKeySecretRef: {name: s}}", pods},
		{ep, model + "gate: {configMap: {name: closed}}", "naming ConfigMap closed"},
	} {
		require.ErrorContains(t, create(author, c.ref, c.spec), c.complaint, c.spec)
		require.NoError(t, create(owner, c.ref, c.spec), c.spec)
	}

	w.apply(ep, "spec: {"+model+"cache: {claimName: c}}")
	patch := func(json string) error {
		return author.Patch(w.ctx, w.object(ep, ""), client.RawPatch(types.MergePatchType, []byte(json)))
	}
	require.NoError(t, patch(`{"metadata": {"annotations": {"`+v1alpha1.ReconcileAnnotation+`": "now"}}}`))
	require.ErrorContains(t, patch(`{"spec": {"cache": {"path": "theirs"}}}`), pods)
}
