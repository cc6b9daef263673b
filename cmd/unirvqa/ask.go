package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/answer"
)

type askFlags struct {
	engineFlags
	cli.QuestionFlags
	output
	batchFlags
}

func askCommand() *cobra.Command {
	var f askFlags
	cmd := &cobra.Command{
		Use:   "ask (PHOTO [QUESTION] | QUESTIONS.jsonl)",
		Short: "Answer a question about a photo, or a file of them",
		Long: `Answer a question about a photo, or a file of them.

With no question, it gives the knowledge's record of what the photo shows.

In a batch, each line is a JSON object with "image" (a path relative to the file) and
"question", and optionally "id", "caption", "subject" and "filter". Each gets a line
of JSON, in the same order. If a batch is stopped, the same command resumes it.`,
		Example: `  unirvqa ask raccoon.jpg "What does this animal eat?" --knowledge guides/
  unirvqa ask bearing.jpg --knowledge catalogue/
  unirvqa ask questions.jsonl --knowledge guides/ -o answers.jsonl`,
		Args: arguments(func(cmd *cobra.Command, args []string) error {
			switch {
			case f.batch != "":
				return cobra.ExactArgs(0)(cmd, args)
			case len(args) > 0 && namesBatch(args[0]):
				return cobra.ExactArgs(1)(cmd, args)
			}
			return cobra.RangeArgs(1, 2)(cmd, args)
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && namesBatch(args[0]) {
				f.batch = args[0]
			}
			if f.batch != "" {
				return f.askBatch(cmd)
			}
			return f.askOne(cmd, args)
		},
	}
	f.engineFlags.register(cmd)
	f.Register(cmd)
	f.output.register(cmd)
	f.batchFlags.register(cmd)
	return cmd
}

func namesBatch(path string) bool {
	return slices.Contains([]string{".jsonl", ".ndjson", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func (f *askFlags) checkAnswerable(req answer.Request) error {
	if strings.TrimSpace(req.Question) == "" && !f.hasKnowledge() {
		return errors.New("give a question, or --knowledge or --index for the photo's record")
	}
	return nil
}

func (f *askFlags) askOne(cmd *cobra.Command, args []string) error {
	for _, flag := range []string{"output", "images", "journal", "workers"} {
		if f.changed(flag) {
			return fmt.Errorf("--%s is for a batch, which is a JSON Lines file in place of the photo", flag)
		}
	}
	req, err := f.Request(args)
	if err != nil {
		return err
	}
	if err := f.checkAnswerable(req); err != nil {
		return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
	}
	f.options.OneQuestion = true
	s, err := f.open(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer s.Close()
	if len(s.indexes) > 0 && s.settings.Mode != answer.Never {
		defer s.openAhead(cmd.Context())()
	}
	req.Settings = s.settings
	result, err := s.engine.Answer(cmd.Context(), req)
	if err != nil {
		return err
	}
	return f.print(cmd, result, func(w io.Writer) { cli.DescribeAnswer(w, result) })
}
