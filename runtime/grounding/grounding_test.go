package grounding

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/document"
)

// finderOf takes triples as "head|relation|tail".
func finderOf(triples ...string) *Finder {
	passages := make([]document.Passage, len(triples))
	for i, text := range triples {
		parts := strings.Split(text, "|")
		passages[i] = document.Passage{Text: text, Place: document.Place{Line: i + 1}, Triple: &document.Triple{Head: parts[0], Relation: parts[1], Tail: parts[2]}}
	}
	return NewFinder(concept.Merge(passages))
}

func seeing(question string, words ...string) Cues { return Scene{Words: words}.Cues(question, "", "") }

func TestTheFormsOfAWordAreOneTerm(t *testing.T) {
	for _, forms := range []string{"carry carries carrying carried", "ride riding rides", "hit hitting", "use used using", "open opening", "fall falling", "person people", "bathe bathing", "ski skiing skis"} {
		assert.Len(t, textTerms(forms), 1, forms)
	}
	assert.Len(t, textTerms("car care bed ring red seed see plane plan"), 9)
	assert.Empty(t, textTerms("what is this"))
}

func TestTheBestEdgeJoinsWhatIsAskedToWhatIsSeen(t *testing.T) {
	f := finderOf("Buses|can|carry many passengers", "plane|can|carry passengers", "bus|UsedFor|travel", "bus|HasA|wheel", "owl|IsA|bird", "object|IsA|thing")
	cut := f.Cut(seeing("Which object is capable of carrying passengers?", "bus"), nil)
	assert.Equal(t, []string{"Buses", "carry many passengers"}, cut.Names[:2])
	assert.Equal(t, []int{0, -1, -1}, []int{cut.Place("a bus"), cut.Place("owl"), cut.Place("object")})

	assert.Equal(t, "bus|UsedFor|travel", f.Cut(seeing("What is this used for?", "bus"), nil).Origins[0].Text)
	assert.Empty(t, f.Cut(seeing("Why?", "moon"), nil).Nodes)
}

func TestAHubLeavesRoomForOthersAndKeepsTheEdgeThatIsAskedFor(t *testing.T) {
	triples := []string{"kite|HasA|tail"}
	for i := range 3000 {
		triples = append(triples, fmt.Sprintf("person|can|deed%d", i))
	}
	cut := finderOf(triples...).Cut(seeing("Who does deed2718?", "person", "kite"), nil)
	assert.Equal(t, "person|can|deed2718", cut.Origins[0].Text)
	assert.Len(t, cut.Edges, maxSpokes+2)
}

func TestASubjectOrACaptionTakesThePlaceOfWhatWasSeen(t *testing.T) {
	scene := Scene{Regions: []Region{{Label: "cat", Score: 0.9}, {Label: "cat", Score: 0.8}, {Label: "sofa", Score: 0.1}}, Words: []string{"kitten", "fur"}}
	texts := func(c Cues) []string { return []string{c.Tags.String(), c.Caption.String()} }
	assert.Equal(t, []string{"cat", "kitten, fur"}, texts(scene.Cues("?", "", "")))
	assert.Equal(t, []string{"cat", "a red lynx"}, texts(scene.Cues("?", " a red\nlynx", "")))
	assert.Equal(t, []string{"lynx", "lynx"}, texts(scene.Cues("?", "", "lynx")))
}

func TestACutWhoseBestEdgeScoresNothingHasFiniteCues(t *testing.T) {
	cut := finderOf("cat dog|eat|cat fish").Cut(seeing("cat"), nil)
	require.Equal(t, []float32{0}, cut.Scores)
	for _, value := range cut.Cues {
		assert.True(t, value >= 0 && value <= 1, value)
	}
}

func TestSubjectsAreTheHeadsOfTheSmallestFiles(t *testing.T) {
	file := func(name string, heads ...string) (passages []document.Passage) {
		for _, head := range heads {
			passages = append(passages, document.Passage{Source: name, Triple: &document.Triple{Head: head, Relation: "eats", Tail: "food"}})
		}
		return passages
	}
	many := make([]string, MaxSubjects-1)
	for i := range many {
		many[i] = fmt.Sprint("thing", i)
	}
	zoo, large := file("zoo", "Red_Panda", "owl", "owls", "one who is rather hungry"), file("large", many...)
	assert.Equal(t, []string{"owl", "red panda"}, Subjects(concept.Merge(large, zoo)))
	assert.Len(t, Subjects(concept.Merge(large, file("zoo", "owl", "thing1"))), MaxSubjects)
	assert.Empty(t, Subjects(concept.Merge(large, file("large", "owl", "cat"))))
}

func TestACutIsAnOrderedPartOfWhatIsKept(t *testing.T) {
	word := rapid.SampledFrom(strings.Fields("cat cats dog fish red ball eat eating the of tree sun rain zoo"))
	phrase := rapid.Map(rapid.SliceOfN(word, 1, 3), func(words []string) string { return strings.Join(words, " ") })
	triple := rapid.Custom(func(t *rapid.T) string {
		return phrase.Draw(t, "head") + "|" + word.Draw(t, "relation") + "|" + phrase.Draw(t, "tail")
	})
	rapid.Check(t, func(t *rapid.T) {
		triples := rapid.SliceOfN(triple, 0, 300).Draw(t, "triples")
		f, cues := finderOf(triples...), seeing(phrase.Draw(t, "question"), rapid.SliceOfN(phrase, 0, CaptionWords).Draw(t, "words")...)
		keep := func(p *document.Passage) bool { return p.Line%3 > 0 }
		cut := f.Cut(cues, keep)
		require.Equal(t, cut, f.Cut(cues, keep))
		require.LessOrEqual(t, len(cut.Edges), MaxEdges)
		require.Len(t, cut.Cues, len(cut.Nodes)*NodeCues)
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(cut.EdgeIDs))), len(cut.Edges))
		met := int32(0)
		for i, e := range cut.Edges {
			require.Equal(t, f.Edges[cut.EdgeIDs[i]], concept.Edge{Head: cut.Nodes[e.Head], Relation: e.Relation, Tail: cut.Nodes[e.Tail]})
			require.True(t, keep(cut.Origins[i]) && (i == 0 || cut.Scores[i] <= cut.Scores[i-1]))
			met = max(met, e.Head+1, e.Tail+1)
			require.LessOrEqual(t, int(met), 2*(i+1), "the trainer takes the first nodes with the first edges")
		}
		require.Len(t, cut.Nodes, int(met))
		for _, value := range cut.Cues {
			require.True(t, value >= 0 && value < 3, value)
		}
	})
}
