package controllers_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// A verdict is how kstatus and Argo CD must judge a state, and the condition
// that gives its reason.
type verdict struct {
	kstatus         status.Status
	argo, condition string
}

var (
	healthy     = verdict{status.CurrentStatus, "Healthy", v1alpha1.ConditionReady}
	progressing = verdict{status.InProgressStatus, "Progressing", v1alpha1.ConditionReconciling}
	failed      = verdict{status.FailedStatus, "Degraded", v1alpha1.ConditionStalled}
	suspended   = verdict{status.CurrentStatus, "Suspended", v1alpha1.ConditionReady}
)

// expect waits until r has the reason and kstatus gives the verdict, checks that
// Argo CD agrees, and returns the message. Every state that a test waits for is
// judged by both in this way.
func (w *world) expect(r ref, want verdict, reason string) (message string) {
	w.t.Helper()
	w.eventually(func() error {
		u := get(w, r.name, w.object(r, ""))
		got, err := status.Compute(u)
		require.NoError(w.t, err)
		shared := sharedStatus(w.t, u)
		c := meta.FindStatusCondition(shared.Conditions, want.condition)
		if got.Status != want.kstatus || c == nil || c.Reason != reason || shared.ObservedGeneration != u.GetGeneration() {
			return fmt.Errorf("waiting until %v is %s with %s; it is %s: %+v", r, want.kstatus, reason, got.Status, shared)
		}
		require.Equal(w.t, want.argo, argoHealth(w.t, u))
		message = c.Message
		return nil
	})
	return message
}

func sharedStatus(t *testing.T, u *unstructured.Unstructured) v1alpha1.Status {
	var object struct {
		Status v1alpha1.Status `json:"status"`
	}
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &object))
	return object.Status
}

// requireCondition checks a condition of the Endpoint as it is now.
func (w *world) requireCondition(kind string, holds metav1.ConditionStatus, reason string) {
	w.t.Helper()
	c := meta.FindStatusCondition(w.endpoint().Status.Conditions, kind)
	require.NotNil(w.t, c)
	require.Equal(w.t, []any{holds, reason}, []any{c.Status, c.Reason}, c.Message)
}

// argoHealth runs the shipped check in Argo CD's interpreter, without the
// libraries that it withholds.
func argoHealth(t *testing.T, u *unstructured.Unstructured) string {
	data, err := os.ReadFile("../config/argocd/health.yaml")
	require.NoError(t, err)
	var patch corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict(data, &patch))

	l := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer l.Close()
	lua.OpenBase(l)
	l.SetGlobal("obj", luaValue(l, u.Object))
	require.NoError(t, l.DoString(patch.Data["resource.customizations.health.unirvqa.io_"+u.GetKind()]))
	require.IsType(t, lua.LString(""), l.GetField(l.Get(-1), "message"))
	return l.GetField(l.Get(-1), "status").String()
}

func luaValue(l *lua.LState, value any) lua.LValue {
	table := l.NewTable()
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		for _, item := range value {
			table.Append(luaValue(l, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, luaValue(l, item))
		}
	}
	return table
}

func TestWhatTheManagerHasNotSeenIsInProgress(t *testing.T) {
	w := newWorld(t)
	w.serve()
	w.stopManager()
	w.applyUsual(other)
	w.patch(ep, "spec: {retrieval: {topK: 3}}")
	for _, r := range []ref{other, ep} {
		u := get(w, r.name, w.object(r, ""))
		got, err := status.Compute(u)
		require.NoError(t, err)
		require.Equal(t, progressing, verdict{got.Status, argoHealth(t, u), progressing.condition}, r)
	}
}
