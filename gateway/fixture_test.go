package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/pod"
	"unirvqa.io/unirvqa/runtime/pod/ticket"
	"unirvqa.io/unirvqa/runtime/release"
	"unirvqa.io/unirvqa/runtime/server"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// How long things take in a world, whose clock is synctest's.
const (
	startTime  = time.Second
	openTime   = 2 * time.Second
	answerTime = 100 * time.Millisecond
	podSlots   = 2
)

// world joins real gateways to real pods by a network in memory. It stands in
// for Kubernetes and for the model.
type world struct {
	t        *testing.T
	key      *signing.Key
	gateways []*Gateway
	log      lockedBuffer

	mu        sync.Mutex
	version   int
	endpoints map[string]*v1alpha1.Endpoint
	pods      []*testPod
	wakes     int
	// stuck stops a wake from starting a pod.
	stuck bool
	// delay is the network's, each way, and work the time of an answer.
	delay, work time.Duration
	// faults makes a model fail to "open" or to "answer".
	faults map[string]string
}

type testPod struct {
	corev1.Pod
	handler *pod.Pod
	// fault is the network's error for each request, and alive ends with the process.
	fault   error
	alive   context.Context
	kill    context.CancelFunc
	headers []http.Header
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

// inWorld runs a test with some gateways and Endpoint ns/zoo, scaled to zero.
func inWorld(t *testing.T, gateways int, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, work: answerTime, key: signing.Generate(), endpoints: map[string]*v1alpha1.Endpoint{}, faults: map[string]string{}}
		for range gateways {
			w.gateways = append(w.gateways, New(Options{
				Key: w.key, Identify: identify, Wake: w.wake, Transport: w, Memory: DefaultMemory, Log: slog.New(slog.NewJSONHandler(&w.log, nil)),
			}))
		}
		w.edit("zoo", func(*v1alpha1.Endpoint) {})
		defer func() {
			for _, g := range w.gateways {
				g.Close()
			}
			pass(time.Hour)
			for _, p := range w.pods {
				p.handler.Close()
			}
		}()
		test(t, w)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func identify(r *http.Request, _ types.NamespacedName, _ *v1alpha1.Endpoint) (string, error) {
	if caller, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer good-"); ok {
		return caller, nil
	}
	return "", problem.New(http.StatusUnauthorized, "unknown caller")
}

// releaseOf returns release MODEL/KNOWLEDGE.
func releaseOf(id string) *v1alpha1.Release {
	model, knowledge, _ := strings.Cut(id, "/")
	return &v1alpha1.Release{ID: id, Model: digest(model), Generations: []v1alpha1.Generation{{KnowledgeBase: knowledge, Digest: digest(knowledge)}}}
}

func digest(name string) string { return artifact.Digest([]byte(name)) }

// change alters the world and tells the gateways.
func (w *world) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
	for name, endpoint := range w.endpoints {
		var pods []corev1.Pod
		for _, p := range w.pods {
			if p.Labels[v1alpha1.EndpointLabel] == name {
				pods = append(pods, *p.DeepCopy())
			}
		}
		for _, g := range w.gateways {
			g.Update(types.NamespacedName{Namespace: "ns", Name: name}, endpoint, pods)
		}
	}
}

// edit changes an Endpoint, and first makes it if there is none.
func (w *world) edit(name string, do func(*v1alpha1.Endpoint)) {
	w.change(func() {
		e := w.endpoints[name].DeepCopy()
		if e == nil {
			e = &v1alpha1.Endpoint{Namespace: "ns", Name: name, UID: types.UID(name)}
			e.Spec.Traffic = v1alpha1.Traffic{HoldTimeout: metav1.Duration{Duration: time.Minute}, MaxQueuedRequests: 256, MaxQueuedBytes: 128 << 20}
			e.Status.Serving = releaseOf("a/1")
		}
		w.version++
		e.ResourceVersion = strconv.Itoa(w.version)
		do(e)
		w.endpoints[name] = e
	})
}

func (w *world) wake(_ context.Context, e *v1alpha1.Endpoint) (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stuck || e.Status.Serving == nil || slices.ContainsFunc(w.pods, func(p *testPod) bool {
		return p.Labels[v1alpha1.EndpointLabel] == e.Name && p.DeletionTimestamp == nil
	}) {
		return false, nil
	}
	w.wakes++
	w.newPod(e.Name, e.Status.Serving.Model)
	return true, nil
}

// newPod adds a pod that gets its address after startTime. The caller holds w.mu.
func (w *world) newPod(endpoint, model string) *testPod {
	name := fmt.Sprint("pod", len(w.pods))
	tickets, _ := ticket.NewChecker(w.key.Public(), endpoint)
	p := &testPod{handler: pod.New(pod.Options{Open: w.open, Tickets: tickets, Slots: podSlots, Log: slog.New(slog.NewJSONHandler(&w.log, nil))})}
	p.alive, p.kill = context.WithCancel(context.Background())
	p.ObjectMeta = metav1.ObjectMeta{
		Name: name, UID: types.UID(name),
		Labels: map[string]string{v1alpha1.EndpointLabel: endpoint}, Annotations: map[string]string{v1alpha1.ModelAnnotation: model},
	}
	w.pods = append(w.pods, p)
	time.AfterFunc(startTime, func() { w.change(func() { p.Status.PodIP = name }) })
	return p
}

