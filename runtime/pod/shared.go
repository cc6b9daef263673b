package pod

import (
	"context"
	"sync"
)

// shared keeps one open copy of each thing, for as long as it has users.
type shared[T any] struct {
	open func(ctx context.Context, key string) (value T, closeValue func(), err error)

	mu      sync.Mutex
	entries map[string]*entry[T]
}

type entry[T any] struct {
	users  int
	cancel context.CancelFunc
	// The rest is set before ready closes.
	ready chan struct{}
	value T
	close func()
	err   error
}

// use returns the thing, opening it if nobody has. The opening goes on for as
// long as anybody waits for it. After success the caller must call done, once.
func (s *shared[T]) use(ctx context.Context, key string) (value T, done func(), err error) {
	e := s.join(key)
	done = func() { s.leave(key, e) }
	select {
	case <-e.ready:
		err = e.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		done()
		return value, nil, err
	}
	return e.value, done, nil
}

func (s *shared[T]) join(key string) *entry[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil {
		ctx, cancel := context.WithCancel(context.Background())
		e = &entry[T]{cancel: cancel, ready: make(chan struct{})}
		if s.entries == nil {
			s.entries = map[string]*entry[T]{}
		}
		s.entries[key] = e
		go func() {
			defer close(e.ready)
			e.value, e.close, e.err = s.open(ctx, key)
		}()
	}
	e.users++
	return e
}

func (s *shared[T]) leave(key string, e *entry[T]) {
	s.mu.Lock()
	e.users--
	last := e.users == 0
	if last {
		delete(s.entries, key)
	}
	s.mu.Unlock()
	if last {
		e.cancel()
		if <-e.ready; e.err == nil {
			e.close()
		}
	}
}
