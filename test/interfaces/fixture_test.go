// Package interfaces tests the server with the programs that people call it
// from: OpenAI's own clients, and a browser.
package interfaces

import (
	"bytes"
	"context"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway"
	"unirvqa.io/unirvqa/gateway/auth"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
	"unirvqa.io/unirvqa/runtime/pod"
	"unirvqa.io/unirvqa/runtime/pod/ticket"
	"unirvqa.io/unirvqa/runtime/release"
	"unirvqa.io/unirvqa/runtime/server"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/observe"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

const (
	apiKey = "test-0123456789abcdef"
	// hostile would run, load or restyle something if a page took it for markup.
	hostile = `🦝<img src=x onerror="window.pwned=1"><script>window.pwned=1</script></p><style>*{display:none}</style>&amp;` + "\u202e"
)

var (
	quiet     = slog.New(slog.DiscardHandler)
	photoPath = modeltest.Path("examples", "zoo", "photos", "raccoon.jpg")
)

// engine is the tiny model over the example's knowledge. Its weights are random,
// so a few questions get set replies, of the kinds that a trained model gives.
type engine struct{ *answer.Engine }

func newEngine(t *testing.T) engine {
	m, dir := modeltest.Open(t), t.TempDir()
	_, err := knowledge.SyncPaths(t.Context(), dir, []string{modeltest.Path("examples", "zoo", "knowledge")},
		knowledge.SyncOptions{Retriever: m.Retriever(), Linker: m.Linker()})
	require.NoError(t, err)
	index, err := knowledge.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, index.Close()) })
	e, err := answer.New(t.Context(), m, []*knowledge.Index{index})
	require.NoError(t, err)
	return engine{e}
}

func (e engine) Answer(ctx context.Context, req answer.Request) (*answer.Result, error) {
	switch req.Question {
	case "cited":
		return cited("fresh crayfish", "Raccoon", "https://example.org/raccoon"), nil
	case "hostile":
		return hostileResult(), nil
	case "size":
		size, format, err := image.DecodeConfig(bytes.NewReader(req.Image))
		return cited(fmt.Sprintf("%s %dx%d", format, size.Width, size.Height), "", ""), err
	}
	return e.Engine.Answer(ctx, req)
}

func cited(said, title, link string) *answer.Result {
	text := "🦝 It eats " + said + "."
	return &answer.Result{
		Answer: said, Form: answer.Short, Confidence: 0.9, Retrieved: true, Grounded: true,
		Guess:      answer.Guess{Answer: "berries", Confidence: 0.25},
		Reflection: answer.Reflection{Threshold: 0.7, Reason: "The guess is unsure."},
		Support:    &answer.Support{Passage: "p", Text: text, Marks: []answer.Span{{Start: 10, End: 10 + len([]rune(said))}}},
		Matches:    []answer.Match{},
		Passages:   []answer.Passage{{ID: "p", Source: "raccoon.md", Title: title, Link: link, Text: text, Matched: []answer.Span{{Start: 5, End: 9}}}},
		Timings:    answer.Timings{Guess: 100, Search: 20, Graph: 5, Total: 125},
	}
}

func hostileResult() *answer.Result {
	r, triple := cited(hostile, hostile, "javascript:window.pwned=1"), document.Triple{Head: hostile, Relation: hostile, Tail: hostile}
	r.Subject, r.Guess.Answer, r.Reflection.Reason = hostile, hostile, hostile
	r.Matches = []answer.Match{{Title: hostile, Link: " JavaScript:window.pwned=1", Thumbnail: "/thumbnail.png"}}
	r.Passages = append(r.Passages, answer.Passage{
		Source: hostile, Heading: hostile, Sheet: hostile, Answer: hostile, Triple: &triple, Link: "data:text/html," + hostile,
		Text:    hostile + string(bytes.Repeat([]byte("W"), 500)),
		Matched: []answer.Span{{Start: 8, End: 20}, {Start: -3, End: 12}, {Start: 30, End: 25}, {Start: 600, End: 9000}},
	})
	r.Graph = &answer.GraphTrace{
		Top: []answer.Choice{{Answer: hostile, Head: hostile}}, Head: hostile, Caption: hostile,
		Concepts: []answer.Concept{{Name: hostile, From: []string{hostile}}},
		Triples:  []answer.CitedTriple{{Triple: triple, Passage: "p", Source: hostile}},
	}
	return r
}

func listen(t *testing.T, handler http.Handler) *httptest.Server {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s
}

// serveLocally gives the address of what `unirvqa serve` runs.
func serveLocally(t *testing.T, e engine, keys *access.Keys) string {
	backend := server.NewLocal(e, "r-1", answer.Settings{}, server.LocalOptions{
		Name: "zoo", Keys: keys, Slots: 2, Queue: queue.Limits{Requests: 16, Bytes: 64 << 20}, HoldTimeout: time.Minute,
	})
	return listen(t, server.New(backend, observe.NewRegistry(), quiet)).URL
}

// noTokens is an API server that knows no token.
type noTokens struct{ client.Writer }

func (noTokens) Create(context.Context, client.Object, ...client.CreateOption) error { return nil }

// serveBehindGateway gives the address of Endpoint ns/zoo, which takes apiKey, on a gateway with one pod.
func serveBehindGateway(t *testing.T, e engine) string {
	key, model := signing.Generate(), artifact.Digest(nil)
	tickets, err := ticket.NewChecker(key.Public(), "uid")
	require.NoError(t, err)
	p := pod.New(pod.Options{Tickets: tickets, Slots: 2, Log: quiet, Open: func(context.Context, release.Release) (server.Engine, func(), error) {
		return e, func() {}, nil
	}})
	t.Cleanup(p.Close)
	address := listen(t, p).Listener.Addr().(*net.TCPAddr)

	g := gateway.New(gateway.Options{
		Key: key, Identify: auth.New(auth.Options{Key: key, Reviews: noTokens{}, Log: quiet}).Identify,
		Wake:      func(context.Context, *v1alpha1.Endpoint) (bool, error) { return false, nil },
		Transport: gateway.NewTransport(), Memory: gateway.DefaultMemory, Log: quiet,
	})
	t.Cleanup(g.Close)
	g.Update(types.NamespacedName{Namespace: "ns", Name: "zoo"}, &v1alpha1.Endpoint{
		Namespace: "ns", Name: "zoo", UID: "uid",
		Spec: v1alpha1.EndpointSpec{
			Auth:    v1alpha1.Auth{APIKeySecretRef: &v1alpha1.Reference{Name: "keys"}},
			Traffic: v1alpha1.Traffic{HoldTimeout: metav1.Duration{Duration: time.Minute}, MaxQueuedRequests: 16, MaxQueuedBytes: 64 << 20},
		},
		Status: v1alpha1.EndpointStatus{
			Serving: &v1alpha1.Release{ID: "r-1", Model: model},
			APIKeys: []v1alpha1.APIKey{{Name: "test", Digest: key.Digest("uid", apiKey)}},
		},
	}, []corev1.Pod{{
		Name: "pod", Annotations: map[string]string{v1alpha1.ModelAnnotation: model},
		Spec:   corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: int32(address.Port)}}}}},
		Status: corev1.PodStatus{PodIP: address.IP.String()},
	}})
	return listen(t, g).URL + "/ns/zoo"
}

// run gives a program's standard output. It reaches the test's servers with no proxy.
func run(t *testing.T, env []string, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Stderr = append(append(os.Environ(), "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1"), env...), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s%s", out, &stderr)
	return out
}
