package answer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// composed is the method for parts that were trained apart. Rules and fitted
// constants stand in for what they never learned.
type composed struct {
	*Engine
	sight    Sight
	question string
	caption  string
	guessed  Generation
	queries  map[string]plaid.Matrix
}

func (c *composed) guess(ctx context.Context) (_ Guess, err error) {
	c.guessed, err = c.sight.Ask(ctx, c.question)
	text := singular(c.question, c.guessed.Text, c.guessed.likelyWords()...)
	p, odds := c.sureness(c.question, c.guessed), cmp.Or(c.manifest.Calibration.GuessOdds, 1)
	return Guess{text, odds * p / (1 + (odds-1)*p)}, err
}

// encode encodes no text twice.
func (c *composed) encode(ctx context.Context, text string) (query plaid.Matrix, err error) {
	query, ok := c.queries[text]
	if !ok {
		if query, err = c.model.EncodeQuery(ctx, text); err == nil {
			c.queries[text] = query
		}
	}
	return query, err
}

func (c *composed) query(ctx context.Context, s subject) (plaid.Matrix, error) {
	asked, prompts := topic(c.question), c.manifest.Prompts
	switch named := naming(asked, s.title); {
	case !s.seen():
		return c.encode(ctx, c.question)
	case s.title != "" && named != asked:
		return c.encode(ctx, named)
	}
	query, err := c.encode(ctx, fill(prompts.Query, c.question, s.shows(), ""))
	if err != nil || s.title != "" || prompts.Plain == "" || pointsAtPhoto(asked) {
		return query, err
	}
	plain, err := c.encode(ctx, fill(prompts.Plain, c.question, s.shows(), ""))
	return plaid.Matrix{Rows: query.Rows + plain.Rows, Width: query.Width, Data: slices.Concat(query.Data, plain.Data)}, err
}

// sureness gives a guess's probability, discounted where
// a wrong one is probable too: there are few answers to choose from, or it only
// echoes the question.
func (e *Engine) sureness(question string, guess Generation) float64 {
	if closed(guess.Text) || mentions(question, guess.Text) > 0 && !auxiliaryFirst.MatchString(question) {
		return guess.Probability * e.manifest.Calibration.ClosedWeight
	}
	return guess.Probability
}

func (e *Engine) gate(s subject) bundle.Gate {
	if s.title != "" {
		return e.manifest.Calibration.Linked
	}
	return e.manifest.Calibration.Unlinked
}

// weights gives the most that each passage's reading can count for: its
// retrieval probability among the hits, times a gate on its absolute
// relevance. Without the gate, the best of five useless passages would count
// for as much as a good one.
func (e *Engine) weights(question string, s subject, hits []hit) (weights, gates []float64) {
	gate := e.gate(s)
	relevance, gates := make([]float64, len(hits)), make([]float64, len(hits))
	for i, h := range hits {
		if relevance[i] = h.relevance + e.bearing(question, s, h); h.asked {
			relevance[i] += askedBonus
		}
	}
	weights = softmax(relevance, e.manifest.Calibration.Sharpness)
	for i, r := range relevance {
		if weights[i] > 0 {
			gates[i] = sigmoid(gate.Slope * (r - gate.Midpoint))
			weights[i] *= gates[i]
		}
	}
	return weights, gates
}

// prompt names the photo's subject in the question, if the passage has it. The
// reader would take any other word that it is given for the answer.
func (e *Engine) prompt(question string, s subject, h hit, groundedOnly bool) string {
	p, content := e.manifest.Prompts, h.content()
	prompt := p.Read
	if polar(question) {
		prompt = p.Decide
	} else if groundedOnly || s.certain() || len(rowsOf(h)) > 0 {
		prompt = cmp.Or(p.Strict, p.Read)
	}
	for _, name := range s.names(true) {
		if mentions(content, name) > 0 && mentions(question, name) == 0 {
			question = naming(topic(question), name)
			break
		}
	}
	return fill(prompt, question, s.shows(), content)
}

// idleWeight discounts a guess or a reading that is beside the point.
const idleWeight = 0.2

func (c *composed) poll(s subject, hits []hit, guess Guess) (*ballot, []float64) {
	weight := c.gate(s).GuessWeight
	if s.title != "" && besideThePoint(c.question, guess.Answer, s.title) {
		weight *= idleWeight
	}
	weights, gates := c.weights(c.question, s, hits)
	for i, h := range hits {
		if gates[i] >= 0.5 && guessedFigure(c.question, guess.Answer) && hasNumber(h.focused()) {
			weight = 0
		}
		if aboutTheScene(c.question) && covered(topic(c.question), h.Title, h.Content()) < 1 {
			weights[i] *= cmp.Or(c.manifest.Calibration.SceneWeight, 1)
		}
	}
	return newBallot(guess, weight*c.sureness(c.question, c.guessed), key), weights
}

func (c *composed) read(ctx context.Context, s subject, h hit, groundedOnly bool) (Generation, error) {
	reading, err := c.model.Read(ctx, c.prompt(c.question, s, h, groundedOnly))
	if !yesOrNo(reading.Text) && mentions(h.Content(), reading.Text) == 0 {
		reading.Probability *= c.manifest.Calibration.UnquotedWeight
	}
	if besideThePoint(c.question, reading.Text, s.title) {
		reading.Probability *= idleWeight
	}
	reading.Text = singular(c.question, brief(c.question, reading.Text), append(c.guessed.likelyWords(), h.Content())...)
	return reading, err
}

// fill completes a prompt in one pass, so that braces in a user's text stay text.
func fill(prompt, question, shows, passage string) string {
	return strings.NewReplacer("{question}", question, "{topic}", topic(question), "{shows}", shows, "{passage}", passage).Replace(prompt)
}