// addPod gives zoo a pod of a model, and waits until it could be open.
func (w *world) addPod(model string) (p *testPod) {
	w.change(func() { p = w.newPod("zoo", digest(model)) })
	pass(startTime + openTime + time.Second)
	return p
}

// errRefused is what a pod that has closed its port gives.
var errRefused = &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}

// stop sends SIGTERM. The gateways learn of the pod's deletion a second later.
func (w *world) stop(p *testPod) {
	w.change(func() { p.fault = errRefused })
	pass(time.Second)
	w.change(func() { p.DeletionTimestamp = new(metav1.Now()) })
}

// RoundTrip is the network.
func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	w.mu.Lock()
	p := w.pods[slices.IndexFunc(w.pods, func(p *testPod) bool { return p.Name == r.URL.Hostname() })]
	delay, fault := w.delay, p.fault
	if r.Method == http.MethodPost {
		p.headers = append(p.headers, r.Header)
	}
	w.mu.Unlock()
	if fault == context.DeadlineExceeded { //nolint:errorlint // stands for a node that has vanished
		delay = time.Hour
	} else if fault != nil {
		return nil, fault
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(p.alive, cancel)()
	recorder := httptest.NewRecorder()
	if sleep(ctx, delay) == nil {
		p.handler.ServeHTTP(recorder, r.WithContext(ctx))
	}
	if err := sleep(ctx, delay); p.alive.Err() != nil {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (w *world) fault(model, step string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, failing := range w.faults {
		if digest(name) == model && failing == step {
			return fmt.Errorf("model %s cannot %s", name, step)
		}
	}
	return nil
}

func (w *world) open(ctx context.Context, r release.Release) (server.Engine, func(), error) {
	if err := w.fault(r.Model, "open"); err != nil {
		return nil, nil, err
	}
	return echo{w: w, release: r}, func() {}, sleep(ctx, openTime)
}

// echo answers with its release's content and a digest of the photo.
type echo struct {
	server.Engine
	w       *world
	release release.Release
}

func (e echo) Answer(ctx context.Context, req answer.Request) (*answer.Result, error) {
	if err := sleep(ctx, e.w.work); err != nil {
		return nil, err
	}
	return &answer.Result{Answer: e.release.Model + e.release.Indexes[0].Tree + artifact.Digest(req.Image)}, e.w.fault(e.release.Model, "answer")
}

// photo spans several of the queue's chunks.
var photo = bytes.Repeat([]byte("PRIVATE"), 3000)

var question, _ = json.Marshal(map[string]any{"image": photo, "question": "PRIVATE?"})

func newRequest(method, path string) *http.Request {
	r := httptest.NewRequest(method, path, bytes.NewReader(question))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Authorization", "Bearer good-PRIVATE")
	return r
}

// do sends r to a gateway, with pairs of header and value.
func (w *world) do(gateway int, r *http.Request, headers ...string) *httptest.ResponseRecorder {
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	w.gateways[gateway%len(w.gateways)].ServeHTTP(recorder, r)
	return recorder
}

func (w *world) ask(endpoint string, headers ...string) *httptest.ResponseRecorder {
	return w.do(0, newRequest(http.MethodPost, "/ns/"+endpoint+server.AnswerPath), headers...)
}

// answer asks zoo, and returns the release that answered. The answer must come
// wholly from that release, and be about the very photo that was sent.
func (w *world) answer(gateway int) string {
	reply := w.do(gateway, newRequest(http.MethodPost, "/ns/zoo"+server.AnswerPath))
	var result answer.Result
	_ = json.Unmarshal(reply.Body.Bytes(), &result)
	if r := releaseOf(result.Release); reply.Code != http.StatusOK || result.Answer != r.Model+r.Generations[0].Digest+artifact.Digest(photo) {
		w.t.Errorf("status %d: %s", reply.Code, reply.Body)
	}
	return result.Release
}

// load keeps callers asking, through all gateways, while during runs. It counts
// the answers of each release.
func (w *world) load(callers int, during func()) map[string]int {
	var group sync.WaitGroup
	var mu sync.Mutex
	counts := map[string]int{}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	for i := range callers {
		group.Go(func() {
			for more := true; more; more = ctx.Err() == nil && !w.t.Failed() {
				release := w.answer(i)
				mu.Lock()
				counts[release]++
				mu.Unlock()
			}
		})
	}
	during()
	stop()
	group.Wait()
	return counts
}

// metric sums the gateways' series whose name and labels begin with prefix.
func (w *world) metric(prefix string) (sum float64) {
	for _, g := range w.gateways {
		recorder := httptest.NewRecorder()
		promhttp.HandlerFor(g, promhttp.HandlerOpts{}).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/", nil))
		for line := range strings.Lines(recorder.Body.String()) {
			if strings.HasPrefix(line, "unirvqa_gateway_"+prefix) {
				value, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
				require.NoError(w.t, err)
				sum += value
			}
		}
	}
	return sum
}

func requireProblem(t *testing.T, reply *httptest.ResponseRecorder, status int, detail string) {
	t.Helper()
	require.Equal(t, status, reply.Code, reply.Body.String())
	require.Equal(t, problem.ContentType, reply.Header().Get("Content-Type"))
	require.Contains(t, reply.Body.String(), detail)
	if status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
		require.NotEmpty(t, reply.Header().Get("Retry-After"))
	}
}
