package controllers_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"unirvqa.io/unirvqa/controllers"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/gateway/signing"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
)

const (
	tick = 25 * time.Millisecond
	// patience bounds every wait. It is sized for a busy machine.
	patience = time.Minute
)

// A world is one test's namespace, with a manager, a store and a node of its own.
type world struct {
	t         *testing.T
	ctx       context.Context
	namespace string
	uid       string
	client    client.Client
	node      *node

	store       *storetest.Store
	storeBroken atomic.Bool
	storeCalls  atomic.Int64

	key      *signing.Key
	settings workload.Settings
	metrics  *prometheus.Registry
	// writes counts the manager's calls to the API server that are not reads.
	writes      atomic.Int64
	stopManager func()
}

// newNamespace gives a world in which nothing runs.
func newNamespace(t *testing.T) *world {
	t.Parallel()
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: "test-" + strings.ToLower(rand.Text()[:8]), Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	require.NoError(t, admin.Create(t.Context(), ns))
	return &world{t: t, ctx: t.Context(), namespace: ns.Name, uid: string(ns.UID), client: client.NewNamespacedClient(admin, ns.Name)}
}

func newWorld(t *testing.T) *world { return newWorldWith(t, store.Options{}) }

func newWorldWith(t *testing.T, opts store.Options) *world {
	w := newNamespace(t)
	w.store = storetest.StartWith(t, opts, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if w.storeCalls.Add(1); w.storeBroken.Load() {
				http.Error(rw, "broken", http.StatusBadGateway)
				return
			}
			next.ServeHTTP(rw, r)
		})
	})
	w.key = signing.Generate()
	w.settings = workload.Settings{Image: "unirvqa:test", StoreURL: w.store.URL, GatewayURL: "http://gateway"}
	w.node = startNode(w)
	w.startManager()
	return w
}

func (w *world) startManager() {
	as := rest.CopyConfig(cluster)
	as.Impersonate.UserName = "system:serviceaccount:unirvqa-system:unirvqa-manager"
	as.Wrap(func(next http.RoundTripper) http.RoundTripper { return audit{next, w} })
	scheme, err := controllers.Scheme()
	require.NoError(w.t, err)
	namespaces := []string{w.namespace}
	mgr, err := manager.New(as, manager.Options{
		Scheme: scheme, Cache: controllers.CacheOptions(namespaces),
		Metrics: metrics.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	require.NoError(w.t, err)
	w.metrics = prometheus.NewRegistry()
	require.NoError(w.t, controllers.Setup(mgr, controllers.Options{
		Settings: w.settings, Store: w.store.Manager(), Gateways: w.node, Key: w.key, Metrics: w.metrics, Namespaces: namespaces, Tick: tick,
	}))
	ctx, cancel := context.WithCancel(w.ctx)
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(w.t, mgr.Start(ctx)) })
	w.stopManager = func() { cancel(); running.Wait() }
	w.t.Cleanup(w.stopManager)
}

func (w *world) artifacts() *artifact.Client { return w.store.Manager().In(w.uid) }

// lacks gives those of the trees that are not in the store.
func (w *world) lacks(trees ...string) []string {
	w.t.Helper()
	missing, err := w.artifacts().Missing(w.ctx, trees...)
	require.NoError(w.t, err)
	return missing
}

// collect returns once a collection has removed the tree.
func (w *world) collect(tree string) {
	w.t.Helper()
	spare := ref{kb.kind, "spare"}
	w.until("the tree is collected", func() bool {
		w.apply(spare, usual[kb]) // a deletion brings the next collection forward
		w.delete(spare)
		return len(w.lacks(tree)) == 1
	})
}

// eventually polls until check gives nil, and fails with its last error.
func (w *world) eventually(check func() error) {
	w.t.Helper()
	start := time.Now()
	for err := check(); err != nil; err = check() {
		require.Less(w.t, time.Since(start), patience, "%v", err)
		time.Sleep(tick + time.Since(start)/10)
	}
}

// until is eventually for a check that has nothing to say.
func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	w.eventually(func() error {
		if !holds() {
			return fmt.Errorf("waiting until %s", what)
		}
		return nil
	})
}

// settle returns once the manager has gone over every object, and has polled
// the store again and again, with no write.
func (w *world) settle(objects ...ref) {
	w.t.Helper()
	w.until("the manager is quiet", func() bool {
		writes, calls := w.writes.Load(), w.storeCalls.Load()
		for _, object := range objects {
			w.annotate(object, "example.org/touched")
		}
		time.Sleep(1100 * time.Millisecond) // timestamps count seconds
		w.until("the store is polled", func() bool { return w.storeCalls.Load() > calls })
		return w.writes.Load() == writes
	})
}
