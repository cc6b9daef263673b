package answer

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// trainedScript is a script of the unified architecture. Its query is the question and the photo's word.
type trainedScript struct {
	*script
	verdict float64
	posings int
	// favourite is the word that raises a passage's exact score.
	favourite string
}

type scriptedPose struct {
	*trainedScript
	query string
}

func (s *trainedScript) Pose(_ context.Context, sight Sight, question, subject string) (Posed, error) {
	if s.posings++; sight != nil {
		question += " " + s.photo
	}
	return scriptedPose{s, question + " " + subject}, nil
}

func (p scriptedPose) Query() plaid.Matrix                              { return wordVectors(p.query) }
func (p scriptedPose) Guess(context.Context) (Generation, error)        { return p.guess, nil }
func (p scriptedPose) Reflect(context.Context, string) (float64, error) { return p.verdict, nil }

func (p scriptedPose) Score(_ context.Context, passages []string) ([]float32, error) {
	scores := make([]float32, len(passages))
	for i, text := range passages {
		scores[i] = float32(1 + strings.Count(text, p.favourite))
	}
	return scores, nil
}

func newTrainedScript(t *testing.T, verdict float64) (*trainedScript, *Engine) {
	s := &trainedScript{script: zooScript("raccoon", 0.99), verdict: verdict, favourite: "crayfish"}
	s.manifest.Architecture = bundle.UnifiedArchitecture
	e, err := New(t.Context(), s, s.engine(t, zoo).indexes)
	require.NoError(t, err)
	return s, e
}

func TestLearnedReflectionAloneDecidesWhetherToRetrieve(t *testing.T) {
	s, e := newTrainedScript(t, 0.4)
	r := ask(t, e, eats, Settings{})
	assert.Equal(t, []any{Guess{"leaves", 0.4}, "crayfish", true, true}, []any{r.Guess, r.Answer, r.Retrieved, r.Grounded})
	assert.Equal(t, 1, s.posings, "one pass gives the guess and the query")

	s.guess = Generation{Text: "moss", Probability: 0.01}
	r = ask(t, e, eats, Settings{Threshold: new(0.4)})
	assert.Equal(t, []any{"moss", 0.4, false}, []any{r.Answer, r.Confidence, r.Retrieved})
}

func TestAUnifiedModelChoosesByJointProbability(t *testing.T) {
	s, e := newTrainedScript(t, 0.9)
	always := Settings{Mode: Always}
	found := ask(t, e, eats, always).Passages
	require.Equal(t, []string{"r", "p"}, []string{found[0].ID, found[1].ID})
	first := 1 / (1 + math.Exp(found[1].Score-found[0].Score))
	even := 0.9 * (1 - first) / first // at which the two readings tie

	s.readings["crayfish"] = Generation{Text: "crayfish", Probability: 1.01 * even}
	r := ask(t, e, eats, always)
	assert.Equal(t, "crayfish", r.Answer, "the guess has no vote, however sure")
	assert.InDelta(t, first*1.01*even, r.Confidence, 1e-6)
	s.readings["crayfish"] = Generation{Text: "crayfish", Probability: 0.99 * even}
	assert.Equal(t, "herring", ask(t, e, eats, always).Answer)

	s.readings = map[string]Generation{"crayfish": {Text: "berries", Probability: 0.9}}
	r = ask(t, e, eats, always)
	assert.Equal(t, []any{"berries", false}, []any{r.Answer, r.Grounded}, "no passage has that answer")
	s.readings = nil
	assert.Equal(t, "leaves", ask(t, e, eats, always).Answer)
}

func TestAUnifiedModelReadsThePassagesWithTheBestExactScores(t *testing.T) {
	s, e := newTrainedScript(t, 0.1)
	s.favourite = "herring"
	r := ask(t, e, eats, Settings{TopK: 1})
	require.Len(t, r.Passages, 1)
	assert.Equal(t, []any{"p", 2.0, "herring"}, []any{r.Passages[0].ID, r.Passages[0].Score, r.Answer})
}

func TestAUnifiedModelKeepsToANamedSubject(t *testing.T) {
	_, e := newTrainedScript(t, 0.9)
	r, err := e.Answer(t.Context(), Request{Question: eats, Scope: Scope{Subject: "Penguin"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"herring", "Penguin"}, []string{r.Answer, r.Subject})

	found, err := e.Search(t.Context(), SearchRequest{Query: "herring"})
	require.NoError(t, err)
	assert.Equal(t, "p", found.Passages[0].ID)
}

func TestAnInquiryAnswersAsTheEngineDoesAndRepeatsNoWork(t *testing.T) {
	s := zooScript("otter", 0.5)
	e := s.engine(t, strings.ReplaceAll(zoo, `"title"`, `"other"`))
	inquiry, settings := e.Inquire(Request{Question: eats}), []Settings{
		{Mode: Always, TopK: 2}, {Mode: Never}, {Threshold: new(0.1)}, {Mode: Always, TopK: 1}, {},
	}
	var results []*Result
	for _, each := range settings {
		r, err := inquiry.Answer(t.Context(), each)
		require.NoError(t, err)
		results = append(results, r)
	}
	assert.Equal(t, []int{1, 2}, []int{len(s.queries), len(s.prompts)})
	for i, each := range settings {
		want := ask(t, e, eats, each)
		want.Timings = results[i].Timings
		assert.Equal(t, want, results[i])
	}
}
