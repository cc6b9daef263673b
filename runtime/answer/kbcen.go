package answer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/eval/score"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/lexicon"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// GraphModel is a Model of the architecture kbcen. These take the place of its Read, and of its sights' Ask and Name.
type GraphModel interface {
	// Learn embeds those names that the model's own words lack.
	Learn(ctx context.Context, names []string) (lexicon.Lexicon, error)
	// Describe finds a photo's regions, and the words of its caption among the model's own and more.
	Describe(ctx context.Context, sight Sight, more lexicon.Lexicon) (grounding.Scene, error)
	// Consider does the implicit reasoning.
	Consider(ctx context.Context, regions []grounding.Region, cues grounding.Cues) (Considered, error)
}

// Considered is a question that a GraphModel has read.
type Considered interface {
	// Score reasons over a cut, which may be empty. It gives the implicit head's
	// chance for each of the manifest's answers, and the explicit head's for each node.
	Score(ctx context.Context, cut *grounding.Cut) (answers, nodes []float64, err error)
}

// topChoices is the number of answers in a GraphTrace.
const topChoices = 3

// kbcen is the method of the KBCEN paper. It reads no passages: a cut of the graph takes their place.
type kbcen struct {
	*Engine
	reasoner          GraphModel
	sight             Sight
	question, caption string

	scene *grounding.Scene
	// considered has the question by the subject that went with it, if any.
	considered map[string]Considered
	// unaided is the trace of the guess.
	unaided GraphTrace
}

func (k *kbcen) cues(ctx context.Context, subject string) (grounding.Cues, error) {
	scene, err := once(&k.scene, func() (grounding.Scene, error) { return k.reasoner.Describe(ctx, k.sight, k.graph.words) })
	cues := scene.Cues(k.question, k.caption, subject)
	if k.manifest.KBCEN.Reasoning.Without == bundle.WithoutCaption {
		cues.Caption = nil
	}
	return cues, err
}

// ranking has the best answers of each head, best first.
type ranking struct {
	implicit, explicit []Choice
	// none is the explicit head's chance that no node is the answer.
	none float64
}

func (k *kbcen) rank(ctx context.Context, subject string, cues grounding.Cues, cut *grounding.Cut) (r ranking, err error) {
	if k.considered[subject] == nil {
		if k.considered[subject], err = k.reasoner.Consider(ctx, k.scene.Regions, cues); err != nil {
			return r, err
		}
	}
	answers, nodes, err := k.considered[subject].Score(ctx, cut)
	choices := func(head string, names []string, chances []float64) (all []Choice) {
		for i, chance := range chances {
			all = append(all, Choice{names[i], chance, head})
		}
		return leading(all)
	}
	r = ranking{choices(ImplicitHead, k.manifest.KBCEN.Reasoning.Answers, answers), choices(ExplicitHead, cut.Names, nodes), 1}
	for _, chance := range nodes {
		r.none -= chance
	}
	return r, err
}

// leading gives the best few choices. Of those that name one concept, the one with the larger score stands.
func leading(choices []Choice) (top []Choice) {
	slices.SortStableFunc(choices, func(a, b Choice) int { return cmp.Compare(b.Score, a.Score) })
	for _, c := range choices {
		if len(top) == topChoices {
			break
		}
		if !slices.ContainsFunc(top, func(better Choice) bool { return sameConcept(better.Answer, c.Answer) }) {
			top = append(top, c)
		}
	}
	return top
}

func sameConcept(a, b string) bool {
	return cmp.Or(concept.Key(a), score.Normalize(a)) == cmp.Or(concept.Key(b), score.Normalize(b))
}

func traceOf(top []Choice, cues grounding.Cues) GraphTrace {
	return GraphTrace{Top: top, Head: top[0].Head, Caption: cues.Caption.String(), Concepts: []Concept{}, Triples: []CitedTriple{}}
}

// guess is the implicit head's answer, with no graph.
func (k *kbcen) guess(ctx context.Context) (Guess, error) {
	cues, err := k.cues(ctx, "")
	if err != nil {
		return Guess{}, err
	}
	r, err := k.rank(ctx, "", cues, &grounding.Cut{})
	if err != nil {
		return Guess{}, err
	}
	k.unaided = traceOf(r.implicit, cues)
	return Guess{r.implicit[0].Answer, r.implicit[0].Score}, nil
}

