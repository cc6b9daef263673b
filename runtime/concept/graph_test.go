package concept

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"unirvqa.io/unirvqa/runtime/document"
)

// file gives the passages of lines such as "cat|IsA|pet".
func file(source string, lines ...string) (passages []document.Passage) {
	for i, line := range lines {
		parts := strings.Split(line, "|")
		passages = append(passages, document.Passage{
			Source: source, Place: document.Place{Line: i + 1}, Triple: &document.Triple{Head: parts[0], Relation: parts[1], Tail: parts[2]},
		})
	}
	return passages
}

func (g *Graph) names(nodes []int32) (names []string) {
	for _, node := range nodes {
		names = append(names, g.Nodes[node].Name)
	}
	return names
}

// described gives each edge with its origins.
func (g *Graph) described() (edges []string) {
	for i, e := range g.Edges {
		text := g.Nodes[e.Head].Name + "|" + g.Relations[e.Relation] + "|" + g.Nodes[e.Tail].Name
		for _, origin := range g.Origins(int32(i)) {
			text += fmt.Sprintf(" %s:%d", origin.Source, origin.Line)
		}
		edges = append(edges, text)
	}
	return edges
}

func TestSpellingsOfOneNameShareAKeyAndOtherNamesDoNot(t *testing.T) {
	groups := [][]string{
		{"ice cream", "Ice_Cream", "the ice-creams", " ice  cream."}, {"café", "CAFE", "cafe\u0301s"}, {"knife", "knives", "your knife"},
		{"person", "people"}, {"berry", "berries"}, {"bus", "buses"}, {"to fly", "fly"}, {"two legs", "2 legs"}, {"toe", "toes"},
		{"turn on"}, {"turn off"}, {"turn"}, {"vitamin A", "vitamin a"}, {"vitamin"}, {"C++"}, {"C#"}, {"C"},
		{"-5 °C", "−5 °C"}, {"5 °C"}, {"1.5 mm"}, {"15 mm"}, {"doe"}, {"can", "cans"}, {"猫"},
	}
	seen := map[string]bool{"": true}
	for _, names := range groups {
		key := Key(names[0])
		assert.False(t, seen[key], names[0])
		seen[key] = true
		for _, name := range names {
			assert.Equal(t, key, Key(name), name)
		}
	}
	for _, name := range []string{"", "the", "it", "Something", "is in", "does", "to", "?!", "a a"} {
		assert.Empty(t, Key(name), name)
	}
}

func TestRelationNames(t *testing.T) {
	for want, spellings := range map[string][]string{
		"UsedFor": {"UsedFor", "/r/UsedFor", "used_for", "USEDFOR", "is used for", "are usually for", "you can use to"},
		"IsA":     {"IsA", "is a", "is an", "is_a", "are a kind of", "rdf:type", "subClassOf"},
		"NotIsA":  {"NotIsA", "is not a"},
		"is":      {"is", "are", "are often"},
		"eats":    {"eats", "Eats", "usually eats"},
	} {
		for _, spelling := range spellings {
			assert.Equal(t, want, RelationName(spelling), spelling)
		}
	}
	for _, name := range document.ConceptNetRelations() {
		assert.Equal(t, name, RelationName(name))
	}
}

func TestSourcesMergeAndKeepEachOrigin(t *testing.T) {
	g := Merge(
		append(file("b.nt", "Cats|are a kind of|pets", "cat|eats|fish"), document.Passage{Text: "No triple."}),
		file("a.tsv", "it|IsA|pet", "cat|IsA|pet", "cat|RelatedTo|the cats", "owl|Desires|something"),
	)
	assert.Equal(t, []string{"cat|IsA|pet a.tsv:2 b.nt:1", "cat|eats|fish b.nt:2"}, g.described())
	assert.Len(t, g.Nodes, 3)
	assert.Empty(t, Merge().Activate("a cat"))
}

func TestATextActivatesTheConceptsThatItNames(t *testing.T) {
	g := Merge(file("a.tsv", "hot dog|IsA|food", "dog|Desires|play on ice", "can|MadeOf|tin", "doe|IsA|deer"))
	for text, want := range map[string][]string{
		"Two hot dogs, and a dog's food!":    {"hot dog", "dog", "food"},
		"Which can play on the ice? It does": {"play on ice"},
		"What is in this can?":               {"can"},
		"dogma":                              nil,
	} {
		assert.Equal(t, want, g.names(g.Activate(text)), text)
	}
}

func TestAGraphIsItsTriplesInAnyOrder(t *testing.T) {
	name := rapid.SampledFrom([]string{"cat", "Cats", "dog", "owl", "an owl", "eel", "fox", "it"})
	line := rapid.Custom(func(t *rapid.T) string {
		return name.Draw(t, "head") + rapid.SampledFrom([]string{"|IsA|", "|is a|", "|eats|"}).Draw(t, "relation") + name.Draw(t, "tail")
	})
	rapid.Check(t, func(t *rapid.T) {
		passages := file("a.tsv", rapid.SliceOfN(line, 0, 30).Draw(t, "lines")...)
		g := Merge(passages)
		require.Equal(t, g.described(), Merge(rapid.Permutation(passages).Draw(t, "order")).described())
		for i, p := range passages {
			head, _ := g.Find(p.Triple.Head)
			tail, _ := g.Find(p.Triple.Tail)
			if a, b := Key(p.Triple.Head), Key(p.Triple.Tail); a != "" && b != "" && a != b {
				states := func(edge int32) bool { return slices.Contains(g.Origins(edge), &passages[i]) }
				require.True(t, slices.ContainsFunc(g.Touching(head), states) && slices.ContainsFunc(g.Touching(tail), states))
			}
		}
	})
}

func FuzzAGraphFindsTheNamesOfItsNodes(f *testing.F) {
	f.Add("The Cats' -5%", "is_a", "to ﬁsh: a")
	f.Fuzz(func(t *testing.T, head, relation, tail string) {
		g := Merge([]document.Passage{{Triple: &document.Triple{Head: head, Relation: relation, Tail: tail}}})
		g.Activate(head + relation + tail)
		for i, n := range g.Nodes {
			if node, ok := g.Find(n.Name); !ok || int(node) != i || g.Relations[0] == "" {
				t.Fatalf("%+v is not found, or has no relation", n)
			}
		}
	})
}
