package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

type busy time.Duration

func (busy) Error() string               { return "busy" }
func (b busy) RetryAfter() time.Duration { return time.Duration(b) }

func TestDo(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		tries   []error
		want    error
		seconds float64
	}{
		"succeeds":             {[]error{broken, broken, nil}, nil, 1 + 2},
		"fails for good":       {[]error{broken, Final(broken)}, broken, 1},
		"runs out":             {[]error{broken, broken, broken}, Spent{3, broken}, 1 + 2},
		"progress earns more":  {[]error{broken, broken, Gained(broken), broken, broken, nil}, nil, 1 + 2 + 1 + 2 + 4},
		"waits as asked":       {[]error{busy(20 * time.Second), nil}, nil, 20},
		"for up to a minute":   {[]error{busy(time.Hour), nil}, nil, 60},
		"ends with the caller": {[]error{busy(time.Hour), busy(time.Hour)}, context.DeadlineExceeded, 90},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
				defer cancel()
				start, calls := time.Now(), 0
				err := Policy{Attempts: 3, Backoff: time.Second}.Do(ctx, func() error {
					calls++
					return c.tries[calls-1]
				})
				assert.Equal(t, c.want, err)
				assert.Len(t, c.tries, calls)
				assert.InEpsilon(t, c.seconds, time.Since(start).Seconds(), 0.201)
			})
		})
	}
}
