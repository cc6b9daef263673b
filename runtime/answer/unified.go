package answer

import (
	"cmp"
	"context"

	"unirvqa.io/unirvqa/runtime/eval/score"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// unified is the method of the UniRVQA paper, for a model that was trained for
// each step. None needs a fitted constant.
type unified struct {
	model    UnifiedModel
	sight    Sight
	question string
	caption  string
	// posed has the question by the subject that went with it, if any.
	posed map[string]Posed
}

func (u *unified) pose(ctx context.Context, subject string) (posed Posed, err error) {
	if posed = u.posed[subject]; posed == nil {
		if posed, err = u.model.Pose(ctx, u.sight, u.question, cmp.Or(subject, u.caption)); err == nil {
			u.posed[subject] = posed
		}
	}
	return posed, err
}

func (u *unified) guess(ctx context.Context) (Guess, error) {
	posed, err := u.pose(ctx, "")
	if err != nil {
		return Guess{}, err
	}
	guess, err := posed.Guess(ctx)
	if err != nil {
		return Guess{}, err
	}
	confidence, err := posed.Reflect(ctx, guess.Text)
	return Guess{guess.Text, confidence}, err
}

// identify has nothing to add: the photo itself is in the query.
func (u *unified) identify(context.Context, knowledge.Filter) (subject, error) { return subject{}, nil }

func (u *unified) query(ctx context.Context, s subject) (plaid.Matrix, error) {
	posed, err := u.pose(ctx, s.title)
	if err != nil {
		return plaid.Matrix{}, err
	}
	return posed.Query(), nil
}

// rescore encodes the hits again. At width 32, the index's rounding reorders
// close passages, and that changes about one answer in thirty.
func (u *unified) rescore(ctx context.Context, s subject, hits []hit) error {
	posed, texts := u.posed[s.title], make([]string, len(hits))
	for i, h := range hits {
		texts[i] = h.Content()
	}
	scores, err := posed.Score(ctx, texts)
	for i, exact := range scores {
		h, relevance := &hits[i], float64(exact)/float64(posed.Query().Rows)
		h.Score, h.relevance, h.rank = exact, relevance, h.rank-h.relevance+relevance
	}
	return err
}

// poll weighs readings by the softmax of MaxSim that retrieval was trained on.
// The guess has no vote, since the model that made it also reads.
func (u *unified) poll(s subject, hits []hit, guess Guess) (*ballot, []float64) {
	scores := make([]float64, len(hits))
	for i, h := range hits {
		scores[i] = h.rank
	}
	votes := newBallot(guess, 0, score.Normalize)
	// It answers from its own knowledge as readily as from a passage.
	votes.backs = func(h hit, text string) bool { return mentions(h.Content(), text) > 0 }
	return votes, softmax(scores, float64(u.posed[s.title].Query().Rows))
}

func (u *unified) read(ctx context.Context, s subject, h hit, _ bool) (Generation, error) {
	return u.posed[s.title].Read(ctx, h.content())
}
