package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/pod/ticket"
)

// GatewayLabels select the gateway's pods in the operator's namespace.
var GatewayLabels = map[string]string{
	"app.kubernetes.io/name":      "unirvqa",
	"app.kubernetes.io/component": "gateway",
}

const askTimeout = 3 * time.Second

// Client gathers reports from all gateways. It is safe for concurrent use.
type Client struct {
	// http reaches the gateways' pods, and so uses no proxy.
	http      *http.Client
	pods      client.Reader
	namespace string
	tickets   *ticket.Signer
}

// NewClient returns a client for the gateways in namespace.
func NewClient(pods client.Reader, namespace string, key *signing.Key) *Client {
	return &Client{
		http: &http.Client{Timeout: askTimeout, Transport: &http.Transport{IdleConnTimeout: time.Minute}},
		pods: pods, namespace: namespace, tickets: key.Signer(audience),
	}
}

// Release combines all gateways' reports on one release of an Endpoint. It
// fails if a ready gateway is silent, or if none is ready.
func (c *Client) Release(ctx context.Context, endpointUID, id string) (Release, error) {
	query := url.Values{"endpoint": {endpointUID}, "id": {id}}
	reports, err := gather[Release](ctx, c, "release?"+query.Encode())
	if err != nil {
		return Release{}, err
	}
	sum := reports[0]
	for _, r := range reports[1:] {
		sum.merge(r)
	}
	return sum, nil
}

// Loads sums all gateways' loads. If a ready gateway is silent it returns the
// others' sum with an error: the true load may be higher.
func (c *Client) Loads(ctx context.Context) (Loads, error) {
	reports, err := gather[Loads](ctx, c, "loads")
	sum := Loads{}
	for _, loads := range reports {
		for uid, load := range loads {
			if other, ok := sum[uid]; ok {
				load = Load{Concurrency: load.Concurrency + other.Concurrency, Idle: min(load.Idle, other.Idle)}
			}
			sum[uid] = load
		}
	}
	return sum, err
}

// gather asks every running gateway. One that is starting or draining may hold
// requests, so its report counts, but its silence is no error.
func gather[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	var pods corev1.PodList
	if err := c.pods.List(ctx, &pods, client.InNamespace(c.namespace), client.MatchingLabels(GatewayLabels)); err != nil {
		return nil, fmt.Errorf("listing gateways: %w", err)
	}
	var (
		wg      sync.WaitGroup
		mu      sync.Mutex
		reports []T
		errs    []error
	)
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodRunning || pod.Status.PodIP == "" {
			continue
		}
		wg.Go(func() {
			var report T
			err := c.ask(ctx, URL(&pod, "metrics", Port)+Prefix+path, &report)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				reports = append(reports, report)
			} else if ready(&pod) {
				errs = append(errs, fmt.Errorf("asking gateway %s: %w", pod.Name, err))
			}
		})
	}
	wg.Wait()
	if len(reports) == 0 && len(errs) == 0 {
		return nil, fmt.Errorf("no gateway is ready in namespace %s", c.namespace)
	}
	return reports, errors.Join(errs...)
}

func (c *Client) ask(ctx context.Context, url string, report any) error {
	token, err := c.tickets.Ticket()
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := c.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return json.NewDecoder(resp.Body).Decode(report)
}

// URL returns the address of a pod's named port, or of a default one.
func URL(pod *corev1.Pod, portName string, port int32) string {
	for _, c := range pod.Spec.Containers {
		if i := slices.IndexFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == portName }); i >= 0 {
			port = c.Ports[i].ContainerPort
			break
		}
	}
	return "http://" + net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(port)))
}

func ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
