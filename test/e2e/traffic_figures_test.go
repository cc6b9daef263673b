//go:build e2e

package e2e

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/cpuid/v2"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/pod/protocol"
)

var figuresFile = flag.String("figures", "", "measure the gateway, and write the figures to this file")

// scoreboard collects figures beside their targets.
type scoreboard struct {
	lines           []string
	targets, missed int
}

func (b *scoreboard) add(met bool, target, format string, args ...any) {
	verdict := "ok"
	if b.targets++; !met {
		b.missed, verdict = b.missed+1, "MISSED"
	}
	b.note("%s (target: %s) %s", fmt.Sprintf(format, args...), target, verdict)
}

func (b *scoreboard) note(format string, args ...any) {
	b.lines = append(b.lines, fmt.Sprintf(format, args...))
}

// write ends the figures with a summary, and fails the test if a target was missed.
func (b *scoreboard) write(t *testing.T, file string) {
	summary := fmt.Sprintf("%d of %d targets met on %s", b.targets-b.missed, b.targets, cpuid.CPU.BrandName)
	if t.Failed() {
		summary += ", but the run broke off"
	}
	require.NoError(t, os.WriteFile(file, []byte(strings.Join(append(b.lines, summary), "\n")+"\n"), 0o666))
	require.Zero(t, b.missed)
}

// TestGatewayFigures is `make bench-gateway`.
func TestGatewayFigures(t *testing.T) {
	if *figuresFile == "" {
		t.Skip("it is a benchmark")
	}
	installWith(t, "gateway: {replicas: 2}")
	zoo, board := serveTraffic(t, nil), new(scoreboard)
	t.Run("Overhead", func(t *testing.T) {
		measureOverhead(zoo.sibling(t, "overhead", "scaling: {minReplicas: 1, maxReplicas: 1}"), board)
	})
	t.Run("Wakes", func(t *testing.T) {
		failures := wakeRepeatedly(zoo.sibling(t, "wakes", ""), 50)
		board.add(len(failures) == 0, "0", "failed requests in 50 wakes from zero: %d", len(failures))
	})
	t.Run("Changes", func(t *testing.T) {
		requests, failures := trafficThroughChanges(zoo.in(t), 10000)
		board.add(len(failures) == 0, "0 in 10,000", "failed requests through all changes: %d in %d", len(failures), requests)
		t.Log(errors.Join(failures[:min(len(failures), 10)]...))
	})
	t.Run("ColdStart", func(t *testing.T) { measureColdStarts(t, board) })

	board.write(t, *figuresFile)
}

func quantile(times []time.Duration, q float64) time.Duration {
	return slices.Sorted(slices.Values(times))[int(q*float64(len(times)))]
}

// measureOverhead sends the same searches through the gateway's Service and
// straight to the pod, in alternate runs so that both see the same machine.
func measureOverhead(s served, board *scoreboard) {
	t := s.t
	const rate, runs, each = 500, 10, 1000
	api, err := client.New(config.GetConfigOrDie(), client.Options{})
	require.NoError(t, err)
	key, err := signing.Load(t.Context(), api, system)
	require.NoError(t, err)
	endpoint := get[v1alpha1.Endpoint](t, "-n", s.namespace, "vqaep/"+s.name)
	through, straight := s.caller(), s.caller()
	straight.url = report.URL(&s.pods()[0], "http", v1alpha1.PodPort)
	straight.header = http.Header{protocol.ReleaseHeader: {endpoint.Status.Serving.ID}}

	var direct, proxied []time.Duration
	for run := range runs + 1 {
		straight.token, err = key.Signer(string(endpoint.UID)).Ticket()
		require.NoError(t, err)
		a, refused := searchAtRate(straight, rate, each)
		b, failures := searchAtRate(through, rate, each)
		require.Empty(t, append(refused, failures...))
		t.Logf("median straight %v, through %v", quantile(a, 0.5), quantile(b, 0.5))
		if run > 0 { // the first warms up
			direct, proxied = append(direct, a...), append(proxied, b...)
		}
	}
	ms := func(times []time.Duration, q float64) float64 { return quantile(times, q).Seconds() * 1000 }
	added := ms(proxied, 0.5) - ms(direct, 0.5)
	board.add(added <= 0.5, "0.5 ms", "added by the gateway at the median, at %d requests a second: %.2f ms", rate, added)
	board.note("  straight to the pod: median %.2f ms, 99%% %.2f ms, %d requests", ms(direct, 0.5), ms(direct, 0.99), len(direct))
	board.note("  through the gateway: median %.2f ms, 99%% %.2f ms, %d requests", ms(proxied, 0.5), ms(proxied, 0.99), len(proxied))
}

// searchAtRate starts each search on schedule, whether or not the last has ended.
func searchAtRate(c caller, perSecond, count int) (times []time.Duration, failures []error) {
	var group sync.WaitGroup
	var mu sync.Mutex
	start := time.Now()
	for i := range count {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / time.Duration(perSecond))))
		group.Go(func() {
			sent := time.Now()
			_, err := c.post("/v1/search", []byte(`{"query": "food", "k": 1}`))
			took := time.Since(sent)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures = append(failures, err)
			} else {
				times = append(times, took)
			}
		})
	}
	group.Wait()
	return times, failures
}

// measureColdStarts wakes the samples' Endpoint, with and without a cache.
func measureColdStarts(t *testing.T, board *scoreboard) {
	s := served{tenant: newTenant(t), name: "zoo"}
	s.kubectl("apply", "-f", repository("config/samples"))
	s.kubectl("wait", "--for=condition=Ready", "vqaep/zoo", "--timeout="+(2*patience).String())
	c := s.caller()
	timed := func() time.Duration {
		// A pod remembers photos, so each request has bytes of its own after the JPEG's end.
		c.photo = append(slices.Clone(s.photo), rand.Text()...)
		start := time.Now()
		result, err := c.ask()
		require.NoError(t, err)
		require.True(t, result.Grounded)
		return time.Since(start)
	}
	measure := func(what string) (extra float64, line string) {
		const wakes = 7
		var cold, warm []time.Duration
		for range wakes {
			s.sleep()
			cold = append(cold, timed())
			warm = append(warm, timed(), timed(), timed())
		}
		t.Log(s.kubectl("logs", "--timestamps", s.pods()[0].Name), cold, warm)
		extra = (quantile(cold, 0.5) - quantile(warm, 0.5)).Seconds()
		return extra, fmt.Sprintf("from zero with base and %s: %.2f s over a warm answer of %.2f s (median of %d; the slowest, %.2f s over)",
			what, extra, quantile(warm, 0.5).Seconds(), wakes, (slices.Max(cold) - quantile(warm, 0.5)).Seconds())
	}
	_, line := measure("the default cache")
	board.note("%s", line)

	dir, err := os.MkdirTemp("/var/lib", "cache-")
	require.NoError(t, err)
	require.NoError(t, os.Chmod(dir, 0o777))
	s.apply(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec: {accessModes: [ReadWriteMany], capacity: {storage: 8Gi}, hostPath: {path: %[2]s}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: cache}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 8Gi}}, volumeName: %[1]s, storageClassName: ""}`, s.namespace, dir)
	s.sleep()
	s.change("{cache: {claimName: cache}}")
	s.kubectl("wait", "deployment/zoo", "--for=jsonpath={.spec.template.spec.volumes[*].persistentVolumeClaim.claimName}=cache")
	timed() // fills the cache
	extra, line := measure("a warm spec.cache")
	board.add(extra <= 2, "2 s", "%s", line)
}
