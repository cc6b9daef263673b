package answer

import (
	"context"
	"fmt"
	"math"
)

// reflect decides whether to retrieve, and says why in the result.
func (q *Inquiry) reflect(ctx context.Context, settings Settings, result *Result) (retrieve bool, err error) {
	r, guess := &result.Reflection, result.Guess
	r.Threshold = max(q.engine.Threshold(settings), settings.MinConfidence)
	because := func(retrieve bool, reason string, args ...any) (bool, error) {
		r.Reason = fmt.Sprintf(reason, args...)
		return retrieve, nil
	}
	switch {
	case len(q.engine.indexes) == 0:
		return because(false, "There is no knowledge to search.")
	case settings.Mode == Never:
		return because(false, "Retrieval is set to never.")
	}
	k, err := q.know(ctx)
	if err != nil {
		return false, err
	}
	result.Recognition = k.Recognition
	switch {
	case settings.Mode == Always:
		return because(true, "Retrieval is set to always.")
	case settings.GroundedOnly:
		return because(true, "Only an answer from the knowledge is allowed.")
	case q.form != Short:
		return because(true, "A few words from the photo alone would not answer this.")
	case k.subject().title != "": // however sure the model is, it cannot know a thing that only the knowledge has
		return because(true, "The subject is known to be %q.", k.subject().title)
	case guess.Confidence < r.Threshold:
		return because(true, "The guess's confidence, %.2f, is under %.2f.", guess.Confidence, r.Threshold)
	case r.Threshold > 0 && guessedFigure(q.question, guess.Answer):
		return because(true, "The guess is a number, which the knowledge may have.")
	}
	// What a team has written on the very thing is more likely to differ from the guess.
	if higher := math.Sqrt(r.Threshold); guess.Confidence < higher && pointsAtPhoto(q.question) && q.engine.titles.any() {
		s, err := q.identify(ctx)
		if err != nil {
			return false, err
		}
		if s.title != "" {
			r.Threshold = higher
			return because(true, "The knowledge has an entry on %q, and the guess's confidence, %.2f, is under %.2f.", s.title, guess.Confidence, higher)
		}
	}
	return because(false, "The guess's confidence, %.2f, reaches %.2f.", guess.Confidence, r.Threshold)
}

// decline withholds an answer that the settings do not allow.
func (s Settings) decline(r *Result) {
	switch {
	case s.GroundedOnly && !r.Grounded:
		r.Declined = "The knowledge has no answer to this, and guessing is not allowed."
	case r.Confidence < s.MinConfidence:
		r.Declined = fmt.Sprintf("The best answer's confidence, %.2f, is under the least that is allowed, %.2f.", math.Floor(100*r.Confidence)/100, s.MinConfidence)
	default:
		return
	}
	r.Answer, r.Grounded, r.Support = "", false, nil
}
