package rollout

import (
	"fmt"
	"time"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/report"
)

// Traffic is what the gateways saw while a canary ran.
type Traffic struct {
	Candidate, Serving report.Release
	Elapsed            time.Duration
	// Idle says that the Endpoint has scaled to zero.
	Idle bool
}

// JudgeCanary returns done once there is a verdict, and then why the canary
// must be withdrawn, or "" to promote it. Errors withdraw it as soon as no run
// of good answers up to minRequests could make up for them. A canary that
// nobody calls is promoted when its time is up.
func JudgeCanary(c *v1alpha1.Canary, t Traffic) (done bool, withdraw string) {
	requests, enough := t.Candidate.Requests, int64(c.MinRequests)
	if float64(t.Candidate.Errors) > c.MaxErrorRate*float64(max(requests, enough))+tolerance {
		return true, fmt.Sprintf("%d of %d requests failed, and maxErrorRate is %g", t.Candidate.Errors, requests, c.MaxErrorRate)
	}
	if t.Elapsed < c.Duration.Duration {
		return false, ""
	}
	if requests < enough {
		return t.Idle || requests+t.Serving.Requests == 0, ""
	}
	now, was := t.Candidate.Quantile(0.95), t.Serving.Quantile(0.95)
	if was > 0 && float64(now) > c.MaxLatencyRatio*float64(was) {
		return true, fmt.Sprintf("the 95th percentile of latency rose from %v to %v, and maxLatencyRatio is %g",
			was.Round(time.Millisecond), now.Round(time.Millisecond), c.MaxLatencyRatio)
	}
	return true, ""
}
