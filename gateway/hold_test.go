package gateway

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/server"
)

func TestFiftyWakesEachAnswerAndGiveOneSample(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		for i := range 50 {
			start := time.Now()
			w.answer(i)
			require.LessOrEqual(t, time.Since(start), startTime+openTime+probeForHeld+answerTime)
			require.Len(t, w.pods[i].headers, 1, "no request comes before the release is open")
			w.stop(w.pods[i])
		}
		require.EqualValues(t, 50, w.metric("cold_start_seconds_count"))
		require.InDelta(t, (startTime + openTime).Seconds(), w.metric("cold_start_seconds_sum")/50, 0.05)
	})
}

func TestTwoHundredAtOnceFromZero(t *testing.T) {
	for _, delay := range []time.Duration{0, 500 * time.Millisecond} {
		inWorld(t, 3, func(t *testing.T, w *world) {
			w.delay = delay
			w.edit("zoo", func(e *v1alpha1.Endpoint) { e.Spec.Traffic.HoldTimeout.Duration = 2 * time.Minute })
			require.Equal(t, map[string]int{"a/1": 200}, w.load(200, func() {}))
			require.Equal(t, 1, w.wakes)
			require.EqualValues(t, 1, w.metric("cold_start_seconds_count"))
			require.EqualValues(t, 200, w.metric(`requests_total{code="200",name="zoo",namespace="ns"}`))
			require.Zero(t, w.metric("queue_bytes")+w.metric("held_requests")+w.metric("running_requests"))
		})
	}
}

func TestGatewaysShareABusyPodFairlyAndKeepItBusy(t *testing.T) {
	for _, work := range []time.Duration{time.Millisecond, 400 * time.Millisecond, 2 * time.Second} {
		inWorld(t, 2, func(t *testing.T, w *world) {
			w.work = work
			w.addPod("a")
			const capacity = 600
			var group sync.WaitGroup
			var answers [2]atomic.Int32
			end := time.Now().Add(capacity / podSlots * work)
			for i := range 8 {
				group.Go(func() {
					for w.answer(i); time.Now().Before(end); w.answer(i) {
						answers[i%2].Add(1)
					}
				})
			}
			group.Wait()
			a, b := int(answers[0].Load()), int(answers[1].Load())
			t.Logf("answers of %v: %d and %d, with %v retries", work, a, b, w.metric("retries_total"))
			require.Greater(t, a+b, capacity*9/10)
			require.Greater(t, min(a, b), capacity/5)
		})
	}
}

func TestExpiryTellsWhyThePodIsPending(t *testing.T) {
	pending := func(status corev1.PodStatus) func(*world) {
		return func(w *world) {
			p := w.addPod("a")
			w.change(func() { p.Status = status })
		}
	}
	for why, arrange := range map[string]func(*world){
		"pod0 is Unschedulable: Insufficient nvidia.com/gpu": pending(corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "Insufficient nvidia.com/gpu"},
		}}),
		"pod0 is in CrashLoopBackOff after OOMKilled": pending(corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled"}},
		}}}),
		"cannot open release a/1: model a cannot open": func(w *world) { w.faults["a"] = "open" },
		"pod0 does not answer yet": func(w *world) {
			p := w.addPod("a")
			w.change(func() { p.fault = errRefused })
		},
		"no pod has started": func(w *world) { w.stuck = true },
		"no release yet (Building: encoding passages)": func(w *world) {
			w.edit("zoo", func(e *v1alpha1.Endpoint) {
				e.Status.Serving = nil
				e.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: "False", Reason: "Building", Message: "encoding passages"}}
			})
		},
	} {
		inWorld(t, 1, func(t *testing.T, w *world) {
			arrange(w)
			start := time.Now()
			requireProblem(t, w.ask("zoo"), 503, why)
			require.Equal(t, time.Minute, time.Since(start))
		})
	}
}

func TestAFullQueueRefusesAtOnceAndStarvesNoOtherEndpoint(t *testing.T) {
	for detail, traffic := range map[string]func(*v1alpha1.Traffic){
		"3 requests are already waiting": func(t *v1alpha1.Traffic) { t.MaxQueuedRequests = 3 },
		"bytes":                          func(t *v1alpha1.Traffic) { t.MaxQueuedBytes = int64(3 * len(question)) },
	} {
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.edit("farm", func(e *v1alpha1.Endpoint) { traffic(&e.Spec.Traffic); e.Status.Serving = nil })
			for range 3 {
				go w.ask("farm")
			}
			synctest.Wait()
			require.EqualValues(t, 3, w.metric(`held_requests{name="farm"`))
			require.EqualValues(t, 3*len(question), w.metric("queue_bytes"))
			start := time.Now()
			requireProblem(t, w.ask("farm"), 503, detail)
			require.Zero(t, time.Since(start))
			w.answer(0)
		})
	}
}

func TestACallerWhoHangsUpFreesItsPlace(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		hangUp := func() {
			ctx, cancel := context.WithTimeout(t.Context(), answerTime/2)
			defer cancel()
			start := time.Now()
			w.do(0, newRequest(http.MethodPost, "/ns/zoo"+server.AnswerPath).WithContext(ctx))
			require.Equal(t, answerTime/2, time.Since(start))
			require.Zero(t, w.metric("queue_bytes")+w.metric("held_requests")+w.metric("running_requests"))
		}
		hangUp() // while held
		w.answer(0)
		for range podSlots {
			hangUp() // while running
		}
		w.answer(0)
		require.EqualValues(t, 1+podSlots, w.metric(`requests_total{code="499"`))
		require.Zero(t, w.metric("retries_total"))
	})
}

func TestDeletingAnEndpointEndsItsHeldRequestsAndItsMetrics(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.stuck = true
		time.AfterFunc(time.Second, func() { w.gateways[0].Update(types.NamespacedName{Namespace: "ns", Name: "zoo"}, nil, nil) })
		requireProblem(t, w.ask("zoo"), 404, "no such Endpoint")
		require.Zero(t, w.metric("requests_total"))
	})
}

func TestLoadIsTheMeanOfHeldAndRunningRequests(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		g := w.gateways[0]
		require.Empty(t, g.Loads())
		w.load(7, func() {
			pass(10 * time.Second)
			require.InDelta(t, 7, g.Loads()["zoo"].Concurrency, 1e-6)
		})
		pass(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		w.answer(0)
		pass(time.Second)
		require.InDelta(t, answerTime.Seconds(), g.Loads()["zoo"].Concurrency, 1e-6, "a short request is not missed")
		require.Equal(t, time.Second, g.Loads()["zoo"].Idle)
		pass(recently)
		require.Empty(t, g.Loads())
	})
}
