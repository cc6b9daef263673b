package answer

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func marked(text string, spans []Span) (words []string) {
	for _, s := range spans {
		words = append(words, string([]rune(text)[s.Start:s.End]))
	}
	return words
}

func TestAReplyQuotesItsSentenceAndMarksTheAnswer(t *testing.T) {
	const records = `{"id": "r", "title": "Raccoon", "text": "A crayfish lives in the café. Ask 🦝 what does it eat : crayfishes ! It sleeps."}`
	r := ask(t, zooScript("raccoon", 0.3).engine(t, records), eats, Settings{})
	require.NotNil(t, r.Support)
	assert.Equal(t, []string{"r", "Ask 🦝 what does it eat : crayfishes !"}, []string{r.Support.Passage, r.Support.Text})
	assert.Equal(t, []string{"crayfishes"}, marked(r.Support.Text, r.Support.Marks))
	assert.Equal(t, []string{"eat"}, marked(r.Passages[0].Text, r.Passages[0].Matched))
	assert.Equal(t, []Span{{6, 8}, {17, 21}}, shared("Size: M8; Grade: 10.9; 8 m", telling("the m8 of 10.9", "")))
	assert.Contains(t, r.Reflection.Reason, "0.30, is under 0.60")
}

func TestSettingsDeclineInsteadOfGuessing(t *testing.T) {
	for _, c := range []struct {
		photo    string
		settings Settings
		want     string
	}{
		{"otter", Settings{GroundedOnly: true}, "has no answer"},
		{"otter", Settings{MinConfidence: 0.5}, "0.30, is under the least that is allowed, 0.50"},
		{"otter", Settings{MinConfidence: 0.5, Mode: Never}, "0.30, is under"},
		{"raccoon", Settings{MinConfidence: 0.99}, "is under"},
	} {
		r := ask(t, zooScript(c.photo, 0.3).engine(t, zoo), eats, c.settings)
		assert.Contains(t, r.Declined, c.want)
		assert.Equal(t, []any{"", false, (*Support)(nil), "leaves"}, []any{r.Answer, r.Grounded, r.Support, r.Guess.Answer})
	}
	assert.Contains(t, ask(t, zooScript("otter", 1).engine(t), eats, Settings{GroundedOnly: true}).Declined, "has no answer")
	assert.Empty(t, ask(t, zooScript("raccoon", 0.3).engine(t, zoo), eats, Settings{GroundedOnly: true, MinConfidence: 0.5}).Declined)
}

func TestAnOpenQuestionGetsTheBestPassage(t *testing.T) {
	const steps = "how do I feed it : hide a crayfish under a stone, then step back"
	records := fmt.Sprintf(`{"title": "Raccoon", "text": %q}`+"\n"+`{"title": "Penguin", "text": "how do I feed it : throw herring"}`, steps)
	s := zooScript("raccoon", 0.99)
	r := ask(t, s.engine(t, records), "How do I feed it?", Settings{})
	assert.Equal(t, []any{WholePassage, steps, true}, []any{r.Form, r.Answer, r.Grounded})
	assert.Empty(t, s.prompts)

	r = ask(t, zooScript("otter", 0.5).engine(t, records), "How do I feed it?", Settings{})
	assert.Equal(t, []any{Short, "leaves", false}, []any{r.Form, r.Answer, r.Grounded})
}

func TestAPhotoWithNoQuestionGetsItsRecord(t *testing.T) {
	r := ask(t, zooScript("penguin", 0.99).engine(t, zoo), " ", Settings{})
	assert.Equal(t, []any{Record, "Penguin: what does it eat: herring", "Penguin", true}, []any{r.Form, r.Answer, r.Subject, r.Grounded})
	require.Len(t, r.Passages, 1)

	e := zooScript("otter", 0.5).engine(t, zoo)
	r = ask(t, e, "", Settings{})
	assert.Equal(t, []any{Short, "leaves", false}, []any{r.Form, r.Answer, r.Grounded})
	assert.NotEmpty(t, ask(t, e, "", Settings{GroundedOnly: true}).Declined)
}

