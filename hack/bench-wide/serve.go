//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"unirvqa.io/unirvqa/runtime/model"
	api "unirvqa.io/unirvqa/runtime/server"
)

// server is a running `unirvqa serve`.
type server struct {
	*bench
	cmd *exec.Cmd
	url string
}

// start returns once the server is ready.
func (b *bench) start(ctx context.Context, args ...string) (*server, error) {
	s := &server{bench: b, cmd: exec.CommandContext(ctx, b.Program, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)}
	log, err := s.cmd.StderrPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if last = lines.Text(); strings.HasPrefix(last, "serving release ") {
			s.url = last[strings.LastIndexByte(last, ' ')+1:]
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
			_, err := s.send(ctx, api.ReadyPath, body{})
			return s, err
		}
	}
	return nil, fmt.Errorf("serve: %w: %s", s.cmd.Wait(), last)
}

func (s *server) stop() error { return errors.Join(s.cmd.Process.Signal(os.Interrupt), s.cmd.Wait()) }

// serving times a server's start, and then gives use one that has started cold.
func (b *bench) serving(ctx context.Context, ready row, args []string, use func(*server) error) error {
	err := b.measure(ready, b.cool, func() (sample, error) {
		var s *server
		took, err := timeRun(func() (err error) { s, err = b.start(ctx, args...); return err })
		if s != nil {
			err = errors.Join(err, s.stop())
			took.resident = peak(s.cmd)
		}
		return took, err
	})
	if err = cmp.Or(err, b.cool()); err != nil {
		return err
	}
	s, err := b.start(ctx, args...)
	if s == nil {
		return err
	}
	if err == nil {
		err = use(s)
	}
	return errors.Join(err, s.stop())
}

// body is that of a POST. The zero body makes a GET.
type body struct {
	kind string
	data []byte
}

type fields map[string]any

func asJSON(f fields) body {
	data, _ := json.Marshal(f) // strings, numbers and bytes always encode
	return body{"application/json", data}
}

func asForm(f fields) body {
	var data bytes.Buffer // which takes any write
	form := multipart.NewWriter(&data)
	for name, value := range f {
		if photo, ok := value.([]byte); ok {
			file, _ := form.CreateFormFile(name, "photo")
			_, _ = file.Write(photo)
		} else {
			_ = form.WriteField(name, fmt.Sprint(value))
		}
	}
	_ = form.Close()
	return body{form.FormDataContentType(), data.Bytes()}
}

func (s *server) send(ctx context.Context, path string, b body) ([]byte, error) {
	method := http.MethodPost
	if b.data == nil {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(b.data))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", b.kind)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	reply, err := io.ReadAll(res.Body)
	if res.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", res.Status, reply)
	}
	return reply, err
}

// route measures requests. The cold one is the first of its kind that the server sees.
func (s *server) route(ctx context.Context, r row, path string, next func() body) error {
	r.what = path + r.what
	return s.measure(r, nil, func() (sample, error) {
		b := next()
		return timed(func() error { _, err := s.send(ctx, path, b); return err })
	})
}

func fixed(b body) func() body { return func() body { return b } }

// photosSent makes each photo new to the server, which keeps the encodings of recent ones.
var photosSent int

func withNewPhoto(encode func(fields) body, f fields, photo []byte) func() body {
	return func() body {
		photosSent++
		f["image"] = fmt.Append(bytes.Clone(photo), photosSent)
		return encode(f)
	}
}

func (b *bench) serve(ctx context.Context) error {
	index, err := b.withBase(ctx)
	jpeg, png, photoErr := b.largePhotos()
	if err = errors.Join(err, photoErr); err != nil {
		return err
	}
	ready := row{what: "serve, 4 files: until ready", target: prompt, warm: 3}
	return b.serving(ctx, ready, []string{"--model", model.Base, "--index", index}, func(s *server) error {
		return s.routes(ctx, jpeg, png)
	})
}

func (s *server) routes(ctx context.Context, jpegPath, pngPath string) error {
	small, smallErr := os.ReadFile(smallPhoto)
	jpeg, jpegErr := os.ReadFile(jpegPath)
	png, pngErr := os.ReadFile(pngPath)
	if err := errors.Join(smallErr, jpegErr, pngErr); err != nil {
		return err
	}
	asking, searching := fields{"question": question, "retrieval": "always"}, fields{"query": question}
	large := func(format string, file []byte) string {
		return fmt.Sprintf("24 MP %s of %d MB", format, len(file)/1e6)
	}
	for _, r := range []struct {
		path string
		row
		next func() body
	}{
		{api.AnswerPath, row{what: ", form", target: prompt, warm: 5}, withNewPhoto(asForm, asking, small)},
		{api.AnswerPath, row{what: ", JSON", target: prompt, warm: 3}, withNewPhoto(asJSON, asking, small)},
		{api.AnswerPath, row{what: ", form: the same photo again", target: prompt, warm: 5}, fixed(asForm(fields{"question": question, "image": small}))},
		{api.AnswerPath, row{what: ", form: " + large("JPEG", jpeg), target: prompt, warm: 3}, withNewPhoto(asForm, asking, jpeg)},
		{api.AnswerPath, row{what: ", JSON: " + large("JPEG", jpeg), target: prompt, warm: 3}, withNewPhoto(asJSON, asking, jpeg)},
		{api.AnswerPath, row{what: ", form: " + large("PNG", png), target: patient, warm: 1}, withNewPhoto(asForm, asking, png)},
		{api.AnswerPath, row{what: ", JSON: " + large("PNG", png), target: patient, warm: 1}, withNewPhoto(asJSON, asking, png)},
		{api.SearchPath, row{what: ", form", target: instant, warm: 9}, fixed(asForm(searching))},
		{api.SearchPath, row{what: ", JSON", target: instant, warm: 9}, fixed(asJSON(searching))},
		{api.SearchPath, row{what: ", form: " + large("JPEG", jpeg), target: prompt, warm: 3}, withNewPhoto(asForm, searching, jpeg)},
		{api.HealthPath, row{target: instant, warm: 9}, fixed(body{})},
		{api.ReadyPath, row{target: instant, warm: 9}, fixed(body{})},
		{api.MetricsPath, row{target: instant, warm: 9}, fixed(body{})},
		{api.OpenAPIPath, row{target: instant, warm: 9}, fixed(body{})},
	} {
		if err := s.route(ctx, r.row, r.path, r.next); err != nil {
			return err
		}
	}
	return nil
}
