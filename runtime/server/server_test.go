package server

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/danielgtaylor/huma/v2"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/server/problem"
	"unirvqa.io/unirvqa/runtime/server/queue"
)

func TestFormsAndJSONGiveTheEnginesAnswer(t *testing.T) {
	engine, photo := tinyEngine(t), rocket(t)
	s := newLocal(engine, nil)
	const question = "Qu’est-ce qu’il mange ?"
	want, err := engine.Answer(t.Context(), answer.Request{Image: photo, Question: question, Settings: answer.Settings{Mode: answer.Always}})
	require.NoError(t, err)
	require.Len(t, want.Passages, answer.DefaultTopK)

	asJSON := func(image string) *http.Request {
		return postJSON(AnswerPath, fmt.Sprintf(`{"image": %q, "question": %q}`, image, question))
	}
	plain := base64.StdEncoding.EncodeToString(photo)
	chunked := asJSON(plain)
	chunked.ContentLength = -1
	for name, r := range map[string]*http.Request{
		"form":                   postForm(AnswerPath, "image", photo, "question", question),
		"form with blank fields": postForm(AnswerPath, "question", question, "topK", "", "retrieval", "", "image", photo),
		"base64":                 asJSON(plain),
		"base64 in lines":        asJSON(plain[:76] + "\r\n" + plain[76:] + "\n"),
		"base64 for URLs":        asJSON(base64.RawURLEncoding.EncodeToString(photo)),
		"data URL":               asJSON("data:image/jpeg;base64," + plain),
		"unknown length":         chunked,
	} {
		got := reply[answer.Result](t, s.do(r))
		require.Positive(t, got.Timings.Total, name)
		want.Release, want.Timings = "r-1", got.Timings
		require.Equal(t, *want, got, name)
	}
}

func TestARequestOverridesTheSettings(t *testing.T) {
	s, photo := newLocal(tinyEngine(t), nil), rocket(t)
	ask := func(pairs ...any) map[string]any {
		return reply[map[string]any](t, s.do(postForm(AnswerPath, append(pairs, "image", photo, "question", "Why?")...)))
	}
	require.Len(t, ask("topK", "2")["passages"], 2)
	require.Equal(t, false, ask("retrieval", "adaptive", "threshold", "0")["retrieved"])
	require.Equal(t, true, ask("retrieval", "adaptive", "threshold", "1")["retrieved"])
	guess := ask("retrieval", "Never")
	require.Equal(t, []any{}, guess["passages"])
	for _, field := range []string{"answer", "confidence", "retrieved", "guess", "release", "timings"} {
		require.Contains(t, guess, field)
	}
}

func TestSearch(t *testing.T) {
	engine, photo := tinyEngine(t), rocket(t)
	s := newLocal(engine, nil)
	want, err := engine.Search(t.Context(), answer.SearchRequest{Query: "food", K: 3, Exact: true, Image: photo})
	require.NoError(t, err)
	require.Len(t, want.Passages, 3)
	want.Release = "r-1"
	require.Equal(t, *want,
		reply[answer.SearchResult](t, s.do(postForm(SearchPath, "query", "food", "k", "3", "exact", "on", "image", photo))))
	require.Len(t, reply[answer.SearchResult](t, s.do(postJSON(SearchPath, `{"query": "food"}`))).Passages, answer.DefaultSearchK)
}

// hugePNG declares 30,000 by 30,000 pixels in under 100 bytes.
func hugePNG(t *testing.T) []byte {
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 1, 1))))
	data := file.Bytes()
	binary.BigEndian.PutUint32(data[16:], 30000)
	binary.BigEndian.PutUint32(data[20:], 30000)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return data
}

