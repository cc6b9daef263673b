package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/eval"
	api "unirvqa.io/unirvqa/runtime/server"
)

// server is the built program, serving an index with its default settings.
type server struct{ *workbench.Server }

func startServer(ctx context.Context, index string) (server, error) {
	s, err := workbench.Serve(ctx, *program, "--index", index)
	return server{s}, err
}

func (s server) ask(ctx context.Context, q eval.Question) error {
	image, err := os.ReadFile(q.Image)
	if err != nil {
		return err
	}
	// Decoders ignore what follows a picture, but the server takes it for a new one.
	body, err := json.Marshal(map[string]any{"image": append(image, rand.Text()...), "question": q.Question})
	if err == nil {
		_, err = s.Send(ctx, api.AnswerPath, "application/json", body)
	}
	return err
}

// resident gives the server's resident memory in bytes.
func (s server) resident(ctx context.Context) (float64, error) {
	metrics, err := s.Send(ctx, api.MetricsPath, "", nil)
	for line := range strings.Lines(string(metrics)) {
		if value, ok := strings.CutPrefix(line, "process_resident_memory_bytes "); ok {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, cmp.Or(err, errors.New("the server's metrics lack its resident memory"))
}