func (k *kbcen) identify(ctx context.Context, _ knowledge.Filter) (s subject, err error) {
	cues, err := k.cues(ctx, "")
	for _, cue := range slices.Concat(cues.Tags, cues.Caption[:min(len(cues.Caption), 2)]) {
		if !slices.Contains(s.words, cue.Text) {
			s.words = append(s.words, cue.Text)
		}
	}
	return s, err
}

func (k *kbcen) query(ctx context.Context, s subject) (plaid.Matrix, error) {
	return k.model.EncodeQuery(ctx, strings.TrimSpace(topic(k.question)+" "+s.shows()))
}

// answer puts in result what the graph leads to, and the trace.
func (k *kbcen) answer(ctx context.Context, q *Inquiry, settings Settings, clock *stopwatch, result *Result) error {
	if q.form == Record {
		return k.record(ctx, q, settings.TopK, clock, result)
	}
	if result.Graph = new(k.unaided); !result.Retrieved {
		return nil
	}
	if len(k.graph.Edges) == 0 {
		result.Retrieved, result.Reflection.Reason = false, "The knowledge has no triples, and this model reads nothing else."
		return nil
	}
	clock.lap(&result.Timings.Link)
	defer clock.lap(&result.Timings.Graph)
	result.Subject = q.known.subject().title
	cues, err := k.cues(ctx, result.Subject)
	if err != nil {
		return err
	}
	cut, keep := &grounding.Cut{}, q.req.Filter.Passes()
	if k.manifest.KBCEN.Reasoning.Without != bundle.WithoutGraph {
		cut = k.graph.Cut(cues, keep)
	}
	r, err := k.rank(ctx, result.Subject, cues, cut)
	if err != nil {
		return err
	}
	// Some node is always the best, even in a cut that has nothing on the question.
	backed := len(r.explicit) > 0 && (!settings.GroundedOnly || r.explicit[0].Score > r.none)
	if backed && settings.GroundedOnly {
		r.implicit = nil
	}
	*result.Graph = traceOf(leading(slices.Concat(r.explicit, r.implicit)), cues)
	result.Graph.Concepts = k.graph.concepts(cues, keep)
	result.Answer, result.Confidence = result.Graph.Top[0].Answer, result.Graph.Top[0].Score
	// The graph also backs the implicit head's answer where it would have given the same.
	place := -1
	if backed && sameConcept(r.explicit[0].Answer, result.Answer) {
		place = cut.Place(r.explicit[0].Answer)
	}
	k.graph.cite(cut, place, settings.TopK, cues, result)
	return nil
}

// record names the photo's subject, and gives its document or else its triples.
func (k *kbcen) record(ctx context.Context, q *Inquiry, count int, clock *stopwatch, result *Result) error {
	cues, err := k.cues(ctx, q.req.Subject)
	if err != nil {
		return err
	}
	// Only a tag's weight is a chance.
	if names := slices.Concat(cues.Tags, cues.Caption); len(names) > 0 {
		result.Guess = Guess{Answer: names[0].Text}
		if len(cues.Tags) > 0 {
			result.Guess.Confidence = float64(names[0].Weight)
		}
	}
	if result.Answer, result.Confidence = result.Guess.Answer, result.Guess.Confidence; !result.Retrieved {
		return nil
	}
	if len(q.known.items) > 0 {
		return q.giveRecord(ctx, count, clock, result)
	}
	defer clock.lap(&result.Timings.Graph)
	// The detector knows few kinds, so the graph may have only the caption's word for the subject.
	for _, tag := range cues.Tags {
		if k.graph.giveRecord(tag.Text, float64(tag.Weight), count, q.req.Filter.Passes(), result) {
			return nil
		}
	}
	if len(cues.Caption) > 0 {
		k.graph.giveRecord(cues.Caption[0].Text, 0, count, q.req.Filter.Passes(), result)
	}
	return nil
}
