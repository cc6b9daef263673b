// Package bundle describes a model as it is served: a flat folder of ONNX
// graphs and tokenizers, and a manifest that says how to use them.
package bundle

import (
	"unirvqa.io/unirvqa/runtime/onnx/graph"

	"unirvqa.io/unirvqa/runtime/vector"
)

// FormatVersion is the newest layout of a bundle that this program reads.
const FormatVersion = 3

// The architectures.
const (
	Composed            = "composed" // separately trained public checkpoints
	UnifiedArchitecture = "unified"  // one model, trained to retrieve, answer and reflect
	KBCENArchitecture   = "kbcen"    // a classifier over regions, a caption, the question and a graph
)

// FormatOf is the format in which an architecture is written: the first that had
// it, so that programs of that time still read it. It is 0 for an unknown one.
func FormatOf(architecture string) int {
	return map[string]int{Composed: 1, UnifiedArchitecture: 2, KBCENArchitecture: 3}[architecture]
}

// The precisions of a bundle's weights.
const (
	Int8 = "int8"
	FP32 = "fp32"
)

// Manifest is the content of bundle.json. Every bundle has a retriever; one
// that only indexes and searches lacks the other parts.
type Manifest struct {
	FormatVersion int    `json:"formatVersion"`
	Architecture  string `json:"architecture"`
	Precision     string `json:"precision"`

	Retriever Retriever `json:"retriever"`
	Linker    Linker    `json:"linker,omitzero"`
	Guesser   Guesser   `json:"guesser,omitzero"`
	Reader    Generator `json:"reader,omitzero"`
	Unified   *Unified  `json:"unified,omitempty"`
	KBCEN     *KBCEN    `json:"kbcen,omitempty"`

	Prompts     Prompts     `json:"prompts"`
	Calibration Calibration `json:"calibration"`

	Graphs map[string]graph.Info `json:"graphs"`
	Files  []File                `json:"files"`
}

// File is one file of the bundle.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Part is what every part of a model has.
type Part struct {
	// Checkpoint says where the weights came from.
	Checkpoint string `json:"checkpoint"`
	Tokenizer  string `json:"tokenizer"`
	// MaxTokens bounds a text's tokens, markers included.
	MaxTokens int `json:"maxTokens"`
}

// Retriever is an encoder of token vectors.
type Retriever struct {
	Part
	// Digest covers the source weights, tokenizer and preprocessing, but not
	// graphs or precision: indexes with equal digests are interchangeable.
	Digest string `json:"digest"`
	Graph  string `json:"graph"`
	Width  int    `json:"width"`
	// QueryRows is the length to which mask tokens extend ColBERT's short queries.
	QueryRows     int    `json:"queryRows"`
	QueryMarker   string `json:"queryMarker"`
	PassageMarker string `json:"passageMarker"`
}

// Pixels says how a photo becomes an image encoder's input.
type Pixels struct {
	Size int        `json:"size"`
	Mean [3]float32 `json:"mean"`
	Std  [3]float32 `json:"std"`
}

// Linker puts photos and titles in one space.
type Linker struct {
	Part
	// Digest is to titles' vectors what the retriever's is to passages'.
	Digest string `json:"digest"`
	Vision string `json:"vision"`
	Text   string `json:"text"`
	Pixels Pixels `json:"pixels"`
	// Scale and Bias turn a cosine into the log-odds of a match.
	Scale float64 `json:"scale"`
	Bias  float64 `json:"bias"`
}

// LogOdds says how well a photo and a title match, from their unit vectors.
func (l *Linker) LogOdds(photo, title []float32) float64 {
	return l.Scale*float64(vector.Dot(photo, title)) + l.Bias
}

// Generator is an encoder and a decoder that write an answer token by token.
type Generator struct {
	Part
	// Encoder gives the keys and values that the decoder attends to.
	Encoder string `json:"encoder"`
	Decoder string `json:"decoder"`
	// Before and After are the tokens put around the encoder's text.
	Before []string `json:"before,omitempty"`
	After  []string `json:"after"`
	// Start and End are the ids that open and close the decoder's text.
	Start int32 `json:"start"`
	End   int32 `json:"end"`
	// Layers, Heads and HeadWidth shape the decoder's cache.
	Layers    int `json:"layers"`
	Heads     int `json:"heads"`
	HeadWidth int `json:"headWidth"`
}

// Guesser is a generator whose encoder also attends to a photo.
type Guesser struct {
	Generator
	Vision string `json:"vision"`
	Pixels Pixels `json:"pixels"`
}

// CanLink says whether the bundle embeds photos and titles.
func (m *Manifest) CanLink() bool { return m.Linker.Digest != "" }

// CanAnswer says whether the bundle has all the parts that an answer needs.
func (m *Manifest) CanAnswer() bool {
	if m.KBCEN != nil {
		return m.KBCEN.Reasoning != nil
	}
	return (m.CanLink() || m.Unified != nil) && m.Guesser.Vision != "" && m.Reader.Decoder != ""
}

// Size is the bytes of all files.
func (m *Manifest) Size() int64 {
	var size int64
	for _, f := range m.Files {
		size += f.Size
	}
	return size
}
