package dataset

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/grounding"
)

func TestADrillIsAnsweredByItsOwnTriples(t *testing.T) {
	var knowledge []document.Passage
	var images []string
	scenes := map[string]grounding.Scene{}
	for i := range 500 {
		knowledge = append(knowledge, document.Passage{Source: "facts", Triple: &document.Triple{Head: "owl", Relation: "sees", Tail: fmt.Sprint("star", i)}})
		images = append(images, fmt.Sprint(i))
		scenes[images[i]] = grounding.Scene{Words: []string{"cat", "fur", "sofa"}}
	}
	g := concept.Merge(knowledge)
	drills := drillsOf(images, scenes, g, knowledge)
	require.Len(t, drills, maxDrills)
	assert.Equal(t, drills, drillsOf(images, scenes, g, knowledge))
	assert.Len(t, drillsOf(images[:2], scenes, g, knowledge), 2*drillsPerPhoto)

	answered, photos := 0, map[string]bool{}
	for i, q := range drills {
		d, view := newDrill(i, q.Image, scenes[q.Image], g), q.Views[generatedCaption]
		assert.NotContains(t, q.Question, "@")
		assert.LessOrEqual(t, len(view.Heads), len(d.triples), "it sees no other drill's triples")
		photos[q.Image] = true
		if len(d.triples) > 0 && d.triples[0].Triple.Relation == d.asked.relation && d.triples[0].Triple.Tail == d.Answers[0] {
			require.NotEmpty(t, view.Right, q.Question)
			assert.Equal(t, d.Answers[0], view.Nodes[view.Right[0]])
		}
		answered += min(len(view.Right), 1)
	}
	assert.Len(t, photos, maxDrills)
	assert.InDelta(t, 7./8, float64(answered)/maxDrills, 0.06)
}
