package server

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
)

func TestAFilterAndASubjectInEachSpelling(t *testing.T) {
	s := newLocal(tinyEngine(t), nil)
	for _, r := range []*http.Request{
		postJSON(SearchPath, `{"query": "food", "subject": "cat", "filter": {"source": ["cat.md", "penguin.md", 7], "document": "Cat"}}`),
		postForm(SearchPath, "query", "food", "subject", "cat", "filter", "source=penguin.md", "filter", "source=cat.md", "filter", "document=cat"),
		postForm(AnswerPath, "question", "food", "image", rocket(t), "subject", "cat", "filter", ` {"source": "cat.md"}`),
	} {
		found := reply[answer.SearchResult](t, s.do(r))
		require.Len(t, found.Passages, 3)
		require.Equal(t, "cat.md", found.Passages[2].Source)
		require.Equal(t, []answer.Match{{ID: "cat.md", Title: "Cat", Score: 1, Source: "cat.md"}}, found.Matches)
	}
	for filter, detail := range map[string]string{
		`"a=b"`: "must be an object", `{"year": {"$gt": 3}}`: "no operators", `{"a": null}`: "no operators", `{"a": []}`: "needs a name and a value",
		`{"a": [` + strings.Repeat("1,", 1000) + `1]}`: "the limit is 1000",
	} {
		requireProblem(t, s.do(postJSON(SearchPath, `{"query": "food", "filter": `+filter+`}`)), http.StatusBadRequest, detail)
	}
	requireProblem(t, s.do(postForm(SearchPath, "query", "food", "filter", "north")), http.StatusBadRequest, "not KEY=VALUE")
}

func FuzzFilter(f *testing.F) {
	f.Add([]byte(`{"a": ["b", 1, true]}`))
	f.Add([]byte(`a=b=c`))
	f.Fuzz(func(t *testing.T, field []byte) {
		var parsed, again filter
		if err := parsed.addField(field); err != nil {
			require.ErrorIs(t, err, answer.ErrInvalid)
		} else if data, _ := json.Marshal(parsed); !strings.Contains(string(data), "null") && !strings.Contains(string(data), `\ufffd`) {
			require.NoError(t, again.addField(data))
			require.Equal(t, parsed, again)
		}
	})
}
