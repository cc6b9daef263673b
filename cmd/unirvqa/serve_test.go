package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

const serveKey = "0123456789abcdef0123"

// serveFixture gives `unirvqa serve` the tiny model and a cache of its own.
func serveFixture(t *testing.T) (model string, file func(name, text string) string) {
	modeltest.Open(t) // loads ONNX Runtime from the user's cache
	t.Setenv("UNIRVQA_CACHE", t.TempDir())
	dir := t.TempDir()
	return modeltest.Bundle(t), func(name, text string) string {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
}

// startServe runs the command until stop, and returns its address or its error.
func startServe(t *testing.T, args ...string) (url string, stop func() error, err error) {
	ctx, cancel := context.WithCancel(t.Context())
	stderr, toStderr := io.Pipe()
	cmd := rootCommand()
	cmd.SetArgs(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...))
	cmd.SetErr(toStderr)
	ended := make(chan error)
	go func() {
		err := cmd.ExecuteContext(ctx)
		toStderr.Close()
		ended <- err
	}()
	stop = sync.OnceValue(func() error { cancel(); return <-ended })
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if rest, ok := strings.CutPrefix(lines.Text(), "serving release "); ok {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			t.Cleanup(func() { require.NoError(t, stop()) })
			return strings.Fields(rest)[2], stop, nil
		}
	}
	return "", stop, stop()
}

// curlAnswer asks as the docs do, and returns the status and any answer.
func curlAnswer(t *testing.T, url string, args ...string) (status string, result answer.Result) {
	t.Helper()
	out, err := exec.Command("curl", append(args, "-sS", "--noproxy", "*", "-w", "%{http_code}", url+"/v1/answer",
		"-F", "image=@"+modeltest.Path("examples", "zoo", "photos", "rocket.jpg"), "-F", "question=What does it eat?")...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	body, code := out[:len(out)-3], out[len(out)-3:]
	require.NoError(t, json.Unmarshal(body, &result))
	return string(code), result
}

func TestServeAnswersCurlAndExportsTraces(t *testing.T) {
	model, _ := serveFixture(t)
	traces := make(chan string, 10)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		traces <- r.URL.Path + " " + string(body)
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	index, args := t.TempDir(), []string{"--model", model, "--retrieval", "always", "--top-k", "3"}

	url, stop, err := startServe(t, append(args, "--index", index, "--knowledge", modeltest.Path("examples", "zoo", "knowledge"))...)
	require.NoError(t, err)
	status, first := curlAnswer(t, url)
	require.Equal(t, "200", status)
	require.Len(t, first.Passages, 3)
	require.NoError(t, stop())
	require.Len(t, traces, 1)
	require.Regexp(t, `(?s)^/v1/traces .*unirvqa\.release`, <-traces)

	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "")
	url, _, err = startServe(t, append(args, "--index", index)...)
	require.NoError(t, err)
	_, second := curlAnswer(t, url, "-H", "Transfer-Encoding: chunked", "-H", "Expect: 100-continue")
	second.Timings = first.Timings
	require.Equal(t, first, second)
}

func TestServeWithTLSKeysAndARate(t *testing.T) {
	model, file := serveFixture(t)
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	certFile := file("tls.crt", string(chain))
	url, _, err := startServe(t, "--model", model, "--tls-cert-file", certFile, "--tls-key-file", file("tls.key", string(key)),
		"--api-key-file", file("keys", serveKey+"\n"), "--requests-per-minute", "1", "--burst", "1")
	require.NoError(t, err)
	require.Contains(t, url, "https://")
	for _, step := range [][2]string{{"not" + serveKey, "401"}, {serveKey, "200"}, {serveKey, "429"}} {
		status, _ := curlAnswer(t, url, "--cacert", certFile, "-H", "Authorization: Bearer "+step[0])
		require.Equal(t, step[1], status)
	}
}

func TestServeTheSamples(t *testing.T) {
	model, _ := serveFixture(t)
	url, _, err := startServe(t, "-f", modeltest.Path("config", "samples"), "--model", model, "--retrieval", "always")
	require.NoError(t, err)
	_, result := curlAnswer(t, url)
	require.NotEmpty(t, result.Passages)
	for _, p := range result.Passages {
		require.Contains(t, []string{"notes/cat.md", "notes/raccoon.md"}, p.Source, "as a build Job names it")
	}
}