func TestACaptionTakesThePlaceOfTheModelsWords(t *testing.T) {
	s := zooScript("otter", 0.1)
	_, err := s.engine(t, zoo).Answer(t.Context(), Request{Question: eats, Caption: "a wet\notter"})
	require.NoError(t, err)
	assert.Contains(t, s.queries[0], "a wet otter")
	assert.NotContains(t, s.queries[0], "animal")
}

func TestNumbersKeepTheirSignAndUnit(t *testing.T) {
	const row = "Part: AX-40; Min. temperature (°C): -40; Max. temperature (°C): 40; Gap: ±0.5 µm; torque_Nm: 18.5; Price: $1,200"
	for _, c := range [][4]string{
		{"How cold may it be?", "The AX-20 works down to −20 °C, or so.", "20", "−20 °C"},
		{"How fine is it?", "The mesh is 50 µm wide.", "50 m", "50 µm"},
		{"How fast is it?", "It runs at up to 55 km/h in the open.", "up to 55", "up to 55 km/h"},
		{"How many hours does it sleep?", "It sleeps 16-18 hours a day.", "16-18", "16-18"},
		{"How long does it sleep?", "It sleeps 16-18 hours a day.", "18", "18 hours"},
		{"How tall is it?", "It is 1.8 m (6 ft) tall.", "1.8 m (6 ft)", "1.8 m (6 ft)"},
		{"When was it made?", "It was made in 1934 as a gift.", "1934", "1934"},
		{"What does it cost?", "It costs €12.50 now.", "12.50", "€12.50"},
		{"What is the lowest temperature?", row, "40", "-40 °C"},
		{"What is the maximum temperature?", row, "-40", "40 °C"},
		{"How cold can it get?", row, "-40", "-40 °C"},
		{"What is the gap?", row, "0.5 m", "±0.5 µm"},
		{"What torque does it take?", row, "18.5", "18.5 Nm"},
		{"What does it cost?", row, "1,200", "$1,200"},
		{"Which part is it?", row, "AX-40", "AX-40"},
	} {
		var h hit
		h.Text = c[1]
		assert.Equal(t, c[3], quote(c[0], h, c[2]).text, c)
	}
}

func TestOnlyTheRowThatWasAskedAboutIsRead(t *testing.T) {
	var table, records []string
	for _, part := range []string{"AX-10", "AX-100", "AX-100 Pro", "AX-101"} {
		table = append(table, fmt.Sprintf("Part: %s; torque : %d Nm; Use: pumps", part, len(table)+11))
		records = append(records, fmt.Sprintf(`{"text": %q}`, table[len(table)-1]))
	}
	for _, knowledge := range []string{strings.Join(records, "\n"), fmt.Sprintf(`{"text": %q}`, strings.Join(table, "\n"))} {
		for question, want := range map[string]string{"AX-100 torque": "12 Nm", "ax-100 pro torque": "13 Nm", "AX-10 torque": "11 Nm", "AX-999 torque": ""} {
			s := newScript("otter", "12", 1)
			s.readings = map[string]Generation{}
			for n := 11; n < 15; n++ {
				s.readings[fmt.Sprint(": ", n)] = Generation{Text: fmt.Sprint(n), Probability: 0.9}
			}
			s.manifest.Calibration.Unlinked.Midpoint = 0.3
			r := ask(t, s.engine(t, knowledge), question, Settings{GroundedOnly: true})
			require.Equal(t, want, r.Answer, question)
			if want != "" {
				assert.Equal(t, []string{want}, marked(r.Support.Text, r.Support.Marks))
				assert.Contains(t, table, r.Support.Text)
				assert.Equal(t, 1, strings.Count(strings.Join(s.prompts, ""), "Nm"))
			}
		}
	}
}

