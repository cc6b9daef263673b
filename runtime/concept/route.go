package concept

import (
	"fmt"
	"runtime"
	"sort"
	"sync"
)

// minShardMessages is the least work that is worth a core of its own.
const minShardMessages = 4096

// shard is the messages to a range of nodes, by type and then by receiver. The
// last type is each node's message to itself.
type shard struct {
	first, end int
	starts     []int32 // of each type
	from, to   []int32
}

func (s *shard) messages(kind int) (from, to []int32) {
	first, end := s.starts[kind], s.starts[kind+1]
	return s.from[first:end], s.to[first:end]
}

type message struct{ from, kind int32 }

// route shares a part's messages among the cores.
func (n *RGCN) route(g *Graph, part Part) ([]*shard, error) {
	nodes, relations := len(part.Nodes), int32(len(n.relations))
	kinds := make([]int32, len(g.Relations)) // from 1, once looked up
	for _, e := range part.Edges {
		if uint(e.Head) >= uint(nodes) || uint(e.Tail) >= uint(nodes) || uint(e.Relation) >= uint(len(kinds)) {
			return nil, fmt.Errorf("edge %v is outside a part of %d nodes and %d relations", e, nodes, len(kinds))
		}
		if kinds[e.Relation] == 0 {
			kind, known := n.relations[g.Relations[e.Relation]]
			if !known {
				kind = n.relations[""]
			}
			kinds[e.Relation] = 1 + kind
		}
	}
	inboxes := group(nodes, 2*len(part.Edges), func(i int) (int32, message) {
		e := part.Edges[i/2]
		if i%2 == 0 {
			return e.Tail, message{e.Head, kinds[e.Relation] - 1}
		}
		return e.Head, message{e.Tail, relations + kinds[e.Relation] - 1}
	})
	total := len(inboxes.items)
	shards := make([]*shard, min(runtime.GOMAXPROCS(0), 1+total/minShardMessages))
	var sorting sync.WaitGroup
	first := 0
	for i := range shards {
		s := &shard{first: first, end: nodes}
		if i+1 < len(shards) {
			s.end = sort.Search(nodes, func(node int) bool { return int(inboxes.starts[node]) >= total/len(shards)*(i+1) })
		}
		shards[i], first = s, s.end
		sorting.Go(func() { s.sort(inboxes, 2*relations) })
	}
	sorting.Wait()
	return shards, nil
}

// sort takes the shard's messages from its nodes' inboxes.
func (s *shard) sort(inboxes lists[message], self int32) {
	next := make([]int32, self+3)
	for _, m := range inboxes.items[inboxes.starts[s.first]:inboxes.starts[s.end]] {
		next[m.kind+2]++
	}
	next[self+2] = int32(s.end - s.first)
	accumulate(next)
	s.from, s.to = make([]int32, next[self+2]), make([]int32, next[self+2])
	put := func(m message, to int32) {
		at := next[m.kind+1]
		s.from[at], s.to[at], next[m.kind+1] = m.from, to, at+1
	}
	for node := int32(s.first); int(node) < s.end; node++ {
		for _, m := range inboxes.at(node) {
			put(m, node)
		}
		put(message{node, self}, node)
	}
	s.starts = next
}
