package page

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/eval"
)

const cat = "../../../examples/zoo/photos/cat.png"

func runOf(rows ...eval.Row) *eval.Record { return &eval.Record{Report: eval.Summarize(rows)} }

// written gives the elements of a page by their names.
func written(t *testing.T, title string, run *eval.Record, diff *eval.Diff) map[string][]*html.Node {
	var page strings.Builder
	require.NoError(t, Write(t.Context(), &page, title, run, diff))
	root, err := html.Parse(strings.NewReader(page.String()))
	require.NoError(t, err)
	elements := map[string][]*html.Node{}
	for n := range root.Descendants() {
		if n.Type == html.ElementNode {
			elements[n.Data] = append(elements[n.Data], n)
		}
	}
	return elements
}

func text(n *html.Node) (all string) {
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			all += d.Data
		}
	}
	return all
}

func TestUsersWordsStayText(t *testing.T) {
	const x = `"></title></style><script>alert(1)</script><a href="https://example.org">`
	row := eval.Row{ID: x, Image: x, Question: x, Answers: []string{x}, Result: &answer.Result{
		Answer: x, Subject: x, Grounded: true, Release: x, Guess: answer.Guess{Answer: x}, Reflection: answer.Reflection{Reason: x},
		Support:  &answer.Support{Text: "é" + x, Marks: []answer.Span{{Start: 1, End: 1000}}},
		Passages: []answer.Passage{{Source: x, Title: x, Text: x, Answer: x, Link: x}},
		Graph: &answer.GraphTrace{
			Top: []answer.Choice{{Answer: x}}, Caption: x, Concepts: []answer.Concept{{Name: x}},
			Triples: []answer.CitedTriple{{Head: x, Relation: x, Tail: x, Source: x}},
		},
	}}
	run := runOf(row)
	run.Precision = x
	diff, err := eval.NewDiff(runOf(row), run)
	require.NoError(t, err)
	elements := written(t, x, run, diff)
	assert.Empty(t, elements["script"])
	assert.Empty(t, elements["a"])
	assert.Equal(t, x, text(elements["mark"][0]))
	assert.Contains(t, text(elements["figcaption"][0]), "no such file")
}

func TestEachPhotoIsEmbeddedOnceWithItsQuestions(t *testing.T) {
	row := func(id string, correct bool, declined string) eval.Row {
		return eval.Row{ID: id, Image: cat, Correct: correct, Result: &answer.Result{Declined: declined}}
	}
	after := runOf(row("1", true, ""), row("2", false, ""), row("3", false, "Too unsure."))
	diff, err := eval.NewDiff(runOf(row("1", false, ""), row("2", true, "")), after)
	require.NoError(t, err)
	elements := written(t, "zoo", after, diff)
	require.Len(t, elements["img"], 1)
	assert.True(t, strings.HasPrefix(elements["img"][0].Attr[0].Val, "data:image/jpeg;base64,"))
	var classes []string
	for _, article := range elements["article"] {
		classes = append(classes, strings.TrimSpace(article.Attr[0].Val))
	}
	assert.Equal(t, []string{"right fixed", "wrong broken", "declined"}, classes)
}
