package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

// The states of a node.
const (
	stateReady     = "Ready"
	stateWorking   = "Working"
	stateFailed    = "Failed"
	stateSuspended = "Suspended"
	stateMissing   = "Missing"
	// statePending is that of a spec that the manager has not seen yet.
	statePending = "Pending"
)

// node is an object or a source, with what it depends on.
type node struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// State is empty for a source that has not been read.
	State    string   `json:"state,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Message  string   `json:"message,omitempty"`
	Details  []string `json:"details,omitempty"`
	Children []*node  `json:"children,omitempty"`
	// BlockedBy is set on a tree's root.
	BlockedBy []string `json:"blockedBy,omitempty"`

	// blocks says that the node keeps what depends on it from being ready, or up to date.
	blocks bool
}

func (n *node) state() string {
	state := n.State
	if n.Reason != "" && n.Reason != v1alpha1.ReasonSucceeded && n.Reason != n.State {
		state += " (" + n.Reason + ")"
	}
	if n.Message != "" {
		state += ": " + n.Message
	}
	return state
}

func (n *node) detail(format string, args ...any) {
	n.Details = append(n.Details, fmt.Sprintf(format, args...))
}

// blockers names the causes. A node that only passes on a dependency's trouble is not one.
func (n *node) blockers(within string) (causes []string) {
	name := n.Kind + " " + n.Name
	for _, child := range n.Children {
		causes = append(causes, child.blockers(name)...)
	}
	passedOn := n.Kind != "Endpoint" ||
		slices.Contains([]string{v1alpha1.ReasonWaiting, v1alpha1.ReasonDependencyFailed}, n.Reason) ||
		n.Reason == v1alpha1.ReasonMissingReference && slices.ContainsFunc(n.Children, func(c *node) bool { return c.State == stateMissing && strings.Contains(n.Message, c.Kind) })
	if !n.blocks || len(causes) > 0 && passedOn {
		return causes
	}
	if n.Kind == "source" {
		name += " of " + within
	}
	return slices.Compact(append(causes, name+": "+cmp.Or(n.Message, n.State)))
}

// object is one of our three kinds.
type object interface {
	client.Object
	SharedStatus() *v1alpha1.Status
	Suspended() bool
}

func nodeOf(kind string, obj object) *node {
	n, status := &node{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName(), blocks: true}, obj.SharedStatus()
	is := func(state string, c *metav1.Condition) { n.State, n.Reason, n.Message = state, c.Reason, c.Message }
	find := func(kind string) *metav1.Condition { return meta.FindStatusCondition(status.Conditions, kind) }
	switch ready := find(v1alpha1.ConditionReady); {
	case obj.Suspended():
		n.State, n.Message = stateSuspended, "spec.suspend is set, so it takes up no change"
		n.blocks = ready == nil || ready.Status != metav1.ConditionTrue
	case status.ObservedGeneration != obj.GetGeneration() || ready == nil:
		n.State, n.Message = statePending, "the manager has not seen its spec yet; if this lasts, check that the manager runs"
	case find(v1alpha1.ConditionStalled) != nil:
		is(stateFailed, find(v1alpha1.ConditionStalled))
	case find(v1alpha1.ConditionReconciling) != nil:
		is(stateWorking, find(v1alpha1.ConditionReconciling))
	case ready.Status != metav1.ConditionTrue:
		is(stateWorking, ready)
	default:
		is(stateReady, ready)
		n.blocks = false
	}
	return n
}

// forest has what Endpoints refer to.
type forest struct {
	bases  map[client.ObjectKey]*v1alpha1.KnowledgeBase
	models map[client.ObjectKey]*v1alpha1.UniRVQAModel
	shown  map[object]bool
}

func newForest(bases []v1alpha1.KnowledgeBase, models []v1alpha1.UniRVQAModel) *forest {
	f := &forest{map[client.ObjectKey]*v1alpha1.KnowledgeBase{}, map[client.ObjectKey]*v1alpha1.UniRVQAModel{}, map[object]bool{}}
	for i := range bases {
		f.bases[client.ObjectKeyFromObject(&bases[i])] = &bases[i]
	}
	for i := range models {
		f.models[client.ObjectKeyFromObject(&models[i])] = &models[i]
	}
	return f
}

// unused gives the trees of the objects that no tree has shown so far.
func (f *forest) unused(bases []v1alpha1.KnowledgeBase, models []v1alpha1.UniRVQAModel) (trees []*node) {
	for i := range bases {
		if !f.shown[&bases[i]] {
			trees = append(trees, f.knowledgeBase(client.ObjectKeyFromObject(&bases[i]), nil))
		}
	}
	for i := range models {
		if !f.shown[&models[i]] {
			trees = append(trees, f.model(client.ObjectKeyFromObject(&models[i])))
		}
	}
	return trees
}

func missing(kind string, key client.ObjectKey) *node {
	return &node{Kind: kind, Namespace: key.Namespace, Name: key.Name, State: stateMissing, Message: "it does not exist", blocks: true}
}

func (f *forest) endpoint(ep *v1alpha1.Endpoint) *node {
	n, status := nodeOf("Endpoint", ep), &ep.Status
	if status.Serving != nil && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) {
		n.detail("answers from release %s at %s; ready pods: %d", status.Serving.ID, status.URL, *cmp.Or(status.ReadyReplicas, new(int32)))
	}
	if c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionUpToDate); c != nil && c.Status == metav1.ConditionFalse && c.Message != n.Message {
		n.detail("not up to date (%s): %s", c.Reason, c.Message)
	} else if ep.Spec.Release != "" {
		n.detail("pinned to release %s", ep.Spec.Release)
	}
	if status.Candidate != nil {
		n.detail("release %s is on trial, with %d%% of the requests", status.Candidate.ID, status.CanaryPercent)
	}
	if status.Trial != nil && status.Trial.Gate != nil {
		for _, worse := range status.Trial.Gate.Worse {
			n.detail("worse at the gate: %q was %q, now %q", worse.Question, worse.Was, worse.Now)
		}
	}
	key := client.ObjectKey{Namespace: ep.Namespace, Name: ep.Spec.ModelRef.Name}
	model := f.models[key]
	n.Children = []*node{f.model(key)}
	for _, ref := range ep.Spec.KnowledgeBaseRefs {
		key.Name = ref.Name
		n.Children = append(n.Children, f.knowledgeBase(key, model))
	}
	return n
}

func (f *forest) model(key client.ObjectKey) *node {
	m := f.models[key]
	if m == nil {
		return missing("UniRVQAModel", key)
	}
	f.shown[m] = true
	n := nodeOf("UniRVQAModel", m)
	if b := m.Status.Bundle; b != nil {
		n.detail("%s, %s, %s", b.Architecture, b.Precision, humanize.IBytes(uint64(b.Size)))
	}
	return n
}

// knowledgeBase shows the indexes that a model would use, or all if it is nil.
func (f *forest) knowledgeBase(key client.ObjectKey, m *v1alpha1.UniRVQAModel) *node {
	kb := f.bases[key]
	if kb == nil {
		return missing("KnowledgeBase", key)
	}
	f.shown[kb] = true
	n := nodeOf("KnowledgeBase", kb)
	for _, x := range kb.Status.Indexes {
		if m != nil && m.Status.Bundle != nil && m.Status.Bundle.Encoders != x.Encoders {
			continue
		}
		if n.detail("an index of %d passages, built %s", x.Passages, humanize.Time(x.BuiltAt.Time)); len(x.Skipped) > 0 {
			n.detail("%d skipped, the first being %s: %s", x.SkippedCount, x.Skipped[0].Source, x.Skipped[0].Reason)
		}
	}
	for _, b := range kb.Status.Builds {
		if b.Total > 0 {
			n.detail("%s: %d of %d", b.Stage, b.Done, b.Total)
		}
	}
	for _, s := range kb.Spec.Sources {
		n.Children = append(n.Children, sourceNode(s, kb.Status.Sources))
	}
	if ref := kb.Spec.ModelRef; ref != nil && (m == nil || m.Name != ref.Name) {
		n.Children = append(n.Children, f.model(client.ObjectKey{Namespace: kb.Namespace, Name: ref.Name}))
	}
	return n
}

func sourceNode(s v1alpha1.Source, seen []v1alpha1.SourceStatus) *node {
	n := &node{Kind: "source", Name: s.Name, Details: []string{origin(s)}}
	switch i := slices.IndexFunc(seen, func(status v1alpha1.SourceStatus) bool { return status.Name == s.Name }); {
	case i < 0:
	case seen[i].Error != "":
		n.State, n.Message, n.blocks = stateFailed, seen[i].Error, true
	case seen[i].Revision != "":
		n.Details[0] += fmt.Sprintf(" at %.40s", seen[i].Revision)
		fallthrough
	default:
		n.State, n.Message = stateReady, fmt.Sprint(seen[i].Passages, " passages")
	}
	return n
}

func origin(s v1alpha1.Source) string {
	switch spec, isRemote := s.Spec(""); {
	case s.ConfigMap != nil:
		return "ConfigMap " + s.ConfigMap.Name
	case s.Flux != nil:
		return s.Flux.Kind + " " + s.Flux.Name
	case s.Volume != nil:
		return "PersistentVolumeClaim " + s.Volume.ClaimName
	case isRemote:
		return spec.String()
	}
	return "inline"
}
