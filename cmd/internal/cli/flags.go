package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/photo"
)

// ScopeFlags narrow a question or a search.
type ScopeFlags struct {
	subject string
	filter  []string
}

// Register adds the flags to a command.
func (f *ScopeFlags) Register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.subject, "subject", "", "what the photo shows: an id, a title or a value of metadata")
	cmd.Flags().StringArrayVar(&f.filter, "filter", nil, "keep to the passages with KEY=VALUE in their metadata; repeat it for more")
}

// Scope checks the flags.
func (f *ScopeFlags) Scope() (answer.Scope, error) {
	filter, err := answer.ParseFilter(f.filter...)
	scope := answer.Scope{Subject: f.subject, Filter: filter}
	return scope, cmp.Or(err, scope.Check())
}

// QuestionFlags say more of the photo that is asked about.
type QuestionFlags struct {
	ScopeFlags
	Caption string
}

// Register adds the flags to a command.
func (f *QuestionFlags) Register(cmd *cobra.Command) {
	f.ScopeFlags.Register(cmd)
	cmd.Flags().StringVar(&f.Caption, "caption", "", "a description of the photo, in place of the model's own words for it")
}

// Request checks the flags and the arguments PHOTO [QUESTION], and reads the photo. It sets no settings.
func (f *QuestionFlags) Request(args []string) (req answer.Request, err error) {
	if req.Scope, err = f.Scope(); err != nil {
		return req, err
	}
	// A question that is given but blank is more likely a script's mistake than a wish for the record.
	if len(args) > 1 {
		req.Question, err = args[1], answer.CheckText("question", args[1])
	}
	req.Caption = f.Caption
	if err = cmp.Or(err, req.CheckWords()); err == nil {
		req.Image, err = photo.Load(args[0])
	}
	return req, err
}
