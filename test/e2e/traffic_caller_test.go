//go:build e2e

package e2e

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	goimage "image"
	"image/color"
	"image/png"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/runtime/answer"
)

const gatewayPods, managerPods = "app.kubernetes.io/component=gateway", "app.kubernetes.io/component=manager"

// served is one of a tenant's Endpoints.
type served struct {
	*tenant
	name string
	// trust is nil for a gateway with no TLS.
	trust *tls.Config
}

// serveTraffic returns Endpoint zoo of a new tenant, with the tiny model.
func serveTraffic(t *testing.T, trust *tls.Config) served {
	n := newTenant(t)
	if trust != nil {
		n.gateway = strings.Replace(n.gateway, "http:", "https:", 1)
	}
	n.photo = smallPhoto()
	n.applyTiny()
	n.waitFor("vqaep/zoo", v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	return served{n, "zoo", trust}
}

func smallPhoto() []byte {
	pixels := goimage.NewGray(goimage.Rect(0, 0, 32, 32))
	pixels.Set(8, 8, color.White)
	var file bytes.Buffer
	_ = png.Encode(&file, pixels) // a buffer takes anything
	return file.Bytes()
}

// in returns the Endpoint for use in a subtest.
func (s served) in(t *testing.T) served {
	n := *s.tenant
	n.t, s.tenant = t, &n
	return s
}

// sibling adds an Endpoint with zoo's model and knowledge, for the length of t.
func (s served) sibling(t *testing.T, name, fields string) served {
	s = s.in(t)
	s.name = name
	s.apply(`
apiVersion: unirvqa.io/v1alpha1
kind: Endpoint
metadata: {name: %s}
spec: {modelRef: {name: tiny}, knowledgeBaseRefs: [{name: zoo}], pod: {%s}, %s}`, name, small, fields)
	t.Cleanup(func() {
		if !t.Failed() {
			s.kubectl("delete", "vqaep/"+name)
		}
	})
	s.waitFor("vqaep/"+name, v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	return s
}

func (s served) change(spec string) { s.patch("vqaep/"+s.name, spec) }

func (s served) status() v1alpha1.EndpointStatus {
	return get[v1alpha1.Endpoint](s.t, "-n", s.namespace, "vqaep/"+s.name).Status
}

func (s served) pods() []corev1.Pod { return pods(s.t, s.namespace, v1alpha1.EndpointLabel+"="+s.name) }

func (s served) deployment() *appsv1.Deployment {
	return get[appsv1.Deployment](s.t, "-n", s.namespace, "deployment/"+s.name)
}

// waitForPods waits until there are exactly count pods, all ready and up to date.
func (s served) waitForPods(count int32) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%s has %d pods", s.name, count), func() error {
		d, all := s.deployment(), s.pods()
		if *d.Spec.Replicas != count || d.Status.ReadyReplicas != count || d.Status.UpdatedReplicas != count || len(all) != int(count) {
			return fmt.Errorf("it wants %d and has %d, of which %d are ready", *d.Spec.Replicas, len(all), d.Status.ReadyReplicas)
		}
		return nil
	})
}

// sleep scales to zero as the autoscaler would, without its wait.
func (s served) sleep() {
	s.t.Helper()
	s.kubectl("scale", "deployment/"+s.name, "--replicas=0")
	s.waitForPods(0)
}

// metric sums one of the Endpoint's series over all gateways.
func (s served) metric(name string) (sum float64) {
	s.t.Helper()
	series := fmt.Sprintf("unirvqa_gateway_%s{name=%q,namespace=%q} ", name, s.name, s.namespace)
	for _, gateway := range pods(s.t, system, gatewayPods) {
		_, text, err := send(http.MethodGet, report.URL(&gateway, "metrics", report.Port)+"/metrics", "", nil)
		require.NoError(s.t, err)
		_, rest, found := strings.Cut(string(text), series)
		require.True(s.t, found, series)
		value, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		require.NoError(s.t, err)
		sum += value
	}
	return sum
}

// caller has connections of its own. It sends each request once.
type caller struct {
	*http.Transport
	url, token string
	header     http.Header
	photo      []byte
}

func (s served) caller() caller {
	transport := &http.Transport{TLSClientConfig: s.trust.Clone(), MaxIdleConnsPerHost: 64, ResponseHeaderTimeout: patience}
	s.t.Cleanup(transport.CloseIdleConnections)
	return caller{Transport: transport, url: s.gateway + "/" + s.namespace + "/" + s.name, token: s.token, photo: s.photo}
}

// post returns the body of a reply of status 200, and any other as an error.
func (c caller) post(path string, body []byte) ([]byte, error) {
	req, err := http.NewRequest(http.MethodPost, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.GetBody = nil // or net/http would send some requests again
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + c.token}}
	for name, values := range c.header {
		req.Header[name] = values
	}
	resp, err := c.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d, Retry-After %q: %s", resp.StatusCode, resp.Header.Get("Retry-After"), reply)
	}
	return reply, err
}

func (c caller) ask() (*answer.Result, error) {
	body, _ := json.Marshal(map[string]any{"image": c.photo, "question": question}) // bytes and text always encode
	reply, err := c.post("/v1/answer", body)
	if err != nil {
		return nil, err
	}
	result := new(answer.Result)
	return result, json.Unmarshal(reply, result)
}

func (c caller) try() error {
	_, err := c.ask()
	return err
}

// burst sends count requests at once. wait returns their errors.
func (c caller) burst(count int) (wait func() error) {
	var group sync.WaitGroup
	errs := make([]error, count)
	for i := range errs {
		group.Go(func() { errs[i] = c.try() })
	}
	return func() error { group.Wait(); return errors.Join(errs...) }
}

// load is callers who each ask again as soon as they have an answer.
type load struct {
	callers  atomic.Int32
	requests atomic.Int64
	group    sync.WaitGroup

	mu       sync.Mutex
	failures []error
	last     *answer.Result
	// first holds each release's first answer, which all its others must equal.
	first map[string]*answer.Result
}

func (s served) startLoad(callers int32) *load {
	l := &load{first: map[string]*answer.Result{}}
	l.callers.Store(callers)
	for i := range callers {
		c := s.caller()
		l.group.Go(func() {
			for n := 0; i < l.callers.Load(); n++ {
				l.record(c.ask())
				// One caller goes to every gateway. Reconnecting each time would reuse
				// ports while the node still tracks them to a pod that is gone.
				if i == 1 && n%10 == 0 {
					c.CloseIdleConnections()
				}
			}
		})
	}
	s.t.Cleanup(l.stop)
	return l
}

func (l *load) stop() {
	l.callers.Store(0)
	l.group.Wait()
}

func (l *load) record(result *answer.Result, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests.Add(1)
	if err == nil {
		result.Timings, l.last = answer.Timings{}, result
		if first := l.first[result.Release]; first == nil {
			l.first[result.Release] = result
		} else if fmt.Sprint(first) != fmt.Sprint(result) {
			err = fmt.Errorf("one release answered both %v and %v", first, result)
		}
	}
	if err != nil {
		l.failures = append(l.failures, err)
	}
}

// waitFor waits until the latest answer is as wanted, and returns it.
func (l *load) waitFor(t *testing.T, what string, wanted func(*answer.Result) bool) (result *answer.Result) {
	t.Helper()
	eventually(t, what, func() error {
		l.mu.Lock()
		result = l.last
		l.mu.Unlock()
		if result == nil || !wanted(result) {
			return fmt.Errorf("after %d requests the answer is %v", l.requests.Load(), result)
		}
		return nil
	})
	return result
}
