package job

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

const (
	checksAtOnce = 4
	// checkTimeout keeps a server that answers drop by drop from stopping all checks.
	checkTimeout = 30 * time.Minute
)

// check asks each source for its revision. A source that fails is an answer too,
// so that the others are heard and the Job does not start more pods.
func (j *job) check(ctx context.Context, spec *jobspec.Check) *jobspec.CheckResult {
	j.progress.set("checking", 0, 0)
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	result := &jobspec.CheckResult{Sources: make([]jobspec.Checked, len(spec.Sources))}
	var group errgroup.Group
	group.SetLimit(checksAtOnce)
	for i, src := range spec.Sources {
		group.Go(func() error {
			checked := &result.Sources[i]
			checked.Name = src.Name
			if revision, err := j.revision(ctx, src); err != nil {
				checked.Error = err.Error()
			} else {
				checked.Revision = jobspec.Revision(revision)
			}
			j.log.Info("checked", "source", src.Name, "revision", checked.Revision, "error", checked.Error)
			return nil
		})
	}
	_ = group.Wait() // each error is in the result
	return result
}

func (j *job) revision(ctx context.Context, spec jobspec.Source) (string, error) {
	s, err := j.openSource(ctx, spec)
	if err != nil {
		return "", err
	}
	defer s.Close()
	return s.Revision(ctx)
}