const serveManifests = `
apiVersion: unirvqa.io/v1alpha1
kind: Endpoint
metadata: {name: zoo}
spec:
  modelRef: {name: tiny}
  knowledgeBaseRefs: [{name: signs}, {name: notes}]
  retrieval: {mode: Always, topK: 2}
  auth: {apiKeySecretRef: {name: keys}}
  traffic: {corsOrigins: ["https://app.example.org"], rateLimit: {requestsPerMinute: 1, burst: 1}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {app: ` + serveKey + `}}
---
apiVersion: unirvqa.io/v1alpha1
kind: KnowledgeBase
metadata: {name: signs}
spec: {sources: [{name: a, inline: [{name: gate.txt, text: The zoo opens at nine.}]}]}
---
apiVersion: unirvqa.io/v1alpha1
kind: KnowledgeBase
metadata: {name: notes}
spec: {sources: [{name: b, inline: [{name: cat.txt, text: Cats eat mice.}]}]}
`

func TestServeTakesAnEndpointsSettings(t *testing.T) {
	model, file := serveFixture(t)
	url, _, err := startServe(t, "-f", file("zoo.yaml", serveManifests), "--model", model)
	require.NoError(t, err)
	status, _ := curlAnswer(t, url)
	require.Equal(t, "401", status)
	caller := []string{"-H", "Authorization: Bearer " + serveKey, "-H", "Origin: https://app.example.org"}
	_, result := curlAnswer(t, url, caller...)
	require.Len(t, result.Passages, 2)
	require.ElementsMatch(t, []string{"a/gate.txt", "b/cat.txt"}, []string{result.Passages[0].Source, result.Passages[1].Source})
	status, _ = curlAnswer(t, url, caller...)
	require.Equal(t, "429", status)
}

func TestServeDeclinesAsItsEndpointSays(t *testing.T) {
	model, file := serveFixture(t)
	strict := strings.NewReplacer("topK: 2", "minConfidence: 1, groundedOnly: true", "burst: 1", "burst: 9").Replace(serveManifests)
	args := []string{"-f", file("zoo.yaml", strict), "--model", model, "--anonymous"}
	url, _, err := startServe(t, args...)
	require.NoError(t, err)
	_, result := curlAnswer(t, url)
	require.NotEmpty(t, result.Declined)
	for _, looser := range []string{"minConfidence=0.5", "groundedOnly=false"} {
		status, _ := curlAnswer(t, url, "-F", looser)
		require.Equal(t, "400", status, looser)
	}

	url, _, err = startServe(t, append(args, "--min-confidence=0", "--grounded-only=false")...)
	require.NoError(t, err)
	status, result := curlAnswer(t, url)
	require.Equal(t, "200", status)
	require.Empty(t, result.Declined)
}

func TestServeRefusesBeforeItLoadsAModel(t *testing.T) {
	_, file := serveFixture(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	edited := func(name, old, new string) string { return file(name, strings.Replace(serveManifests, old, new, 1)) }
	for _, c := range []struct {
		complaint string
		args      []string
	}{
		{"--anonymous if anybody may", []string{"--listen", ":0"}},
		{"--anonymous if anybody may", []string{"--listen", "0.0.0.0:0"}},
		{"--anonymous if anybody may", []string{"--listen", ":0", "-f", edited("open.yaml", "auth: {", "auth: {anonymous: true, ")}},
		{"HOST:PORT", []string{"--listen", "8080"}},
		{"choose another address", []string{"--listen", taken.Addr().String()}},
		{"reading API keys", []string{"--api-key-file", ""}},
		{"at least 16 characters", []string{"--api-key-file", file("weak", "hunter2")}},
		{"needs both", []string{"--tls-cert-file", "tls.crt"}},
		{"with no path", []string{"--cors-origin", "https://app.example.org/"}},
		{"10.0.0.0/8", []string{"--trusted-proxies", "10.0.0.1"}},
		{"above zero", []string{"--slots", "0"}},
		{"follows no flag", []string{"notes"}},
		{"no such file", []string{"--knowledge", "absent"}},
		{"topK", []string{"-f", edited("k.yaml", "topK: 2", "topK: 51")}},
		{`no KnowledgeBase "absent"`, []string{"-f", edited("kb.yaml", "{name: notes}", "{name: absent}")}},
		{`no Secret "absent"`, []string{"-f", edited("secret.yaml", "{name: keys}", "{name: absent}")}},
		{"the manifests hold default/zoo", []string{"-f", file("zoo.yaml", serveManifests), "--endpoint", "farm"}},
	} {
		_, _, err := startServe(t, append(c.args, "--model", t.TempDir())...)
		require.ErrorContains(t, err, c.complaint, "%q", c.args)
	}
}

func TestServeListensEverywhereWhenTold(t *testing.T) {
	_, file := serveFixture(t)
	for _, flag := range []string{"--anonymous", "--api-key-file=" + file("keys", serveKey)} {
		// Opening the knowledge is the step after taking the port.
		_, _, err := startServe(t, "--listen", ":0", flag, "--knowledge", "absent")
		require.ErrorIs(t, err, os.ErrNotExist)
	}
}
