//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/hub"
	"unirvqa.io/unirvqa/runtime/model"
)

const (
	zoo          = "examples/zoo"
	zooKnowledge = zoo + "/knowledge"
	smallPhoto   = zoo + "/photos/raccoon.jpg"
	question     = "What does this animal eat?"
)

// importing converts checkpoints that have been downloaded already.
func (b *bench) importing(ctx context.Context) error {
	src, err := model.ParseSource(model.Base)
	if err == nil {
		err = model.Fetch(ctx, src, os.Stderr)
	}
	if err != nil {
		return err
	}
	out := filepath.Join(b.Dir, "bundle")
	for _, m := range []struct {
		name, what      string
		convert, verify row
	}{
		{b.Model, "tiny", row{target: prompt, warm: 3}, row{target: instant, warm: 5}},
		{model.Base, "base", row{target: batch, warm: 1}, row{target: patient, warm: 1}},
	} {
		m.convert.what, m.verify.what = "model import, "+m.what, "model inspect, "+m.what
		m.convert.before = func() error { return os.RemoveAll(out) }
		if err := evict(hub.New(nil).Cache); err != nil {
			return err
		}
		if err := b.command(ctx, m.convert, nil, m.name, "model", "import", "-o", out); err != nil {
			return err
		}
		if err := b.command(ctx, m.verify, nil, out, "model", "inspect"); err != nil {
			return err
		}
	}
	return nil
}

// withBase imports base if need be, and indexes the zoo's four files.
func (b *bench) withBase(ctx context.Context) (index string, err error) {
	index = filepath.Join(b.Dir, "zoo.index")
	return index, cmp.Or(
		workbench.Call(b.CommandWith(ctx, model.Base, "model", "import"), nil),
		workbench.Call(b.CommandWith(ctx, model.Base, "index", zooKnowledge, "--index", index), nil))
}

func (b *bench) ask(ctx context.Context) error {
	index, err := b.withBase(ctx)
	jpeg, png, photoErr := b.largePhotos()
	if err = errors.Join(err, photoErr); err != nil {
		return err
	}
	ask := func(what string, target row, args ...string) error {
		target.what = "ask, " + what
		return b.command(ctx, target, nil, model.Base, append([]string{"ask", args[0], question}, args[1:]...)...)
	}
	quick := row{target: prompt, warm: 3}
	unindexed := row{target: patient, warm: 1, before: func() error { return os.RemoveAll(filepath.Join(b.cache, "indexes")) }}
	return cmp.Or(
		b.measure(row{what: "--help", target: instant, warm: 9}, b.cool, func() (sample, error) {
			cmd := exec.CommandContext(ctx, b.Program, "--help")
			return timeCommand(cmd, cmd.Run)
		}),
		ask("no knowledge", quick, smallPhoto),
		ask("4 files not yet indexed", unindexed, smallPhoto, "--knowledge", zooKnowledge),
		ask("4 files", quick, smallPhoto, "--knowledge", zooKnowledge),
		ask("24 MP JPEG", quick, jpeg, "--index", index, "--retrieval", "always"),
		ask("24 MP PNG", row{target: patient, warm: 1}, png, "--index", index, "--retrieval", "always"),
		b.command(ctx, row{what: "eval, 17 questions on 4 photos", target: patient, warm: 1}, nil, model.Base, "eval", zoo+"/questions.jsonl", "--index", index))
}

func (b *bench) index(ctx context.Context) error {
	index, err := b.withBase(ctx)
	if err != nil {
		return err
	}
	run := func(r row, args ...string) error { return b.command(ctx, r, nil, model.Base, args...) }
	return cmp.Or(
		run(row{what: "index --dry-run, 4 files", target: patient, warm: 1}, "index", zooKnowledge, "--dry-run"),
		run(row{what: "index, 4 files: build", target: patient, warm: 1, before: func() error { return os.RemoveAll(index) }}, "index", zooKnowledge, "--index", index),
		run(row{what: "index, 4 files: unchanged", target: instant, warm: 5}, "index", zooKnowledge, "--index", index),
		run(row{what: "search, 4 files", target: instant, warm: 5}, "search", question, "--index", index),
		run(row{what: "search --image, 4 files", target: prompt, warm: 3}, "search", question, "--index", index, "--image", smallPhoto))
}
