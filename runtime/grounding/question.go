package grounding

import (
	"regexp"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/eval/score"
)

// framingTerms are in a question because it is about a photo or a relation, and point at no node.
var framingTerms = textTerms(`object image picture photo thing stuff item shown can kind type often usually one
	use find found capable belong category related part property left right middle`)

// pointedAt finds the word for a thing in the photo: "this animal", "the place in this image".
var pointedAt = regexp.MustCompile(`\b(?:this|these) (\w+)|\b(?:the|which|what) (\w+)(?: shown)? in (?:this|the) (?:image|picture|photo)`)

// askedBy has the words that ask for one of ConceptNet's relations, beside those of its name.
var askedBy = map[string]string{
	"AtLocation": "where find found live",
	"LocationOf": "where find found",
	"HasA":       "has have part contain",
	"PartOf":     "has have",
	"IsA":        "kind type",
	"CapableOf":  "can able",
	"UsedFor":    "for purpose why",
	"Desires":    "want wants like likes",
}

// question is the terms of a question.
type question struct {
	words, terms []string
	// asked are those that describe the answer, and shown those that name something in the photo.
	asked, shown []string
}

func parse(text string) (q question) {
	q.words = strings.Fields(score.Normalize(text))
	q.terms = textTerms(text)
	for _, m := range pointedAt.FindAllStringSubmatch(strings.ToLower(text), -1) {
		q.shown = append(q.shown, textTerms(m[1]+m[2])...)
	}
	q.shown = slices.DeleteFunc(q.shown, func(t string) bool { return slices.Contains(framingTerms, t) })
	q.asked = slices.DeleteFunc(slices.Clone(q.terms), func(t string) bool { return slices.Contains(framingTerms, t) || slices.Contains(q.shown, t) })
	return q
}

// names gives the share of a relation's terms that the question has.
func (q question) names(relation string, terms []string) (share float32) {
	for word := range strings.FieldsSeq(askedBy[relation]) {
		if slices.Contains(q.words, word) {
			return 1
		}
	}
	for _, t := range terms {
		if slices.Contains(q.terms, t) {
			share += 1 / float32(len(terms))
		}
	}
	return share
}
