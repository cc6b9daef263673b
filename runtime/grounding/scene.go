// Package grounding prepares what a kbcen model is given for one question: the cues
// of the photo, and the part of the graph that they and the question point at.
//
// Training and serving both use it. Its constants and the meaning of a node's
// cues are therefore part of a bundle's format.
package grounding

import (
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/lexicon"
)

const (
	// Regions is the number of a detector's surest boxes that a model sees.
	Regions = 12
	// CaptionWords is the length of a generated caption.
	CaptionWords = 8
	// tagFloor is the score from which a region's label is a tag.
	tagFloor = 0.3
)

// Region is an object that a detector found.
type Region struct {
	Label string  `json:"label"`
	Score float32 `json:"score"`
	// Values are its features, its box and its score.
	Values []float32 `json:"values"`
}

// Observation is what the frozen parts see in a photo.
type Observation struct {
	Regions []Region `json:"regions"`
	// Vector is the photo's unit vector in the linker's space.
	Vector []float32 `json:"vector"`
}

// Scene captions the photo with the words that fit it best.
func (o Observation) Scene(words lexicon.Lexicon) (Scene, error) {
	nearest, err := words.Nearest(o.Vector, CaptionWords)
	return Scene{o.Regions, nearest}, err
}

// Scene is what a model makes of a photo. Both lists are best first.
type Scene struct {
	Regions []Region
	Words   []string
}

// Cue is a text about a photo, and how far to trust it, from 0 to 1.
type Cue struct {
	Text   string
	Weight float32
}

// Phrases are the cues of one kind.
type Phrases []Cue

func (p Phrases) String() string {
	texts := make([]string, len(p))
	for i, cue := range p {
		texts[i] = cue.Text
	}
	return strings.Join(texts, ", ")
}

// Cues are the texts that activate nodes.
type Cues struct {
	Question      string
	Caption, Tags Phrases
}

// Cues gives those of a question. A caption takes the place of the scene's words,
// and a subject that of its words and its tags. Either may be empty.
func (s Scene) Cues(question, caption, subject string) Cues {
	c := Cues{Question: strings.Join(strings.Fields(question), " ")}
	for i, word := range s.Words {
		c.Caption = append(c.Caption, Cue{word, 1 - float32(i)/(2*CaptionWords)})
	}
	for _, r := range s.Regions {
		if r.Score >= tagFloor && !slices.ContainsFunc(c.Tags, func(tag Cue) bool { return tag.Text == r.Label }) {
			c.Tags = append(c.Tags, Cue{r.Label, r.Score})
		}
	}
	if subject != "" {
		c.Tags, c.Caption = Phrases{{subject, 1}}, Phrases{{subject, 1}}
	}
	if caption = strings.Join(strings.Fields(caption), " "); caption != "" {
		c.Caption = Phrases{{caption, 1}}
	}
	return c
}
