package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"unicode"

	"unirvqa.io/unirvqa/runtime/retry"
	"unirvqa.io/unirvqa/runtime/source"
)

// ErrPermanent marks a failure that lasts until someone acts: wrong
// credentials, no such branch, a refused address, a limit.
var ErrPermanent = errors.New("trying again will not help")

const (
	// maxAttempts is how many tries in a row may fail without getting further.
	maxAttempts = 4
	// maxMessage bounds an error's text, part of which a server may have written.
	maxMessage = 1000
)

type permanent struct{ error }

func (p permanent) Unwrap() error        { return p.error }
func (p permanent) Is(target error) bool { return target == ErrPermanent }

func permanentf(format string, args ...any) error { return permanent{fmt.Errorf(format, args...)} }

// fileFault is wrong with one file, and no failure of its source.
type fileFault struct{ error }

// failure is an error as callers see it.
type failure struct {
	message string
	cause   error
}

func (f failure) Error() string   { return f.message }
func (f failure) Unwrap() []error { return []error{source.ErrUnavailable, f.cause} }

// report is the one way by which an error leaves a session.
func (s *session) report(ctx context.Context, err error) error {
	if fault, ok := errors.AsType[fileFault](err); ok {
		return fault
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return failure{s.describe(err), err}
}

var queryPattern = regexp.MustCompile(`(/[^\s"?]*)\?[^\s"]+`)

// describe gives one line with no secret and no URL's query, where signatures go.
func (s *session) describe(err error) string {
	text := err.Error()
	for _, key := range confidentialKeys {
		if value := s.secret(key); len(value) > 3 {
			text = strings.ReplaceAll(text, value, "***")
		}
	}
	text = s.spec.String() + ": " + queryPattern.ReplaceAllString(text, "$1")
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	text = strings.Join(words, " ")
	return strings.ToValidUTF8(text[:min(len(text), maxMessage)], "")
}

// retry calls try until it succeeds, fails for good, or runs out of attempts.
func (s *session) retry(ctx context.Context, try func() error) error {
	return retry.Policy{Attempts: maxAttempts, Backoff: s.Backoff, Notify: s.retrying}.Do(ctx, func() error {
		err := try()
		if is[*tls.CertificateVerificationError](err) {
			err = permanentf("%w; for a private authority, give its certificate as ca.crt", err)
		}
		local := is[*fs.PathError](err) // such as a full disk
		if local || is[fileFault](err) || errors.Is(err, ErrPermanent) || errors.Is(err, source.ErrChanged) {
			return retry.Final(err)
		}
		return err
	})
}

func (s *session) retrying(err error) {
	if s.Log != nil {
		s.logging.Lock()
		defer s.logging.Unlock()
		fmt.Fprintln(s.Log, "Retrying", s.describe(err))
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
