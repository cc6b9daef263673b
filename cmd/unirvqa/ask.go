package main

import (
	"io"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/answer"
)

func askCommand() *cobra.Command {
	var flags engineFlags
	var about cli.QuestionFlags
	var out output
	cmd := &cobra.Command{
		Use:     "ask PHOTO [QUESTION]",
		Short:   "Answer a question about a photo",
		Example: `  unirvqa ask raccoon.jpg "What does this animal eat?" --knowledge guides/`,
		Args:    arguments(cobra.RangeArgs(1, 2)),
		RunE: func(cmd *cobra.Command, args []string) error {
			req, err := about.Request(args)
			if err != nil {
				return err
			}
			flags.options.OneQuestion = true
			s, err := flags.open(cmd.Context(), cmd.ErrOrStderr())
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
			return out.print(cmd, result, func(w io.Writer) { cli.DescribeAnswer(w, result) })
		},
	}
	flags.register(cmd)
	about.Register(cmd)
	out.register(cmd)
	return cmd
}
