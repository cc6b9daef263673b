package queue

import (
	"bytes"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/server/problem"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func upload(data []byte, announce bool) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", iotest.HalfReader(bytes.NewReader(data)))
	if announce {
		r.ContentLength = int64(len(data))
	}
	return r
}

func TestBodiesStayIntactAndWithinTheLimits(t *testing.T) {
	limits := Limits{Requests: 4, Bytes: 200 << 10}
	source := make([]byte, limits.Bytes+1)
	for i := range source {
		source[i] = byte(i % 251)
	}
	rapid.Check(t, func(t *rapid.T) {
		const memory = 1 << 30
		pool := NewPool(memory)
		q := pool.NewQueue()
		var held []*Body
		t.Repeat(map[string]func(*rapid.T){
			"admit": func(t *rapid.T) {
				size := rapid.SampledFrom([]int{0, 1, firstChunk, firstChunk + 1, 3 * firstChunk, 100 << 10, len(source) - 1, len(source)}).Draw(t, "size")
				body, err := q.Admit(upload(source[:size], rapid.Bool().Draw(t, "announce")), limits)
				if err != nil {
					require.Contains(t, []int{413, 503}, problem.From(err).Status)
					require.True(t, len(held) > 0 || size == len(source), "an empty queue takes all that fits")
					return
				}
				for range 2 {
					got, err := io.ReadAll(body.Reader())
					require.NoError(t, err)
					require.True(t, bytes.Equal(source[:size], got))
				}
				held = append(held, body)
				require.LessOrEqual(t, len(held), limits.Requests)
				require.LessOrEqual(t, q.Bytes(), limits.Bytes)
			},
			"release": func(*rapid.T) {
				if len(held) > 0 {
					held[0].Release()
					held = held[1:]
				}
			},
		})
		for _, body := range held {
			body.Release()
		}
		require.Zero(t, q.Bytes())
		require.EqualValues(t, memory, pool.free)
	})
}

func TestGreedyQueuesLeaveRoomForAnother(t *testing.T) {
	const memory = 16 << 20
	pool, total := NewPool(memory), int64(0)
	for range 5 {
		q := pool.NewQueue()
		for err := error(nil); err == nil; {
			_, err = q.Admit(upload(make([]byte, 100<<10), true), Limits{Requests: 1000, Bytes: memory})
		}
		require.Positive(t, q.Bytes())
		total += q.Bytes()
	}
	require.Less(t, total, int64(memory))
}
