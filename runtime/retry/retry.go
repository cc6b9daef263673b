// Package retry repeats a request or a transfer that may fare better another time.
package retry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Policy says how often to try, and how long to wait.
type Policy struct {
	// Attempts is how many tries in a row may fail without getting further.
	Attempts int
	// Backoff is the first wait, give or take a fifth. It doubles up to five times.
	Backoff time.Duration
	// Notify, if set, hears of each failure that another try will follow.
	Notify func(error)
}

type final struct{ error }

// Final marks what try returns as not worth another try. Nil stays nil.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return final{err}
}

func (f final) Unwrap() error { return f.error }

type gained struct{ error }

// Gained marks a failure that came after some progress, which starts the count again.
func Gained(err error) error {
	if err == nil {
		return nil
	}
	return gained{err}
}

func (g gained) Unwrap() error { return g.error }

// Delayed is a failure whose server asked for a wait, of which up to a minute is granted.
type Delayed interface {
	error
	RetryAfter() time.Duration
}

// Spent is the last failure, once no attempts are left.
type Spent struct {
	Attempts int
	Err      error
}

func (s Spent) Error() string { return fmt.Sprintf("gave up after %d attempts: %v", s.Attempts, s.Err) }
func (s Spent) Unwrap() error { return s.Err }

// Do calls try until it succeeds or fails with Final, the attempts are Spent, or ctx ends.
func (p Policy) Do(ctx context.Context, try func() error) error {
	waits := backoff.ExponentialBackOff{InitialInterval: p.Backoff, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: 32 * p.Backoff}
	for failures := 1; ; failures++ {
		err := try()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if f, ok := errors.AsType[final](err); ok {
			return f.error
		}
		if _, ok := errors.AsType[gained](err); ok {
			failures = 0
			waits.Reset()
		} else if failures >= p.Attempts {
			return Spent{failures, err}
		}
		wait := waits.NextBackOff()
		if d, ok := errors.AsType[Delayed](err); ok {
			wait = max(wait, min(d.RetryAfter(), time.Minute))
		}
		if p.Notify != nil {
			p.Notify(err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
