package grounding

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/concept"
)

const (
	// MaxSubjects bounds what Subjects gives, since each may cost a run of the linker's text tower.
	MaxSubjects = 256
	// subjectWords is the longest head that is taken for the name of a thing.
	subjectWords = 4
)

// Subjects lists the heads of a graph's smallest files, so that a caption can name
// what a model was not trained on. A file gives all its heads, or none.
func Subjects(g *concept.Graph) (names []string) {
	heads := map[string][]int32{}
	for edge, e := range g.Edges {
		if len(strings.Fields(g.Nodes[e.Head].Key)) > subjectWords {
			continue
		}
		for _, p := range g.Origins(int32(edge)) {
			// Edges are sorted by their heads.
			if listed := heads[p.Source]; len(listed) == 0 || listed[len(listed)-1] != e.Head {
				heads[p.Source] = append(listed, e.Head)
			}
		}
	}
	bySize := func(a, b string) int { return cmp.Or(len(heads[a])-len(heads[b]), strings.Compare(a, b)) }
	var nodes []int32
	for _, file := range slices.SortedFunc(maps.Keys(heads), bySize) {
		more := slices.Compact(slices.Sorted(slices.Values(slices.Concat(nodes, heads[file]))))
		if len(more) > MaxSubjects {
			break
		}
		nodes = more
	}
	for _, node := range nodes {
		names = append(names, strings.ToLower(strings.ReplaceAll(g.Nodes[node].Name, "_", " ")))
	}
	return names
}
