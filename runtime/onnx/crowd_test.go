package onnx

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// threadsOf starts so many runs while all cores are taken, and gives the threads that each then used.
func threadsOf(t *testing.T, s *Session, runs int) (threads []int) {
	var mu sync.Mutex
	ctx := Watch(t.Context(), func(r Run) {
		mu.Lock()
		defer mu.Unlock()
		threads = append(threads, r.Threads)
	})
	require.NoError(t, budget.Acquire(ctx, int64(cores)))
	var callers sync.WaitGroup
	for range runs {
		callers.Go(func() {
			out, err := s.Run(ctx, NewTensor([]float32{1, 1, 0, 1}, 2, 2))
			assert.NoError(t, err)
			assert.Equal(t, []Floats{NewTensor([]float32{1, 2, 0, 1}, 2, 2)}, out)
		})
	}
	assert.Eventually(t, func() bool { return demand.Load() == int64(runs) }, time.Minute, time.Millisecond)
	budget.Release(int64(cores))
	callers.Wait()
	return threads
}

func openForCrowds(t *testing.T) (s *Session, dir string) {
	if cores == 1 {
		t.Skip("one core cannot be divided")
	}
	dir, info := powers(t, 1)
	s, err := Open(dir, info, Options{Threads: cores, Crowds: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s, dir
}

func TestRunsTakeFewerThreadsOnlyInACrowd(t *testing.T) {
	s, _ := openForCrowds(t)
	assert.Equal(t, []int{cores}, threadsOf(t, s, 1))
	assert.Nil(t, s.narrow.session, "a lone caller costs no second copy of the weights")
	assert.Contains(t, threadsOf(t, s, 16), narrowThreads)
	assert.Equal(t, []int{cores}, threadsOf(t, s, 1))
	assert.NotContains(t, threadsOf(t, openPowers(t, 1, cores), 16), narrowThreads)
}

func TestACrowdIsServedAfterTheGraphsFilesAreGone(t *testing.T) {
	s, dir := openForCrowds(t)
	require.NoError(t, os.RemoveAll(dir))
	assert.Len(t, threadsOf(t, s, 16), 16)
}
