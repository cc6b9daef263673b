package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
)

// feed is an index, and the sources that keep it up to date.
type feed struct {
	// dir is empty until the model is known, for an index in the user's cache under key.
	dir   string
	key   []string
	label string
	opts  knowledge.SyncOptions

	// open returns the sources at their newest. It is nil for an index that is only read.
	open func() ([]knowledge.Source, error)
	// local returns what is watched on this machine. Remote sources are asked each interval.
	local    func() ([]knowledge.Source, error)
	remote   bool
	interval time.Duration

	// seen is the revision of local when a server last looked, and skipped what the last sync left out.
	seen    string
	skipped []knowledge.Skipped
	// listed is local as look found it. open may take it over, and so list nothing again.
	listed []knowledge.Source
}

// look returns the revision of local. The caller must then call lookAway.
func (f *feed) look(ctx context.Context) (revisions string, err error) {
	f.listed, err = f.local()
	for i := 0; err == nil && i < len(f.listed); i++ {
		var revision string
		revision, err = f.listed[i].Files.Revision(ctx)
		revisions += revision + "\n"
	}
	return revisions, err
}

func (f *feed) lookAway() {
	_ = closeSources(f.listed) // a local source holds nothing
	f.listed = nil
}

// takeLocal returns local, as look found it if it has just done so.
func (f *feed) takeLocal() (sources []knowledge.Source, err error) {
	if sources, f.listed = f.listed, nil; sources == nil {
		return f.local()
	}
	return sources, nil
}

// run gives the feed's sources and options to do.
func run[T any](ctx context.Context, f *feed, m *model.Model, stderr io.Writer,
	do func(context.Context, string, []knowledge.Source, knowledge.SyncOptions) (*T, error),
) (*T, error) {
	sources, err := f.open()
	defer closeSources(sources) //nolint:errcheck // at worst a download stays in the temporary folder
	if err != nil {
		return nil, err
	}
	opts, stages := f.opts, map[string]func(done, total int){}
	opts.Retriever, opts.Linker, opts.Assigner = m.Retriever(), m.Linker(), m.Assigner()
	opts.Waiting = func() { fmt.Fprintln(stderr, "waiting for another build of", f.dir) }
	opts.Progress = func(stage string, done, total int) {
		if stages[stage] == nil {
			stages[stage] = progress(stderr, stageNames[stage])
		}
		stages[stage](done, total)
	}
	result, err := do(ctx, f.dir, sources, opts)
	if errors.Is(err, knowledge.ErrEmptySource) {
		err = fmt.Errorf("%w; if that is meant, give --allow-empty, or allowEmpty in a manifest", err)
	}
	return result, err
}

var stageNames = map[string]string{
	knowledge.StageReading: "reading files", knowledge.StagePictures: "embedding pictures",
	knowledge.StageEncoding: "encoding passages", knowledge.StageMerging: "merging passages",
}

// sync brings the index up to date, and names the first files that it skipped.
func (f *feed) sync(ctx context.Context, m *model.Model, stderr io.Writer) (*knowledge.Report, error) {
	report, err := run(ctx, f, m, stderr, knowledge.Sync)
	if err != nil {
		return nil, err
	}
	describeSkipped(stderr, report.Skipped, 10)
	f.skipped = report.Skipped
	return report, nil
}

func describeSkipped(w io.Writer, skipped []knowledge.Skipped, most int) {
	for _, s := range skipped[:min(len(skipped), most)] {
		cli.Line(w, "skipped %s: %s", s.Source, s.Reason)
	}
	if more := len(skipped) - most; more > 0 {
		fmt.Fprintf(w, "skipped %d more; `unirvqa index --json` lists them\n", more)
	}
}
