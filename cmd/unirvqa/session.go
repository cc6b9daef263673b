package main

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// engineFlags choose a model, its knowledge and when to retrieve.
type engineFlags struct {
	modelFlags
	sourceFlags
	knowledge     []string
	index         string
	retrieval     string
	topK          int
	threshold     float64
	minConfidence float64
	groundedOnly  bool
	changed       func(flag string) bool
}

func (f *engineFlags) register(cmd *cobra.Command) {
	f.modelFlags.register(cmd)
	f.sourceFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.knowledge, "knowledge", nil, "a file, folder or URL to answer from; repeat it for more")
	flags.StringVar(&f.index, "index", "", "an index to answer from; with --knowledge, where to keep it")
	flags.StringVar(&f.retrieval, "retrieval", string(answer.Adaptive), "adaptive, always or never")
	flags.IntVar(&f.topK, "top-k", answer.DefaultTopK, "passages to retrieve")
	flags.Float64Var(&f.threshold, "threshold", 0, "keep a guess of this confidence without retrieving (default the model's own)")
	flags.Float64Var(&f.minConfidence, "min-confidence", 0, "decline to give an answer of less confidence")
	flags.BoolVar(&f.groundedOnly, "grounded-only", false, "decline to give an answer that no passage gave")
	cli.Choices(cmd, "retrieval", answer.Adaptive, answer.Always, answer.Never)
	f.changed = flags.Changed
}

func (f *engineFlags) settings() (answer.Settings, error) {
	s := answer.Settings{Mode: answer.Mode(f.retrieval), TopK: f.topK, MinConfidence: f.minConfidence, GroundedOnly: f.groundedOnly}
	if f.changed("threshold") {
		s.Threshold = &f.threshold
	}
	s, err := s.Resolved()
	switch {
	case err != nil || f.hasKnowledge():
	case s.Mode == answer.Always:
		err = errors.New("--retrieval always needs --knowledge or --index")
	case s.GroundedOnly:
		err = errors.New("--grounded-only needs --knowledge or --index")
	}
	return s, err
}

func (f *engineFlags) hasKnowledge() bool { return f.index != "" || len(f.knowledge) > 0 }

// session is an engine with the model and indexes that it runs on.
type session struct {
	engine   *answer.Engine
	model    *model.Model
	feeds    []*feed
	indexes  []*knowledge.Index // one for each feed
	settings answer.Settings
	kernel   string
}

func (f *engineFlags) open(ctx context.Context, stderr io.Writer) (*session, error) {
	settings, err := f.settings()
	if err != nil {
		return nil, err
	}
	feeds, err := f.feeds(stderr)
	if err != nil {
		return nil, err
	}
	s, err := openSession(ctx, feeds, stderr, func() (*model.Model, error) { return f.modelFlags.open(ctx, model.Answering, stderr) })
	if err != nil {
		return nil, err
	}
	if s.settings = settings; len(f.knowledge) > 0 && s.indexes[0].Passages() == 0 && !f.allowEmpty {
		return nil, errors.Join(errors.New("there is no text to answer from in the knowledge"), s.Close())
	}
	return s, nil
}

// feeds gives --index, which --knowledge brings up to date. With --knowledge
// alone, the index is one in the user's cache.
func (f *engineFlags) feeds(stderr io.Writer) ([]*feed, error) {
	switch {
	case len(f.knowledge) > 0:
	case !isZero(f.sourceFlags):
		return nil, errors.New("the flags for reading sources need --knowledge")
	case f.index == "":
		return nil, nil
	default:
		return []*feed{{dir: f.index, label: "the index"}}, nil
	}
	if f.index != "" {
		if err := f.recall(f.index, stderr); err != nil {
			return nil, err
		}
	}
	fd, err := f.feed(f.knowledge, f.index, stderr)
	if err != nil {
		return nil, err
	}
	// Asking a question must not cost the user an index that they built.
	fd.opts.SameSources = f.index != ""
	fd.key, err = absolute(f.knowledge)
	return []*feed{fd}, err
}

// openSession brings the feeds up to date, and opens their indexes.
func openSession(ctx context.Context, feeds []*feed, stderr io.Writer, openModel func() (*model.Model, error)) (_ *session, err error) {
	s := &session{feeds: feeds}
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	if s.kernel, err = plaid.Kernel(); err != nil {
		return nil, err
	}
	// What is wrong with the knowledge is found before a model is downloaded.
	for _, fd := range feeds {
		if fd.open == nil {
			if _, err := knowledge.Generation(fd.dir); err != nil {
				return nil, err
			}
		}
	}
	if s.model, err = openModel(); err != nil {
		return nil, err
	}
	for _, fd := range feeds {
		if err := s.add(ctx, fd, stderr); err != nil {
			return nil, err
		}
	}
	s.engine, err = answer.New(ctx, s.model, s.indexes)
	return s, err
}

func (s *session) add(ctx context.Context, fd *feed, stderr io.Writer) (err error) {
	if fd.dir == "" {
		fd.dir, err = cachedir.Path("indexes", bundle.Short(bundle.DigestOf(s.model.Manifest().Retriever.Digest, fd.key)))
	}
	if err == nil && fd.open != nil {
		_, err = fd.sync(ctx, s.model, stderr)
	}
	if err != nil {
		return err
	}
	x, err := knowledge.Open(fd.dir)
	if err == nil {
		s.indexes = append(s.indexes, x)
	}
	return err
}

// openAhead opens the later stages' graphs while the first stages run, until stop is called.
func (s *session) openAhead(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var opening sync.WaitGroup
	opening.Go(func() { _ = s.model.Warm(ctx) }) // a stage that needs what failed reports it
	return func() { cancel(); opening.Wait() }
}

func (s *session) Close() error {
	var errs []error
	for _, x := range s.indexes {
		errs = append(errs, x.Close())
	}
	if s.model != nil {
		errs = append(errs, s.model.Close())
	}
	return errors.Join(errs...)
}
