package main

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/photo"
)

func searchCommand() *cobra.Command {
	var flags modelFlags
	var narrow cli.ScopeFlags
	var out output
	var req answer.SearchRequest
	var dir, image string
	cmd := &cobra.Command{
		Use:   "search QUERY --index DIR",
		Short: "Find the passages that best match a query",
		Args:  arguments(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			req.Query = args[0]
			req.Scope, err = narrow.Scope()
			if err = cmp.Or(answer.CheckText("query", req.Query), err); err != nil {
				return err
			}
			if dir == "" || req.K < 1 {
				return errors.New("search needs --index DIR, and a -k of 1 or more")
			}
			need := model.Searching
			flags.options.OneQuestion = true
			if image != "" {
				need = model.Answering
				if req.Image, err = photo.Load(image); err != nil {
					return err
				}
			}
			ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
			s, err := openSession(ctx, []*feed{{dir: dir}}, stderr, func() (*model.Model, error) { return flags.open(ctx, need, stderr) })
			if err != nil {
				return err
			}
			defer s.Close()
			found, err := s.engine.Search(ctx, req)
			if err != nil {
				return err
			}
			result := struct {
				*answer.SearchResult
				Kernel   string `json:"kernel"`
				Provider string `json:"provider"`
			}{found, s.kernel, s.model.Provider()}
			return out.print(cmd, result, func(w io.Writer) {
				cli.DescribeRecognition(w, found.Recognition)
				for i, p := range found.Passages {
					cli.DescribePassage(w, i+1, p)
				}
			})
		},
	}
	flags.register(cmd)
	narrow.Register(cmd)
	out.register(cmd)
	cmd.Flags().StringVar(&dir, "index", "", "the index's folder")
	cmd.Flags().IntVarP(&req.K, "top-k", "k", answer.DefaultSearchK, "passages to return")
	cmd.Flags().StringVar(&image, "image", "", "a photo: what it shows is added to the query")
	cmd.Flags().BoolVar(&req.Exact, "exact", false, "score every passage")
	cobra.CheckErr(cmd.MarkFlagRequired("index"))
	return cmd
}
