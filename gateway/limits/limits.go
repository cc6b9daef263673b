// Package limits puts an Endpoint's traffic settings in the terms of package
// server, for the gateway and for `unirvqa serve -f` alike.
package limits

import (
	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

// Queue returns the bounds of the Endpoint's queue.
func Queue(t *v1alpha1.Traffic) queue.Limits {
	return queue.Limits{Requests: int(t.MaxQueuedRequests), Bytes: t.MaxQueuedBytes}
}

// Rate returns the limit on each caller.
func Rate(t *v1alpha1.Traffic) access.Rate {
	if t.RateLimit == nil {
		return access.Rate{}
	}
	return access.Rate{PerMinute: int(t.RateLimit.RequestsPerMinute), Burst: int(t.RateLimit.Burst)}
}
