package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
	"unirvqa.io/unirvqa/runtime/server/observe"
	"unirvqa.io/unirvqa/runtime/server/problem"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

// tinyEngine answers from the tiny model and the example's knowledge.
func tinyEngine(t *testing.T) *answer.Engine {
	m, dir := modeltest.Open(t), t.TempDir()
	_, err := knowledge.SyncPaths(t.Context(), dir, []string{modeltest.Path("examples", "zoo", "knowledge")},
		knowledge.SyncOptions{Retriever: m.Retriever(), Linker: m.Linker()})
	require.NoError(t, err)
	index, err := knowledge.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, index.Close()) })
	engine, err := answer.New(t.Context(), m, []*knowledge.Index{index})
	require.NoError(t, err)
	return engine
}

// funcEngine lets a test decide when and how an answer ends.
type funcEngine func(context.Context) error

func (f funcEngine) Answer(ctx context.Context, _ answer.Request) (*answer.Result, error) {
	return &answer.Result{}, f(ctx)
}

func (f funcEngine) Search(ctx context.Context, _ answer.SearchRequest) (*answer.SearchResult, error) {
	return &answer.SearchResult{}, f(ctx)
}

var instant = funcEngine(func(context.Context) error { return nil })

// local is a server under test, with its log.
type local struct {
	*Server
	log bytes.Buffer
}

func newLocal(engine Engine, change func(*LocalOptions)) *local {
	opts := LocalOptions{Slots: DefaultSlots, Queue: queue.Limits{Requests: 256, Bytes: 128 << 20}, HoldTimeout: time.Minute}
	if change != nil {
		change(&opts)
	}
	s := new(local)
	log := slog.New(slog.NewJSONHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s.Server = New(NewLocal(engine, "r-1", answer.Settings{Mode: answer.Always}, opts), observe.NewRegistry(), log)
	return s
}

// do serves r with the given pairs of header and value.
func (s *local) do(r *http.Request, headers ...string) *httptest.ResponseRecorder {
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func request(method, path string, body io.Reader) *http.Request {
	return httptest.NewRequest(method, "http://localhost"+path, body)
}

func get(path string) *http.Request { return request(http.MethodGet, path, nil) }

func post(path, contentType, body string) *http.Request {
	r := request(http.MethodPost, path, strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	return r
}

func postJSON(path, body string) *http.Request { return post(path, "application/json", body) }

// anyQuestion is well formed, though its image is no photo.
func anyQuestion() *http.Request {
	return postJSON(AnswerPath, `{"image": "AAAA", "question": "Why?"}`)
}

// postForm takes pairs of name and value. A value of bytes goes as a file.
func postForm(path string, pairs ...any) *http.Request {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for i := 0; i < len(pairs); i += 2 {
		switch name := pairs[i].(string); value := pairs[i+1].(type) {
		case []byte:
			file, _ := form.CreateFormFile(name, "photo")
			_, _ = file.Write(value)
		case string:
			_ = form.WriteField(name, value)
		}
	}
	_ = form.Close()
	return post(path, form.FormDataContentType(), body.String())
}

func rocket(t *testing.T) []byte {
	data, err := os.ReadFile(modeltest.Path("examples", "zoo", "photos", "rocket.jpg"))
	require.NoError(t, err)
	return data
}

func reply[T any](t *testing.T, w *httptest.ResponseRecorder) (v T) {
	t.Helper()
	require.Equal(t, http.StatusOK, w.Code, w.Body.String())
	require.Equal(t, "application/json", w.Header().Get("Content-Type"))
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &v))
	return v
}

func requireProblem(t *testing.T, w *httptest.ResponseRecorder, status int, detail string) {
	t.Helper()
	require.Equal(t, status, w.Code, "%.500s", w.Body)
	require.Equal(t, problem.ContentType, w.Header().Get("Content-Type"))
	require.Less(t, w.Body.Len(), 8<<10, "a problem must not echo a large request")
	var p problem.Problem
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &p))
	require.Equal(t, problem.Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: p.Detail}, p)
	require.Contains(t, p.Detail, detail)
}
