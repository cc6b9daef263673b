package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

type askFlags struct {
	routeFlags
	cli.QuestionFlags
	asJSON bool
	// settings has, for each flag of a setting, its field in the request and its value.
	settings map[string]setting
}

type setting struct {
	field string
	value any
}

func askCommand(k *kubeFlags) *cobra.Command {
	var f askFlags
	cmd := &cobra.Command{
		Use:   "ask ENDPOINT PHOTO [QUESTION]",
		Short: "Ask an Endpoint about a photo",
		Long: `Ask an Endpoint about a photo. With no question, it gives the knowledge's record of
what the photo shows. A setting that is left out is the Endpoint's own.`,
		Example:           `  kubectl unirvqa ask zoo raccoon.jpg "What does this animal eat?"`,
		Args:              cli.Arguments(cobra.RangeArgs(2, 3)),
		ValidArgsFunction: inTurn(k.names(&v1alpha1.EndpointList{}), nil),
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, k, args) },
	}
	f.register(cmd)
	f.Register(cmd)
	cli.JSONFlag(cmd, &f.asJSON)
	flags := cmd.Flags()
	f.settings = map[string]setting{
		"retrieval":      {"retrieval", flags.String("retrieval", "", "adaptive, always or never")},
		"top-k":          {"topK", flags.Int("top-k", 0, "passages to retrieve")},
		"threshold":      {"threshold", flags.Float64("threshold", 0, "keep a guess of this confidence without retrieving")},
		"min-confidence": {"minConfidence", flags.Float64("min-confidence", 0, "decline to give an answer of less confidence")},
		"grounded-only":  {"groundedOnly", flags.Bool("grounded-only", false, "decline to give an answer that no passage gave")},
	}
	cli.Choices(cmd, "retrieval", answer.Adaptive, answer.Always, answer.Never)
	return cmd
}

func (f *askFlags) run(cmd *cobra.Command, k *kubeFlags, args []string) error {
	body, err := f.body(cmd, args[1:])
	if err != nil {
		return err
	}
	c, err := k.connect()
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	r, err := f.open(ctx, c, args[0])
	if err != nil {
		return err
	}
	defer r.close()
	if c.config.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.config.Timeout)
		defer cancel()
	}
	slow := time.AfterFunc(5*time.Second, func() {
		fmt.Fprintln(cmd.ErrOrStderr(), "waiting for the Endpoint, which may be starting a pod")
	})
	reply, err := r.post(ctx, "v1/answer", body)
	if slow.Stop(); err != nil {
		return err
	}
	var result answer.Result
	if err := json.Unmarshal(reply, &result); err != nil || result.Release == "" {
		return fmt.Errorf("%s replied with something other than an answer: %.200q", r.url.Redacted(), reply)
	}
	// A newer cluster's fields are passed on.
	return cli.Print(cmd.OutOrStdout(), f.asJSON, json.RawMessage(reply), func(w io.Writer) { cli.DescribeAnswer(w, &result) })
}

func (f *askFlags) body(cmd *cobra.Command, args []string) ([]byte, error) {
	req, err := f.Request(args)
	if err != nil {
		return nil, err
	}
	body := fields{"image": req.Image}
	for field, text := range map[string]string{"question": req.Question, "caption": req.Caption, "subject": req.Subject} {
		if text != "" {
			body[field] = text
		}
	}
	if len(req.Filter) > 0 {
		body["filter"] = req.Filter
	}
	for flag, s := range f.settings {
		if cmd.Flags().Changed(flag) {
			body[s.field] = s.value
		}
	}
	return json.Marshal(body)
}

// maxReplyBytes is past any answer.
const maxReplyBytes = 256 << 20

func (r *route) post(ctx context.Context, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := r.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("calling %s: %w", r.url.Redacted(), err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	if err != nil || resp.StatusCode == http.StatusOK {
		return reply, err
	}
	var p problem.Problem
	if json.Unmarshal(reply, &p) != nil || p.Detail == "" {
		p.Detail = fmt.Sprintf("%.200q", reply)
	}
	if resp.StatusCode == http.StatusUnauthorized {
		p.Detail += "\n" + otherCredentials
	}
	return nil, fmt.Errorf("the gateway replied %s: %s", resp.Status, p.Detail)
}
