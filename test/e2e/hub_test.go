//go:build e2e

package e2e

import (
	"context"
	"flag"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"testing"

	"unirvqa.io/unirvqa/runtime/hub"
	"unirvqa.io/unirvqa/runtime/hub/hubtest"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/test/tinyhub"
)

// Repositories on the hub's stand-in, which also serves this machine's hub cache.
const tinyRepo, otherRepo = tinyhub.Tiny, tinyhub.Other

var hubHandler *hubtest.Hub

func startHub() (stop func(), err error) {
	other, err := os.MkdirTemp("", "e2e-other-")
	if err != nil {
		return nil, err
	}
	if hubHandler, err = tinyhub.New(repository("testdata/tiny"), other); err != nil {
		return nil, err
	}
	hubHandler.Cache = hub.New(nil).Cache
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

// fetchBase puts the preset's checkpoints in the hub cache, if their test will run.
func fetchBase() error {
	wanted, err := regexp.MatchString(flag.Lookup("test.run").Value.String(), "TestSamplesAnswerWithBase")
	if figures := flag.Lookup("figures"); figures != nil && figures.Value.String() != "" {
		wanted = true // the gateway's benchmark
	}
	if err != nil || !wanted || testing.Short() {
		return err
	}
	_, err = model.Resolve(context.Background(), model.Source{Preset: model.Base}, model.Answering, model.Options{Progress: os.Stderr})
	return err
}
