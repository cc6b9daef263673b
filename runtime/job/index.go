package job

import (
	"context"
	"errors"
	"os"
	"slices"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

const indexDir = "index"

// index is an index's folder. Of its files, only those that the work has needed
// are on disk; the rest are in the store.
type index struct {
	*job
	dir   string
	files *artifact.Checkout
	// kept is the Job's last checkpoint.
	kept string
}

// unusable are the faults of earlier work that starting further back mends.
var unusable = []error{artifact.ErrNotFound, artifact.ErrCorrupt, knowledge.ErrNotIndex, knowledge.ErrDamaged, knowledge.ErrWrongRetriever}

// withIndex runs work on the first usable of: what an earlier pod of this Job
// has kept, and starts, each of which is a union of trees.
func (j *job) withIndex(ctx context.Context, starts [][]string, work func(*index) error) error {
	x := &index{job: j, dir: j.path(indexDir)}
	var own jobspec.Checkpoint
	switch err := j.store.ReadRecord(ctx, artifact.Self, j.record(artifact.Checkpoint), &own); {
	case err == nil:
		x.kept, starts = own.Tree, slices.Insert(starts, 0, []string{own.Tree})
	case !errors.Is(err, artifact.ErrNotFound):
		return err
	}
	for i, trees := range starts {
		err := x.checkOut(ctx, trees)
		if err == nil {
			err = work(x)
		}
		if i == len(starts)-1 || !slices.ContainsFunc(unusable, func(fault error) bool { return errors.Is(err, fault) }) {
			return err
		}
		j.log.Warn("starting further back, as earlier work cannot be used", "error", err)
	}
	return errors.New("the build has nothing to start from")
}

func (x *index) checkOut(ctx context.Context, trees []string) (err error) {
	if err := os.RemoveAll(x.dir); err != nil {
		return err
	}
	if x.files, err = x.store.Checkout(ctx, x.dir, trees...); err != nil {
		return err
	}
	return x.files.FetchWhere(ctx, knowledge.IsRoot)
}

// push stores the folder's state, and sends only new files.
func (x *index) push(ctx context.Context) (*artifact.Tree, error) {
	names, err := knowledge.Files(x.dir)
	if err != nil {
		return nil, err
	}
	return x.files.Push(ctx, names, knowledge.IsRoot)
}

// checkpoint is push for a state that the next pod, or the next Job, resumes
// from. Collection spares the last one for as long as the Job exists.
func (x *index) checkpoint(ctx context.Context) (*artifact.Tree, error) {
	tree, err := x.push(ctx)
	if err != nil || tree.Digest() == x.kept {
		return tree, err
	}
	if err := x.store.WriteRecord(ctx, x.record(artifact.Checkpoint), jobspec.Checkpoint{Tree: tree.Digest()}); err != nil {
		return nil, err
	}
	replaced := x.kept
	if x.kept = tree.Digest(); replaced != "" {
		err = x.store.Abandon(ctx, replaced)
	}
	return tree, err
}
