package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/photo"
)

func askCommand() *cobra.Command {
	var flags engineFlags
	var narrow scopeFlags
	var out output
	cmd := &cobra.Command{
		Use:     "ask PHOTO QUESTION",
		Short:   "Answer a question about a photo",
		Example: `  unirvqa ask raccoon.jpg "What does this animal eat?" --knowledge guides/`,
		Args:    arguments(cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) error {
			scope, err := narrow.scope()
			if err = cmp.Or(answer.CheckText("question", args[1]), err); err != nil {
				return err
			}
			image, err := readPhoto(args[0])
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
			result, err := s.engine.Answer(cmd.Context(), answer.Request{Image: image, Question: args[1], Settings: s.settings, Scope: scope})
			if err != nil {
				return err
			}
			return out.print(cmd, result, func(w io.Writer) { describeAnswer(w, result) })
		},
	}
	flags.register(cmd)
	narrow.register(cmd)
	out.register(cmd)
	return cmd
}

// readPhoto refuses a file that is no photo before any model is loaded.
func readPhoto(path string) ([]byte, error) {
	image, err := photo.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := photo.Check(image); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return image, nil
}

func describeAnswer(w io.Writer, r *answer.Result) {
	fmt.Fprintf(w, "%s\n\nConfidence %.2f. ", r.Answer, r.Confidence)
	switch {
	case r.Grounded:
		fmt.Fprintf(w, "Read from the knowledge; the model's own guess was %q (%.2f).\n", r.Guess.Answer, r.Guess.Confidence)
	case r.Retrieved:
		fmt.Fprintln(w, "The model's own guess: no passage had a better answer.")
	default:
		fmt.Fprintln(w, "The model's own guess: nothing was retrieved.")
	}
	if describeRecognition(w, r.Recognition); r.Subject != "" && len(r.Matches) == 0 {
		fmt.Fprintf(w, "The photo shows: %s.\n", r.Subject)
	}
	for i, p := range r.Passages {
		if p.Answer != "" {
			fmt.Fprintln(w)
			describePassage(w, i+1, p)
		}
	}
}
