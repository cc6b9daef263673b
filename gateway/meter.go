package gateway

import (
	"sync"
	"time"

	"unirvqa.io/unirvqa/gateway/report"
)

// recently is how long after its last request an Endpoint stays in reports. It
// spans several of the autoscaler's rounds, so that none is missed.
const recently = 10 * time.Second

// meter averages the requests in flight over each second. Sampling them would
// miss short requests.
type meter struct {
	mu       sync.Mutex
	inFlight int
	lastEnd  time.Time
	// area is the request-seconds of the current second, up to counted.
	area    float64
	counted time.Time
	// mean is that of the last whole second.
	mean float64
}

func (m *meter) add(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance()
	if m.inFlight += n; n < 0 {
		m.lastEnd = time.Now()
	}
}

func (m *meter) advance() {
	now, level := time.Now(), float64(m.inFlight)
	second := now.Truncate(time.Second)
	if last := m.counted.Truncate(time.Second); !last.Equal(second) {
		m.mean = level
		if second.Sub(last) == time.Second {
			m.mean = m.area + level*second.Sub(m.counted).Seconds()
		}
		m.area, m.counted = 0, second
	}
	m.area += level * now.Sub(m.counted).Seconds()
	m.counted = now
}

// read returns the load, and whether there has been a request recently.
func (m *meter) read() (load report.Load, recent bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance()
	load.Concurrency = m.mean
	if m.inFlight == 0 {
		load.Idle = time.Since(m.lastEnd)
	}
	return load, load.Idle < recently
}
