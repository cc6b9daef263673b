// Package queue bounds the requests that a server holds, in number and in
// bytes. All of it is safe for concurrent use.
package queue

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

// MaxBodyBytes fits the largest photo in base64, with line breaks.
const MaxBodyBytes = photo.MaxBytes * 3 / 2

// A body is read in chunks that double between these sizes, so a caller is
// charged for what it has sent and not for what it has announced.
const (
	firstChunk = 16 << 10
	lastChunk  = 1 << 20
)

// placeBytes is what a held request costs a Pool beyond its body: a connection,
// its buffers and goroutines.
const placeBytes = 32 << 10

// Limits bound one queue. They count held and running requests alike.
type Limits struct {
	Requests int
	Bytes    int64
}

// Pool is memory that several queues share. A queue may grow only while it
// holds less than the pool has free, so n greedy queues get 1/(n+1) each and
// always leave room for another.
type Pool struct {
	mu   sync.Mutex
	free int64
}

// NewPool returns a pool of the given bytes.
func NewPool(bytes int64) *Pool { return &Pool{free: bytes} }

// Queue counts the requests of one endpoint.
type Queue struct {
	pool *Pool
	// These are guarded by pool.mu.
	requests int
	bytes    int64
}

// NewQueue returns an empty queue that draws on p.
func (p *Pool) NewQueue() *Queue { return &Queue{pool: p} }

// New returns a queue that only its limits bound.
func New() *Queue { return NewPool(1 << 62).NewQueue() }

// Bytes returns the size of the bodies that q holds.
func (q *Queue) Bytes() int64 {
	q.pool.mu.Lock()
	defer q.pool.mu.Unlock()
	return q.bytes
}

// Body is a request's body, held in memory.
type Body struct {
	queue   *Queue
	chunks  net.Buffers
	size    int64
	charged int64
}

// Admit takes a place in the queue and reads r's body into it. The error is a
// problem. The caller must release the body.
func (q *Queue) Admit(r *http.Request, limits Limits) (*Body, error) {
	largest := min(MaxBodyBytes, limits.Bytes)
	if r.ContentLength > largest {
		return nil, TooLarge(largest)
	}
	if err := q.take(1, 0, r.ContentLength, limits); err != nil {
		return nil, err
	}
	b := &Body{queue: q}
	if err := b.read(r, largest, limits); err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

func (b *Body) read(r *http.Request, largest int64, limits Limits) error {
	end := largest
	if r.ContentLength >= 0 {
		end = r.ContentLength
	}
	for size := int64(firstChunk); b.size < end; size = min(2*size, lastChunk) {
		size = min(size, end-b.size)
		if err := b.queue.take(0, size, 0, limits); err != nil {
			return err
		}
		b.charged += size
		chunk, err := fill(r.Body, make([]byte, size))
		b.chunks, b.size = append(b.chunks, chunk), b.size+int64(len(chunk))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return ReadError(err)
		}
	}
	// Reading to the end also lets net/http notice a caller who hangs up.
	extra, err := fill(r.Body, make([]byte, 1))
	if len(extra) > 0 {
		return TooLarge(largest)
	}
	if !errors.Is(err, io.EOF) {
		return ReadError(err)
	}
	return nil
}

// fill is io.ReadFull, except that it keeps the end of a body (io.EOF) apart
// from a body that was cut short (io.ErrUnexpectedEOF).
func fill(r io.Reader, buf []byte) (filled []byte, err error) {
	n := 0
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	return buf[:n], err
}

// take charges the queue for requests and bytes, if it also has room for the
// bytes that are announced.
func (q *Queue) take(requests int, bytes, announced int64, limits Limits) error {
	q.pool.mu.Lock()
	defer q.pool.mu.Unlock()
	cost := bytes + int64(requests)*placeBytes
	share := q.bytes + int64(q.requests)*placeBytes
	switch {
	case q.requests+requests > limits.Requests:
		return full("%d requests are already waiting or running", q.requests)
	case q.bytes+bytes+announced > limits.Bytes:
		return full("the waiting and running requests have reached the limit of %d bytes", limits.Bytes)
	case share+cost > q.pool.free-cost:
		return full("the server has no memory for more waiting requests")
	}
	q.requests += requests
	q.bytes += bytes
	q.pool.free -= cost
	return nil
}

// Size returns the body's length.
func (b *Body) Size() int64 { return b.size }

// Reader reads the body from its start. It may be called again for a retry.
func (b *Body) Reader() io.ReadCloser {
	if len(b.chunks) == 1 {
		return io.NopCloser(bytes.NewReader(b.chunks[0])) // net/http sends this kind with the headers, in one write
	}
	chunks := slices.Clone(b.chunks)
	return io.NopCloser(&chunks)
}

// Release gives up the place in the queue. Call it once.
func (b *Body) Release() {
	q := b.queue
	q.pool.mu.Lock()
	defer q.pool.mu.Unlock()
	q.requests--
	q.bytes -= b.charged
	q.pool.free += b.charged + placeBytes
}

func full(format string, args ...any) error {
	return problem.New(http.StatusServiceUnavailable, "the queue is full: "+format, args...).RetryAfter(time.Second)
}

// TooLarge is the problem for a body of more than limit bytes.
func TooLarge(limit int64) error {
	return problem.New(http.StatusRequestEntityTooLarge,
		"the request is over the limit of %d bytes; send a smaller photo", limit)
}

// ReadError is the problem for an error in reading a body.
func ReadError(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return TooLarge(tooLarge.Limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return problem.New(http.StatusRequestTimeout, "the request took too long to arrive")
	}
	return problem.New(http.StatusBadRequest, "reading the request: %v", err)
}
