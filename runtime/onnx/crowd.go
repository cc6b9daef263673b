package onnx

import (
	"sync"
	"sync/atomic"
)

var (
	// demand counts the runs that are in flight or waiting.
	demand atomic.Int64
	// narrowThreads lets four runs fill the cores, which is how many questions a server takes at once.
	narrowThreads = max(cores/4, 1)
)

// narrow is a second session of a graph, since a session's threads are fixed.
type narrow struct {
	once    sync.Once
	open    func() (*Session, error)
	session *Session
}

// among picks the session for one of so many runs. It is the narrow one if they
// would keep most cores busy.
func (s *Session) among(runs int64) *Session {
	n := s.narrow
	if n == nil || 4*int(runs)*narrowThreads < 3*cores {
		return s
	}
	// If the graph cannot be opened again, as when its files are gone, the first session gives the same results.
	n.once.Do(func() { n.session, _ = n.open() })
	if n.session == nil {
		return s
	}
	return n.session
}
