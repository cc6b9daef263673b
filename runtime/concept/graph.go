// Package concept merges triples into a graph of concepts, finds the concepts
// that a text names, and runs a relational graph network over a part of it.
//
// A Graph and an RGCN never change, and are safe for concurrent use.
package concept

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/document"
)

// Graph is triples with their names normalised. Nodes, relations and edges are
// sorted, so the same triples give the same numbers in any order.
type Graph struct {
	Nodes []Node
	// Relations are as RelationName gives them.
	Relations []string
	Edges     []Edge

	byKey    map[string]int32
	touching lists[int32]             // each node's edges
	origins  lists[*document.Passage] // each edge's statements
}

// Node is a concept.
type Node struct {
	Key string
	// Name is its commonest spelling.
	Name string
}

// Edge holds numbers of nodes and of a relation.
type Edge struct{ Head, Relation, Tail int32 }

// Other returns the end that is not the given one.
func (e Edge) Other(end int32) int32 { return e.Head + e.Tail - end }

// lists is many lists in one array.
type lists[T any] struct {
	starts []int32 // of each list, and the end of the last
	items  []T
}

func (l lists[T]) at(i int32) []T { return l.items[l.starts[i]:l.starts[i+1]:l.starts[i+1]] }

func accumulate(counts []int32) {
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
}

// group puts n items in their lists, in order.
func group[T any](count, n int, item func(i int) (list int32, value T)) lists[T] {
	starts := make([]int32, count+2)
	for i := range n {
		list, _ := item(i)
		starts[list+2]++
	}
	accumulate(starts)
	items := make([]T, n)
	for i := range n {
		list, value := item(i)
		items[starts[list+1]] = value
		starts[list+1]++
	}
	return lists[T]{starts[:count+1], items}
}

// Touching returns a node's edges, in either direction.
func (g *Graph) Touching(node int32) []int32 { return g.touching.at(node) }

// Origins returns the passages that state an edge, by file and line.
func (g *Graph) Origins(edge int32) []*document.Passage { return g.origins.at(edge) }

// Merge makes one graph of the triples among the passages, and keeps pointers to
// them. It drops a triple that has only stop words at an end, or one concept at both.
func Merge(passages ...[]document.Passage) *Graph {
	keys, relations := cached(Key), cached(RelationName)
	var statements []statement
	for _, list := range passages {
		for i := range list {
			if t := list[i].Triple; t != nil {
				s := statement{keys(t.Head), relations(t.Relation), keys(t.Tail), &list[i]}
				if s.head != "" && s.tail != "" && s.head != s.tail {
					statements = append(statements, s)
				}
			}
		}
	}
	return build(statements)
}

// statement is a triple in normalised names.
type statement struct {
	head, relation, tail string
	origin               *document.Passage
}

func cached(f func(string) string) func(string) string {
	known := map[string]string{}
	return func(text string) string {
		result, ok := known[text]
		if !ok {
			result = f(text)
			known[text] = result
		}
		return result
	}
}

// numbered gives the map's names their numbers, and returns them in that order.
func numbered(numbers map[string]int32) []string {
	names := slices.Sorted(maps.Keys(numbers))
	for i, name := range names {
		numbers[name] = int32(i)
	}
	return names
}

func build(statements []statement) *Graph {
	g := &Graph{byKey: map[string]int32{}}
	relations, spellings := map[string]int32{}, map[Node]int{}
	for _, s := range statements {
		relations[s.relation] = 0
		spellings[Node{s.head, s.origin.Triple.Head}]++
		spellings[Node{s.tail, s.origin.Triple.Tail}]++
	}
	for n := range spellings {
		g.byKey[n.Key] = 0
	}
	g.Relations, g.Nodes = numbered(relations), make([]Node, len(numbered(g.byKey)))
	for n, count := range spellings {
		best := &g.Nodes[g.byKey[n.Key]]
		if cmp.Or(count-spellings[*best], len(best.Name)-len(n.Name), strings.Compare(n.Name, best.Name)) > 0 {
			*best = n
		}
	}

	type stated struct {
		Edge
		origin *document.Passage
	}
	all := make([]stated, len(statements))
	for i, s := range statements {
		all[i] = stated{Edge{g.byKey[s.head], relations[s.relation], g.byKey[s.tail]}, s.origin}
	}
	slices.SortFunc(all, func(a, b stated) int {
		if a.Edge != b.Edge {
			return int(cmp.Or(a.Head-b.Head, a.Relation-b.Relation, a.Tail-b.Tail))
		}
		return cmp.Or(strings.Compare(a.origin.Source, b.origin.Source), a.origin.Line-b.origin.Line, strings.Compare(a.origin.ID, b.origin.ID))
	})
	g.origins.items = make([]*document.Passage, len(all))
	for i, s := range all {
		if g.origins.items[i] = s.origin; i == 0 || s.Edge != all[i-1].Edge {
			g.Edges, g.origins.starts = append(g.Edges, s.Edge), append(g.origins.starts, int32(i))
		}
	}
	g.origins.starts = append(g.origins.starts, int32(len(all)))
	g.touching = group(len(g.Nodes), 2*len(g.Edges), func(i int) (int32, int32) {
		e := g.Edges[i/2]
		return [2]int32{e.Head, e.Tail}[i%2], int32(i / 2)
	})
	return g
}
