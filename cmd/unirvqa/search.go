package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/model"
)

func searchCommand() *cobra.Command {
	var flags modelFlags
	var out output
	var req answer.SearchRequest
	var dir, image string
	cmd := &cobra.Command{
		Use:   "search QUERY --index DIR",
		Short: "Find the passages that best match a query",
		Args:  arguments(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			req.Query = args[0]
			if err := answer.CheckText("query", req.Query); err != nil {
				return err
			}
			if dir == "" || req.K < 1 {
				return errors.New("search needs --index DIR, and a -k of 1 or more")
			}
			need := model.Searching
			if image != "" {
				need = model.Answering
				if req.Image, err = readPhoto(image); err != nil {
					return err
				}
			}
			s, err := openSession(cmd.Context(), &flags, need, nil, dir, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer s.Close()
			passages, err := s.engine.Search(cmd.Context(), req)
			if err != nil {
				return err
			}
			result := struct {
				Passages []answer.Passage `json:"passages"`
				Kernel   string           `json:"kernel"`
				Provider string           `json:"provider"`
			}{passages, s.kernel, s.model.Provider()}
			return out.print(cmd, result, func(w io.Writer) {
				for i, p := range passages {
					describePassage(w, i+1, p)
				}
			})
		},
	}
	flags.register(cmd)
	out.register(cmd)
	cmd.Flags().StringVar(&dir, "index", "", "the index's folder")
	cmd.Flags().IntVarP(&req.K, "top-k", "k", answer.DefaultSearchK, "passages to return")
	cmd.Flags().StringVar(&image, "image", "", "a photo: what it shows is added to the query")
	cmd.Flags().BoolVar(&req.Exact, "exact", false, "score every passage")
	cobra.CheckErr(cmd.MarkFlagRequired("index"))
	return cmd
}
