package controllers

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/artifact"
)

// A setback is why an object is not settled, with what to do about it. Any
// other error says nothing about the object, and is retried with backoff.
type setback struct {
	reason, message string
	// stalled says that waiting is unlikely to help.
	stalled bool
	// ticks is when to look again. At zero, only an event brings another pass.
	ticks float64
}

func (s *setback) Error() string { return s.message }

func waiting(reason, format string, args ...any) *setback {
	return &setback{reason: reason, message: fmt.Sprintf(format, args...)}
}

func stalled(reason, format string, args ...any) *setback {
	return &setback{reason: reason, message: fmt.Sprintf(format, args...), stalled: true}
}

func troubled(t *workload.Trouble, doing string) *setback {
	return &setback{reason: t.Reason, message: doing + ": " + t.Message, stalled: t.Lasting}
}

func (s *setback) after(ticks float64) *setback {
	s.ticks = ticks
	return s
}

func asSetback(err error) *setback {
	s, _ := errors.AsType[*setback](err)
	return s
}

// missing turns a failure to read a referenced object into a setback, if the
// object does not exist.
func missing(err error, kind, name string) error {
	if apierrors.IsNotFound(err) {
		return waiting(v1alpha1.ReasonMissingReference, "%s %q does not exist in this namespace", kind, name)
	}
	return err
}

// worst returns the outcome to report: an error before a stall, a stall before
// a wait, and of equals the first. It is looked at again as soon as any asks.
func worst(errs ...error) error {
	var chosen *setback
	ticks := 0.0
	for _, err := range errs {
		if err == nil {
			continue
		}
		s := asSetback(err)
		if s == nil {
			return err
		}
		if chosen == nil || s.stalled && !chosen.stalled {
			chosen = s
		}
		ticks = sooner(ticks, s.ticks)
	}
	if chosen == nil {
		return nil
	}
	return new(*chosen).after(ticks)
}

// sooner is the lesser of two periods, where zero is never.
func sooner(a, b float64) float64 {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// describe gives any error the terms of a condition.
func describe(err error) *setback {
	if s := asSetback(err); s != nil {
		return s
	}
	if errors.Is(err, artifact.ErrUnavailable) {
		return waiting(v1alpha1.ReasonStoreUnavailable, "%v", err)
	}
	return waiting(v1alpha1.ReasonRetrying, "%v", err)
}

// maxMessageBytes is what an event's note may hold.
const maxMessageBytes = 1024

// clip drops the middle of a long message, which starts with what was being
// done and ends with the cause.
func clip(message string) string {
	if len(message) > maxMessageBytes {
		const gap, head = " ... ", 300
		message = message[:head] + gap + message[len(message)-(maxMessageBytes-head-len(gap)):]
	}
	return strings.ToValidUTF8(message, "")
}
