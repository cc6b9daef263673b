package answer

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/knowledge"
)

const (
	eats = "what does it eat"
	zoo  = `{"id": "r", "title": "Raccoon", "text": "what does it eat: crayfish"}
{"id": "p", "title": "Penguin", "text": "what does it eat: herring"}`
)

func zooScript(photo string, confidence float64) *script {
	s := newScript(photo, "leaves", confidence)
	s.readings = map[string]Generation{"crayfish": {Text: "crayfish", Probability: 0.9}, "herring": {Text: "herring", Probability: 0.9}}
	return s
}

func ask(t *testing.T, e *Engine, question string, settings Settings) *Result {
	t.Helper()
	r, err := e.Answer(t.Context(), Request{Question: question, Settings: settings})
	require.NoError(t, err)
	return r
}

func TestModesDecideWhenToRetrieve(t *testing.T) {
	for _, c := range []struct {
		settings   Settings
		confidence float64
		want       string
	}{
		{Settings{}, 0.3, "crayfish"},
		{Settings{}, 0.8, "leaves"},
		{Settings{}, 0.7, "crayfish"}, // the knowledge has an entry on the raccoon
		{Settings{MinConfidence: 0.85}, 0.8, "crayfish"},
		{Settings{GroundedOnly: true}, 0.99, "crayfish"},
		{Settings{Threshold: new(0.8)}, 0.7, "crayfish"},
		{Settings{Threshold: new(0.0)}, 0.3, "leaves"},
		{Settings{Mode: "Always"}, 0.7, "crayfish"},
		{Settings{Mode: "NEVER"}, 0.3, "leaves"},
	} {
		s := zooScript("raccoon", c.confidence)
		r := ask(t, s.engine(t, zoo), eats, c.settings)
		retrieved := c.want == "crayfish"
		assert.Equal(t, c.want, r.Answer, c)
		assert.Equal(t, []bool{retrieved, retrieved, retrieved}, []bool{r.Retrieved, r.Grounded, len(s.queries) > 0}, c)
		assert.Equal(t, Guess{"leaves", c.confidence}, r.Guess)
	}
}

func TestThePhotoPicksItsOwnPassage(t *testing.T) {
	for photo, want := range map[string]string{"Raccoon": "crayfish", "Penguin": "herring"} {
		r := ask(t, zooScript(photo, 0.3).engine(t, zoo), eats, Settings{})
		assert.Equal(t, []string{want, photo, want}, []string{r.Answer, r.Subject, r.Passages[0].Answer})
		assert.Empty(t, r.Passages[1].Answer, "the second passage could not win, so it is not read")
	}
}

func TestASubjectThatTheKnowledgeLacksIsNotTheNearestTitle(t *testing.T) {
	r := ask(t, zooScript("otter", 0.2).engine(t, zoo), eats, Settings{})
	assert.True(t, r.Retrieved)
	assert.Empty(t, r.Subject)
	assert.Equal(t, "leaves", r.Answer)
	assert.False(t, r.Grounded)
}

func TestAQuestionMayNameAnotherSubjectThanThePhotos(t *testing.T) {
	r := ask(t, zooScript("otter", 0.2).engine(t, zoo), "what does penguin eat", Settings{})
	assert.Equal(t, "herring", r.Answer)
}

func TestUnrelatedKnowledgeDoesNotSpoilAGuess(t *testing.T) {
	s := newScript("otter", "fish", 0.1)
	s.readings = map[string]Generation{"trumpet": {Text: "jazz club", Probability: 1}}
	r := ask(t, s.engine(t, `{"text": "you find a trumpet in a jazz club"}`), eats, Settings{Mode: Always})
	assert.Equal(t, "jazz club", r.Passages[0].Answer)
	assert.Equal(t, "fish", r.Answer)
	assert.InDelta(t, 0.1, r.Confidence, 1e-6)
}

func TestASureNumberStillRetrieves(t *testing.T) {
	for _, guess := range []string{"2", "two", "Yes", "10 feet"} {
		assert.True(t, ask(t, newScript("raccoon", guess, 0.9).engine(t, zoo), eats, Settings{}).Retrieved, guess)
	}
}

func TestIndexesAreSearchedAsOne(t *testing.T) {
	e := zooScript("penguin", 0.3).engine(t, strings.Split(zoo, "\n")...)
	r := ask(t, e, eats, Settings{TopK: 1})
	require.Len(t, r.Passages, 1)
	assert.Equal(t, []string{"herring", "p"}, []string{r.Answer, r.Passages[0].ID})
	assert.NotEqual(t, e.Release(), zooScript("penguin", 0.3).engine(t, zoo).Release())
}

func TestBracesInUsersTextStayText(t *testing.T) {
	s := zooScript("raccoon", 0.3)
	ask(t, s.engine(t, `{"title": "Raccoon", "text": "see {question}"}`), "why {passage} {shows}?", Settings{})
	assert.Equal(t, []string{"why {passage} {shows}? Raccoon"}, s.queries)
	assert.Equal(t, []string{"Raccoon | Raccoon: see {question} | why {passage} {shows}?"}, s.prompts)
}

