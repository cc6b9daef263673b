package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"unirvqa.io/unirvqa/runtime/eval"
	api "unirvqa.io/unirvqa/runtime/server"
)

// server is the built program, serving an index with its default settings.
type server struct {
	cmd *exec.Cmd
	url string
}

func startServer(ctx context.Context, index string) (*server, error) {
	cmd := exec.CommandContext(ctx, *program, "serve", "--index", index, "--listen", "127.0.0.1:0")
	log, err := cmd.StderrPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return nil, err
	}
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		last = lines.Text()
		if _, address, ok := strings.Cut(last, " at http://"); ok {
			go io.Copy(io.Discard, log) //nolint:errcheck // ends with the server
			return &server{cmd, "http://" + address}, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("the server did not start: %s", last), cmd.Wait())
}

func (s *server) stop() error { return errors.Join(s.cmd.Process.Signal(os.Interrupt), s.cmd.Wait()) }

func (s *server) ask(ctx context.Context, q eval.Question) error {
	image, err := os.ReadFile(q.Image)
	if err != nil {
		return err
	}
	// Decoders ignore what follows a picture, but the server takes it for a new one.
	body, err := json.Marshal(map[string]any{"image": append(image, rand.Text()...), "question": q.Question})
	if err == nil {
		_, err = s.call(ctx, http.MethodPost, api.AnswerPath, body)
	}
	return err
}

// resident gives the server's resident memory in bytes.
func (s *server) resident(ctx context.Context) (float64, error) {
	metrics, err := s.call(ctx, http.MethodGet, api.MetricsPath, nil)
	for line := range strings.Lines(metrics) {
		if value, ok := strings.CutPrefix(line, "process_resident_memory_bytes "); ok {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, cmp.Or(err, errors.New("the server's metrics lack its resident memory"))
}

func (s *server) call(ctx context.Context, method, path string, body []byte) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", path, response.Status, text)
	}
	return string(text), err
}
