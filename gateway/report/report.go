// Package report is what gateways tell each other and the manager: the load on
// each Endpoint, and how each release is doing.
package report

import (
	"math"
	"time"
)

// Load is one gateway's view of an Endpoint's traffic.
type Load struct {
	// Concurrency is the mean number of held and running requests over the
	// last whole second.
	Concurrency float64 `json:"concurrency"`
	// Idle is the time since the last request ended, or zero if one is in flight.
	Idle time.Duration `json:"idle"`
}

// Loads holds, by UID, the Endpoints that have had a request lately.
type Loads map[string]Load

// Release says how a serving or candidate release is doing.
type Release struct {
	// Open, Opening and Failed count the running pods that were told to open it.
	Open    int `json:"open"`
	Opening int `json:"opening"`
	Failed  int `json:"failed"`
	// Error says why a pod failed to open it. A tenant's pod wrote the text.
	Error string `json:"error,omitempty"`

	// Requests counts the questions that the release answered or failed on
	// since the current candidate appeared. Callers' mistakes are left out.
	Requests int64 `json:"requests"`
	Errors   int64 `json:"errors"`
	// Latency holds the pods' time for each answer, without time in the gateway's queue.
	Latency Histogram `json:"latency"`
}

// Count adds one request's outcome.
func (r *Release) Count(took time.Duration, failed bool) {
	r.Requests++
	if failed {
		r.Errors++
	} else {
		r.Latency.Add(took)
	}
}

// Quantile returns the latency below which a share q of answers lie, to within
// 5%, or 0 if there were none.
func (r Release) Quantile(q float64) time.Duration {
	var total, seen int64
	for _, n := range r.Latency {
		total += n
	}
	for i, n := range r.Latency {
		if seen += n; n > 0 && float64(seen) >= q*float64(total) {
			return time.Duration(float64(time.Millisecond) * math.Exp2((float64(i)+0.5)/bucketsPerDoubling))
		}
	}
	return 0
}

// merge adds another gateway's figures. All gateways see the same pods, so of
// those counts the least hopeful stands.
func (r *Release) merge(other Release) {
	r.Open = min(r.Open, other.Open)
	r.Opening = max(r.Opening, other.Opening)
	r.Failed = max(r.Failed, other.Failed)
	if r.Error == "" {
		r.Error = other.Error
	}
	r.Requests += other.Requests
	r.Errors += other.Errors
	for i, n := range other.Latency {
		r.Latency[i] += n
	}
}

const bucketsPerDoubling = 8

// Histogram counts durations in buckets that grow from 1 ms to about 9 minutes.
type Histogram [19 * bucketsPerDoubling]int64

// Add counts one duration.
func (h *Histogram) Add(d time.Duration) {
	ms := max(1, float64(d)/float64(time.Millisecond))
	h[min(int(math.Log2(ms)*bucketsPerDoubling), len(h)-1)]++
}
