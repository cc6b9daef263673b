package job

import (
	"errors"
	"fmt"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/remote"
)

// causes gives the first that an error matches its reason. The store's come first,
// since a source may lie in it.
var causes = []struct {
	err       error
	reason    string
	permanent bool
	advice    string
}{
	{err: artifact.ErrNotFound, reason: jobspec.ReasonArtifactMissing},
	{err: artifact.ErrQuota, reason: jobspec.ReasonQuotaExceeded},
	{err: artifact.ErrUnavailable, reason: jobspec.ReasonStoreFailed},
	{err: artifact.ErrDenied, reason: jobspec.ReasonStoreFailed},
	{err: artifact.ErrCorrupt, reason: jobspec.ReasonStoreFailed},
	{knowledge.ErrEmptySource, jobspec.ReasonEmptySource, true, "; if that is meant, set the source's allowEmpty"},
	{knowledge.ErrNoMemory, jobspec.ReasonDoesNotFit, true, "; raise build.resources.limits.memory"},
	{knowledge.ErrNoSpace, jobspec.ReasonDoesNotFit, true, "; raise ephemeral-storage in build.resources"},
	{err: remote.ErrPermanent, reason: jobspec.ReasonSourceFailed, permanent: true},
	{err: source.ErrUnavailable, reason: jobspec.ReasonSourceFailed},
}

func permanent(reason string, err error) *jobspec.Failure {
	return &jobspec.Failure{Reason: reason, Message: err.Error(), Permanent: true}
}

// cause gives nil for an error that says no more than that the work failed.
func cause(err error) *jobspec.Failure {
	if failure, ok := errors.AsType[*jobspec.Failure](err); ok {
		return failure
	}
	for _, c := range causes {
		if errors.Is(err, c.err) {
			return &jobspec.Failure{Reason: c.reason, Message: err.Error() + c.advice, Permanent: c.permanent}
		}
	}
	return nil
}

// explain finds the reason for an error.
func explain(kind string, err error) *jobspec.Failure {
	if failure := cause(err); failure != nil {
		return failure
	}
	reason := map[string]string{
		"import": jobspec.ReasonImportFailed, "check": jobspec.ReasonSourceFailed, "build": jobspec.ReasonBuildFailed, "gate": jobspec.ReasonGateError,
	}[kind]
	return &jobspec.Failure{Reason: reason, Message: err.Error()}
}

// gpuFailure blames the GPU for a model that does not open on it, unless the
// store or the bundle is at fault.
func gpuFailure(cuda bool, err error) error {
	if err == nil || !cuda || cause(err) != nil || errors.Is(err, bundle.ErrDamaged) {
		return err
	}
	return permanent(jobspec.ReasonGPUUnavailable,
		fmt.Errorf("the Job asked for a GPU and cannot use one; it needs the CUDA image and a node with NVIDIA's driver: %w", err))
}