func TestARowIsNotPassedOverForAChanceWord(t *testing.T) {
	hits := func() []hit {
		all := make([]hit, 2)
		all[0].Title, all[0].Text = "Pump", "Stock: 7; Fluid: oil; Sealed: yes"
		all[1].Title, all[1].Text = "Ball valve", "Stock: 1; Fluid: salt water; Sealed: no"
		return all
	}
	for _, c := range []struct {
		question, subject string
		kept              [2]bool
	}{
		{"What does 1 cost, with no tax?", "", [2]bool{true, true}},
		{"Which has 1 in stock?", "", [2]bool{false, true}},
		{"What is for salt water?", "", [2]bool{false, true}},
		{"What is the rating for salt water?", "Pump", [2]bool{true, false}},
		{"Does this fit the ball valve?", "Pump", [2]bool{true, false}},
		{"What is the ball valve for?", "Pump", [2]bool{false, true}},
	} {
		all := hits()
		focus(c.question, subject{title: c.subject}, all)
		assert.Equal(t, c.kept, [2]bool{all[0].focused() != "", all[1].focused() != ""}, c.question)
	}
}

func TestASureGuessAtANumberYieldsToKnowledgeThatHasIt(t *testing.T) {
	const records = `{"title": "Raccoon", "text": "how many toes does it have in this picture : 5"}`
	for question, want := range map[string]string{"how many toes does it have": "5", "how many toes does it have in this picture": "4"} {
		s := newScript("raccoon", "4", 1)
		s.manifest.Calibration.ClosedWeight = 1
		s.readings = map[string]Generation{"toes": {Text: "5", Probability: 0.05}}
		assert.Equal(t, want, ask(t, s.engine(t, records), question, Settings{}).Answer)
	}
}

func TestTheReaderMaySayThatARowLacksTheAnswer(t *testing.T) {
	s := newScript("gear", "cheap", 0.2)
	s.manifest.Prompts.Strict, s.manifest.Calibration.Linked.Midpoint = "strictly {passage}", 0
	s.readings = map[string]Generation{"strictly": {Text: "unanswerable", Probability: 0.9}}
	e := s.engine(t, `{"title": "Gear", "text": "Weight: 215 g; Material: brass"}`)
	for _, question := range []string{"what does it cost", "how do I replace it"} {
		assert.NotEmpty(t, ask(t, e, question, Settings{GroundedOnly: true}).Declined, question)
	}
	assert.Len(t, s.prompts, 2)
	assert.Equal(t, WholePassage, ask(t, e, "tell me about this", Settings{}).Form)
}

func TestAQuestionThatOnlyOneEntryCanAnswerHelpsToLinkThePhoto(t *testing.T) {
	const records = `{"title": "Cello", "text": "its music has the bass clef"}
{"title": "Violin", "text": "it has four strings"}`
	for question, want := range map[string]string{"its music has what clef": "Cello", "what has it": ""} {
		s := newScript("cello", "wood", 0.1)
		s.manifest.Calibration.LinkFloor, s.manifest.Calibration.QuestionBonus = 7, 4
		assert.Equal(t, want, ask(t, s.engine(t, records), question, Settings{}).Subject)
	}
}

func FuzzQuote(f *testing.F) {
	f.Add("what torque?", "Bolt: M6; Torque (Nm): -18.5\nIt is −6 °C. Or (1 m).", "18.5")
	random, pieces := rand.New(rand.NewPCG(3, 4)), []string{"a", "Min", "5", "1.5", "-", "−", ": ", "; ", "\n", " ", ". ", "(", ")", "°C", "µm", "é", "to"}
	text := func(length int) (s string) {
		for range length {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		f.Add(text(4), text(30), text(2))
	}
	f.Fuzz(func(t *testing.T, question, text, reading string) {
		for row := range 2 {
			hits := make([]hit, 1)
			hits[0].Text, hits[0].Row = text, row
			focus(question, subject{}, hits)
			s := quote(question, hits[0], reading).support(hits[0])
			require.Contains(t, text, s.Text)
			for _, m := range s.Marks {
				require.True(t, 0 <= m.Start && m.Start < m.End && m.End <= len([]rune(s.Text)), "%+v", s)
			}
		}
	})
}
