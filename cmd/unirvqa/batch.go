package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/eval"
)

// batchFlags are those of ask for a file of questions.
type batchFlags struct {
	many                   manyFlags
	batch, images, replies string
}

func (f *batchFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.batch, "batch", "", "a JSON Lines file of questions, whatever its name ends in")
	flags.StringVar(&f.images, "images", "", "the folder of a batch's photos (default that of the questions)")
	flags.StringVarP(&f.replies, "output", "o", "", "write a batch's answers to this file (default standard output)")
	f.many.register(cmd, " (default OUTPUT.journal, or one in the cache)")
}

func (f *askFlags) askBatch(cmd *cobra.Command) error {
	scope, err := f.Scope()
	if err = cmp.Or(err, checkOutputs([]string{f.batch, f.many.opts.Journal}, f.replies)); err != nil {
		return err
	}
	batch, err := eval.ReadBatch(f.batch, f.images, eval.Question{Caption: f.Caption, Scope: scope})
	if err != nil {
		return err
	}
	temporary, err := f.placeJournal()
	if err != nil {
		return err
	}
	s, err := f.many.start(cmd, &f.engineFlags)
	if err != nil {
		return err
	}
	defer s.Close()
	out := &replyFile{path: f.replies, w: cmd.OutOrStdout()}
	ask := func(ctx context.Context, req answer.Request) (*answer.Result, error) {
		if err := f.checkAnswerable(req); err != nil {
			return nil, err
		}
		return s.engine.Answer(ctx, req)
	}
	tally, err := batch.Run(cmd.Context(), ask, f.many.opts, func(reply eval.Reply) error {
		if reply.Error != "" {
			cli.Line(cmd.ErrOrStderr(), "%s, line %d: %s", f.batch, reply.Line, reply.Error)
		}
		return out.write(reply)
	})
	if err = errors.Join(err, out.close()); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "answered %d of %d, %d of them from the journal\n", tally.Rows-tally.Failed, tally.Rows, tally.Reused)
	if tally.Failed > 0 {
		return fmt.Errorf("%d of %d rows failed; mend them and run the command again, which asks only those", tally.Failed, tally.Rows)
	}
	if temporary {
		_ = os.Remove(f.many.opts.Journal) // all in the cache can be deleted, so it may be gone
	}
	return nil
}

// placeJournal gives the batch a journal if the user named none. One in the cache is temporary.
func (f *batchFlags) placeJournal() (temporary bool, err error) {
	journal := &f.many.opts.Journal
	if *journal != "" {
		return false, nil
	}
	if info, err := os.Lstat(f.replies); f.replies != "" && (err != nil || info.Mode().IsRegular()) {
		*journal = f.replies + ".journal"
		return false, nil
	}
	questions, err := filepath.Abs(f.batch)
	if err == nil {
		*journal, err = cachedir.Path("journals", bundle.Short(bundle.DigestOf(questions)))
	}
	return true, err
}

// replyFile replaces the file at path, if there is one, only when it has a reply to write.
type replyFile struct {
	path string
	w    io.Writer
	file *os.File
}

func (r *replyFile) write(reply eval.Reply) (err error) {
	if r.path != "" && r.file == nil {
		if r.file, err = os.Create(r.path); err != nil {
			return err
		}
		r.w = r.file
	}
	return cli.WriteJSON(r.w, reply, "")
}

func (r *replyFile) close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}
