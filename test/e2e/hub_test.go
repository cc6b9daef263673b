//go:build e2e

package e2e

import (
	"context"
	"encoding/binary"
	"flag"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"unirvqa.io/unirvqa/runtime/hub"
	"unirvqa.io/unirvqa/runtime/hub/hubtest"
	"unirvqa.io/unirvqa/runtime/model"
)

// Repositories on the hub's stand-in, which also serves this machine's hub cache.
const (
	tinyRepo = "e2e/tiny"
	// otherRepo has other weights throughout: other answers, and another retriever.
	otherRepo = "e2e/other"
)

var hubHandler http.Handler

func startHub() (stop func(), err error) {
	other, err := os.MkdirTemp("", "e2e-other-")
	if err != nil {
		return nil, err
	}
	if err := negatedCopy(other, repository("testdata/tiny")); err != nil {
		return nil, err
	}
	hubHandler = &hubtest.Hub{
		Repos: map[string]string{tinyRepo: repository("testdata/tiny"), otherRepo: other},
		Cache: hub.New(nil).Cache,
	}
	server, err := serveToPods(hubHandler)
	if err != nil {
		return nil, err
	}
	hubURL = server.URL
	return func() { server.Close(); _ = os.RemoveAll(other) }, nil
}

func serveToPods(handler http.Handler) (*httptest.Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	return server, nil
}

// negatedCopy copies checkpoints, and flips the sign of every float32 weight.
func negatedCopy(dst, src string) error {
	if err := os.CopyFS(dst, os.DirFS(src)); err != nil {
		return err
	}
	paths, _ := filepath.Glob(filepath.Join(dst, "*", "*.safetensors"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for i := 8 + int(binary.LittleEndian.Uint64(data)) + 3; i < len(data); i += 4 {
			data[i] ^= 0x80
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// fetchBase puts the preset's checkpoints in the hub cache, if their test will run.
func fetchBase() error {
	wanted, err := regexp.MatchString(flag.Lookup("test.run").Value.String(), "TestSamplesAnswerWithBase")
	if err != nil || !wanted || testing.Short() {
		return err
	}
	_, err = model.Resolve(context.Background(), model.Source{Preset: model.Base}, model.Answering, model.Options{Progress: os.Stderr})
	return err
}