func TestBadRequestsNameTheCause(t *testing.T) {
	e := zooScript("raccoon", 0.3).engine(t, zoo)
	for cause, req := range map[string]Request{
		"caption has 1025":  {Caption: strings.Repeat("a", MaxQuestionBytes+1)},
		"the limit is 1024": {Question: strings.Repeat("a", MaxQuestionBytes+1)},
		"not UTF-8":         {Question: "\xff"},
		`mode "sometimes"`:  {Question: eats, Settings: Settings{Mode: "sometimes"}},
		"topK is 51":        {Question: eats, Settings: Settings{TopK: MaxTopK + 1}},
		"threshold is 1.5":  {Question: eats, Settings: Settings{Threshold: new(1.5)}},
	} {
		_, err := e.Answer(t.Context(), req)
		assert.ErrorIs(t, err, ErrInvalid)
		assert.ErrorContains(t, err, cause)
	}
	_, err := e.Search(t.Context(), SearchRequest{Query: eats, K: MaxSearchK + 1})
	assert.ErrorIs(t, err, ErrInvalid)
}

func TestAWrongRetrieverIsRefused(t *testing.T) {
	other := zooScript("raccoon", 0.3)
	other.manifest.Retriever.Digest = "other"
	_, err := New(t.Context(), other, zooScript("raccoon", 0.3).engine(t, zoo).indexes)
	assert.ErrorIs(t, err, knowledge.ErrWrongRetriever)
}

func TestEqualAnswersPool(t *testing.T) {
	b := newBallot(Guess{"moss", 0.3}, 0.3, key)
	b.add(quotation{text: "grubs"}, 0.35, hit{})
	b.add(quotation{text: "The crayfish"}, 0.2, hit{})
	b.add(quotation{text: "crayfish"}, 0.1, hit{})
	b.add(quotation{text: "crayfishes"}, 0.1, hit{})
	b.add(quotation{text: "unanswerable"}, 0.9, hit{})
	leader, second := b.ranked()
	assert.Equal(t, "crayfish", leader.text)
	assert.InDelta(t, 0.35, second, 1e-9)

	b = newBallot(Guess{"5", 0.3}, 0.3, key)
	b.add(quotation{text: "5%"}, 0.2, hit{})
	b.add(quotation{text: "-5"}, 0.4, hit{})
	leader, _ = b.ranked()
	assert.Equal(t, "5%", leader.text)
}

func TestStoppingEarlyNeverChangesTheAnswer(t *testing.T) {
	random, stopped := rand.New(rand.NewPCG(1, 2)), 0
	word := func() string { return []string{"red", "green", "blue"}[random.IntN(3)] }
	for range 2000 {
		s := newScript("", word(), random.Float64())
		s.readings = map[string]Generation{}
		e, hits := s.engine(t), make([]hit, 5)
		for i := range hits {
			hits[i].Text, hits[i].relevance = fmt.Sprint("passage", i), 0.45+random.Float64()/4
			hits[i].ID = hits[i].Text
			s.readings[hits[i].Text] = Generation{Text: word(), Probability: random.Float64()}
		}
		r := &Result{Guess: Guess{s.guess.Text, s.guess.Probability}, Passages: passages(hits, "")}
		all := newBallot(r.Guess, s.manifest.Calibration.Unlinked.GuessWeight*r.Guess.Confidence, key)
		weights, _ := e.weights("", subject{}, hits)
		for i, weight := range weights {
			reading := s.readings[hits[i].Text]
			all.add(quotation{text: reading.Text}, weight*reading.Probability, hit{})
		}
		q := e.Inquire(Request{Question: "?"})
		q.method, q.subject = e.method(s, "", ""), &subject{}
		_, err := q.method.guess(t.Context())
		require.NoError(t, err)
		require.NoError(t, q.choose(t.Context(), hits, false, r))
		want, _ := all.ranked()
		require.Equal(t, want.text, r.Answer)
		require.True(t, r.Confidence >= 0 && r.Confidence <= 1)
		if len(s.prompts) < len(hits) {
			stopped++
		}
	}
	assert.Greater(t, stopped, 1000)
}

func TestAPassageOnAnotherSubjectCountsOnlyIfItIsAboutThePhotoToo(t *testing.T) {
	for records, want := range map[string]string{
		`{"title": "Tiger", "text": "the tiger is a cat and what does it eat: a tiger has herring"}`: "leaves",
		`{"title": "Zoo", "text": "at the zoo lives a cat and what does it eat: herring"}`:           "herring",
		`{"title": "Handbook", "text": "a cat and what does it eat: herring"}`:                       "herring",
	} {
		s := zooScript("cat", 0.3)
		s.name.Text = "cat"
		assert.Equal(t, want, ask(t, s.engine(t, records), eats, Settings{}).Answer, records)
	}
}

func TestAGuessThatOnlyNamesTheSubjectYields(t *testing.T) {
	for guess, want := range map[string]string{"raccoon": "crayfish", "leaves": "leaves"} {
		s := zooScript("raccoon", 0.55)
		s.guess.Text, s.readings["crayfish"] = guess, Generation{Text: "crayfish", Probability: 0.2}
		assert.Equal(t, want, ask(t, s.engine(t, zoo), eats, Settings{}).Answer)
	}
}