func TestEachMistakeGetsAProblemThatNamesIt(t *testing.T) {
	s, photo := newLocal(tinyEngine(t), nil), rocket(t)
	form := func(pairs ...any) *http.Request { return postForm(AnswerPath, pairs...) }
	with := func(name, value string) *http.Request { return form("image", photo, "question", "Why?", name, value) }
	asJSON := func(body string) *http.Request { return postJSON(AnswerPath, body) }
	announced, cut := anyQuestion(), anyQuestion()
	announced.ContentLength = queue.MaxBodyBytes + 1
	cut.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))

	for _, c := range []struct {
		status int
		detail string
		r      *http.Request
	}{
		{400, "the caption has 1025 bytes", with("caption", strings.Repeat("a", 1025))},
		{400, "minConfidence is 70; use 0 to 1", with("minConfidence", "70")},
		{400, "groundedOnly must be true or false", with("groundedOnly", "please")},
		{400, "minConfidence must be a number", asJSON(`{"minConfidence": "high"}`)},
		{400, "the limit is 1024", form("image", photo, "question", strings.Repeat("a", 1025))},
		{400, "far too long", form("image", photo, "question", strings.Repeat("a", 1<<20))},
		{400, "question is not UTF-8", form("image", photo, "question", "caf\xe9")},
		{400, "image is missing", form("question", "Why?")},
		{400, "image is missing", form("question", "Why?", "image", []byte{})},
		{400, "-F image=@photo.jpg", form("question", "Why?", "image", "cat.jpg")},
		{415, "JPEG", form("question", "Why?", "image", []byte("%PDF-1.7 and so on"))},
		{415, "", form("question", "Why?", "image", photo[:300])},
		{413, "30000", form("question", "Why?", "image", hugePNG(t))},
		{400, `unknown field "top_k"; the fields are caption, filter, groundedOnly, image, minConfidence, question, retrieval, subject, threshold, topK`, with("top_k", "3")},
		{400, "question is given twice", with("question", "How?")},
		{400, "topK must be a whole number", with("topK", "1.5")},
		{400, "topK is 0; use 1 to 50", with("topK", "0")},
		{400, "topK is 51", with("topK", "51")},
		{400, "threshold is NaN", with("threshold", "NaN")},
		{400, "adaptive, always or never", with("retrieval", "sometimes")},
		{400, "retrieval mode", asJSON(`{"image": "AAAA", "question": "Why?", "retrieval": "` + strings.Repeat("<", 1<<20) + `"}`)},
		{400, "opens no path or URL", asJSON(`{"image": "https://example.invalid/cat.jpg", "question": "Why?"}`)},
		{400, "image must be a string", asJSON(`{"image": [1, 2]}`)},
		{400, "question must be a string", asJSON(`{"question": 7}`)},
		{400, "threshold must be a number", asJSON(`{"threshold": "high"}`)},
		{400, `unknown field "photo"`, asJSON(`{"photo": "AAAA"}`)},
		{400, "must be a JSON object", asJSON(`[]`)},
		{400, "not JSON", asJSON(``)},
		{400, "not JSON", asJSON(`{"question": `)},
		{400, "after top-level value", asJSON(`{} {}`)},
		{400, "not UTF-8", asJSON("{\"question\": \"caf\xe9\"}")},
		{415, "curl -F", post(AnswerPath, "application/x-www-form-urlencoded", "question=Why")},
		{400, "no boundary", post(AnswerPath, "multipart/form-data", "")},
		{400, "reading the request", post(AnswerPath, "multipart/form-data; boundary=b", "no parts")},
		{400, "reading the request", cut},
		{413, "send a smaller photo", announced},
		{400, "not in its URL", postJSON(AnswerPath+"?topK=3", `{}`)},
		{400, "query is empty", postJSON(SearchPath, `{}`)},
		{400, "k is 1001", postJSON(SearchPath, `{"query": "food", "k": 1001}`)},
		{400, "exact must be true or false", postForm(SearchPath, "query", "food", "exact", "very")},
		{405, "takes POST", get(AnswerPath)},
		{404, AnswerPath, get("/answer")},
	} {
		t.Run(c.detail, func(t *testing.T) { requireProblem(t, s.do(c.r), c.status, c.detail) })
	}
	require.True(t, reply[answer.Result](t, s.do(with("topK", "1"))).Retrieved, "the server is unharmed")
}

func TestAFaultOfTheEngineIsAProblemAndFreesItsSlot(t *testing.T) {
	fault := func() error { panic("index out of range") }
	s := newLocal(funcEngine(func(context.Context) error { return fault() }), func(o *LocalOptions) { o.Slots, o.Queue.Requests = 1, 1 })
	requireProblem(t, s.do(anyQuestion()), 500, "its log has the cause")
	require.Contains(t, s.log.String(), "index out of range")
	fault = func() error { return errors.New("damaged index") }
	requireProblem(t, s.do(anyQuestion()), 500, "damaged index")
}

func TestOpenAPIDescribesWhatIsServed(t *testing.T) {
	s := newLocal(tinyEngine(t), nil)
	paths := reply[struct{ Paths map[string]map[string]any }](t, s.do(get(OpenAPIPath))).Paths
	require.Len(t, paths, len(methods))
	for path, method := range methods {
		require.Contains(t, paths[path], strings.ToLower(method))
		if method == http.MethodGet {
			require.Equal(t, http.StatusOK, s.do(get(strings.Replace(path, "{model}", "unirvqa", 1))).Code, path)
		}
	}

	faults := func(content *huma.MediaType, v any) []error {
		var result huma.ValidateResult
		huma.Validate(openAPI().Components.Schemas, content.Schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, v, &result)
		return result.Errors
	}
	ask := openAPI().Paths[AnswerPath].Post
	got := reply[map[string]any](t, s.do(postForm(AnswerPath, "image", rocket(t), "question", "Why?")))
	require.Empty(t, faults(ask.Responses["200"].Content["application/json"], got))
	delete(got, "answer")
	require.NotEmpty(t, faults(ask.Responses["200"].Content["application/json"], got))
	for _, content := range ask.RequestBody.Content {
		require.Len(t, content.Schema.Properties, len(fieldsOf(new(answerRequest))))
		require.ElementsMatch(t, []string{"image"}, content.Schema.Required)
	}
}

func FuzzDecode(f *testing.F) {
	form := postForm(AnswerPath, "image", []byte("\xff\xd8"), "question", "Why?", "topK", "3", "threshold", "0.5")
	body, _ := io.ReadAll(form.Body)
	f.Add(form.Header.Get("Content-Type"), string(body))
	f.Add("application/json", `{"image": "data:;base64,AAAA", "question": "Why?", "retrieval": "never", "topK": 50}`)
	f.Add("application/json; charset=utf-8", `{"query": "food", "k": 1e3, "exact": null}`)
	f.Fuzz(func(t *testing.T, contentType, body string) {
		accepted := func(err error) bool {
			if err != nil {
				require.Contains(t, []int{400, 415}, problem.From(blame(err)).Status, "%v", err)
			}
			return err == nil
		}
		if req, err := parseAnswer(post(AnswerPath, contentType, body), answer.Settings{}); accepted(err) {
			require.NotEmpty(t, req.Image)
			require.True(t, req.Question == "" || answer.CheckText("question", req.Question) == nil)
			require.True(t, req.Settings.TopK >= 1 && req.Settings.TopK <= answer.MaxTopK)
		}
		if req, err := parseSearch(post(SearchPath, contentType, body)); accepted(err) {
			require.NoError(t, answer.CheckText("query", req.Query))
			require.True(t, req.K >= 1 && req.K <= answer.MaxSearchK)
		}
	})
}
