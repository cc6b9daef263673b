//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime/multipart"
	"os"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/model"
	api "unirvqa.io/unirvqa/runtime/server"
)

// server is a running server whose routes are timed.
type server struct {
	*bench
	*workbench.Server
}

// serving times a server's start, and then gives use one that has started cold.
func (b *bench) serving(ctx context.Context, ready row, args []string, use func(*server) error) error {
	s := &server{bench: b}
	start := func() (err error) { s.Server, err = workbench.Serve(ctx, b.Program, args...); return err }
	err := b.measure(ready, b.cool, func() (sample, error) {
		took, err := timeRun(start)
		if err == nil {
			err = s.Stop()
			took.resident = peak(s.Cmd)
		}
		return took, err
	})
	if err = cmp.Or(err, b.cool()); err != nil {
		return err
	}
	if err := start(); err != nil {
		return err
	}
	return errors.Join(use(s), s.Stop())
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

// route measures requests. The cold one is the first of its kind that the server sees.
func (s *server) route(ctx context.Context, r row, path string, next func() body) error {
	r.what = path + r.what
	return s.measure(r, nil, func() (sample, error) {
		b := next()
		return timed(func() error { _, err := s.Send(ctx, path, b.kind, b.data); return err })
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
