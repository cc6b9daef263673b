package dataset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/grounding"
)

// A drill asks for the far end of a made-up triple about a photo's subject. That end is a
// node drawn at random, so the only way to it is the edge, as with a triple added after training.
const (
	maxDrills      = 300
	drillsPerPhoto = 3
	// drillSource begins the source of a made-up triple. No file's name has a zero byte.
	drillSource = "\x00"
)

// lesson is a relation, and the questions that ask for it. In those, "@" is the subject.
type lesson struct {
	relation, questions string
	// inverse says that the subject is the tail.
	inverse bool
}

var lessons = []lesson{
	{"AtLocation", "Where does @ live?|Where can @ be found?|Where is @ kept?|Where would you find @?", false},
	{"UsedFor", "What is @ used for?|What is @ for?|What is the purpose of @?", false},
	{"HasA", "What does @ have?|What does @ contain?|What parts does @ have?", false},
	{"IsA", "What kind of thing is @?|What is @ a type of?", false},
	{"CapableOf", "What can @ do?|What is @ able to do?", false},
	{"Desires", "What does @ want?|What does @ like?", false},
	{"MadeOf", "What is @ made of?|What is @ made from?", false},
	{"PartOf", "What is @ part of?", false},
	{"eats", "What does @ eat?|Which food does @ eat?", false},
	{"needs", "What does @ need?", false},
	{"weighs", "How much does @ weigh?", false},
	{"comes from", "Where does @ come from?|Which country does @ come from?", false},
	{"invented by", "Who invented @?|Who was @ invented by?", false},
	{"built in", "When was @ built?", false},
	{"price", "What is the price of @?", false},
	{"size", "What size is @?|What is the size of @?", false},
	{"AtLocation", "What can be found in @?|What would you find at @?", true},
	{"hunts", "What hunts @?|Which animal hunts @?", true},
	{"repairs", "Who repairs @?", true},
}

// drill is a question, and the triples that were made up for it.
type drill struct {
	GraphQuestion
	subject string
	asked   lesson
	triples []document.Passage
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// newDrill gives the subject a few triples, and other things in the photo some that lead astray.
func newDrill(number int, image string, scene grounding.Scene, g *concept.Graph) drill {
	random := rand.New(rand.NewPCG(0, uint64(number)))
	d := drill{GraphQuestion: GraphQuestion{ID: fmt.Sprint("drill-", number), Image: image}, subject: scene.Words[0]}
	others := slices.Clone(scene.Words[min(2, len(scene.Words)):])
	if tags := scene.Cues("", "", "").Tags; len(tags) > 0 && random.IntN(4) == 0 {
		d.subject = tags[0].Text
	} else {
		for _, tag := range tags {
			others = append(others, tag.Text)
		}
	}
	state := func(thing string, l lesson) (far string) {
		far = g.Nodes[pick(random, g.Edges).Tail].Name
		t := document.Triple{Head: thing, Relation: l.relation, Tail: far}
		if l.inverse {
			t.Head, t.Tail = t.Tail, t.Head
		}
		d.triples = append(d.triples, document.Passage{Source: drillSource + d.ID, Triple: &t})
		return far
	}

	order := random.Perm(len(lessons))
	d.asked = lessons[order[0]]
	d.Answers = []string{state(d.subject, d.asked)}
	rivals := order[:4]
	if random.IntN(8) == 0 { // the graph lacks the answer
		d.triples, rivals = nil, rivals[1:]
	}
	for _, l := range order[1 : 1+random.IntN(5)] {
		state(d.subject, lessons[l])
	}
	for range min(random.IntN(4), len(others)) {
		if other := pick(random, others); concept.Key(other) != concept.Key(d.subject) {
			state(other, lessons[pick(random, rivals)])
		}
	}
	pointer := pick(random, []string{"this", "it", "this animal", "this object", "the thing in this photo", "the " + d.subject, "this " + d.subject})
	d.Question = strings.Replace(pick(random, strings.Split(d.asked.questions, "|")), "@", pointer, 1)
	return d
}

// pose cuts a graph for the drill. Whatever else it has at the end of the asked relation is right too.
func (d *drill) pose(finder *grounding.Finder, scene grounding.Scene) GraphQuestion {
	keep := func(p *document.Passage) bool {
		return !strings.HasPrefix(p.Source, drillSource) || p.Source == drillSource+d.ID
	}
	if subject, ok := finder.Find(d.subject); ok {
		for _, id := range finder.Touching(subject) {
			e := finder.Edges[id]
			name := finder.Nodes[e.Other(subject)].Name
			if finder.Relations[e.Relation] == concept.RelationName(d.asked.relation) && (e.Tail == subject) == d.asked.inverse &&
				finder.Origin(id, keep) != nil && !slices.Contains(d.Answers, name) {
				d.Answers = append(d.Answers, name)
			}
		}
	}
	d.GraphQuestion.pose(finder, keep, scene, "")
	return d.GraphQuestion
}

// drillsOf poses two drills in three over their own triples alone, and the third over the knowledge too.
func drillsOf(images []string, scenes map[string]grounding.Scene, g *concept.Graph, knowledge []document.Passage) []GraphQuestion {
	drills, all := make([]drill, min(maxDrills, drillsPerPhoto*len(images))), [][]document.Passage{knowledge}
	overKnowledge := func(i int) bool { return i%3 == 0 }
	for i := range drills {
		image := images[i*len(images)/len(drills)]
		if drills[i] = newDrill(i, image, scenes[image], g); overKnowledge(i) {
			all = append(all, drills[i].triples)
		}
	}
	whole, posed := grounding.NewFinder(concept.Merge(all...)), make([]GraphQuestion, len(drills))
	for i, d := range drills {
		finder := whole
		if !overKnowledge(i) {
			finder = grounding.NewFinder(concept.Merge(d.triples))
		}
		posed[i] = d.pose(finder, scenes[d.Image])
	}
	return posed
}
