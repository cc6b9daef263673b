package bundle

import (
	"errors"
	"fmt"
	"slices"
)

// KBCEN is what a model that reasons over a graph has beside its retriever and its linker.
type KBCEN struct {
	Detector Detector `json:"detector"`
	// Text is BERT. Embedding is the graph of its token table, and Encoder that of its layers.
	Text      Part   `json:"text"`
	Embedding string `json:"embedding"`
	Encoder   string `json:"encoder,omitempty"`
	// Reasoning is nil in the parts that training starts from, which cannot answer.
	Reasoning *Reasoning `json:"reasoning,omitempty"`
	Reasoner  Reasoner   `json:"reasoner,omitzero"`
}

// Detector finds a photo's objects. Its graph and its pixels are those of the manifest's Guesser.
type Detector struct {
	Checkpoint string `json:"checkpoint"`
	// Labels has an empty name for each class that is not in use.
	Labels []string `json:"labels"`
}

// Reasoner names what the trained weights became.
type Reasoner struct {
	// Fusion joins BERT's states and the regions, Nodes gives the RGCN its input,
	// and Heads scores the answers and the nodes. They are graphs.
	Fusion string `json:"fusion"`
	Nodes  string `json:"nodes"`
	Heads  string `json:"heads"`
	// RGCN is a file of little-endian float32: for each of RGCNLayers, the
	// matrices of each relation and direction, the root's matrix, and the bias.
	RGCN      string `json:"rgcn"`
	NodeWidth int    `json:"nodeWidth"`
	Lexicon   string `json:"lexicon"`
}

// RGCNLayers is the depth of the graph network.
const RGCNLayers = 2

// The ablations that change what a model is given. Others change only its weights.
const (
	WithoutCaption = "caption"
	WithoutGraph   = "graph"
)

// Reasoning is how the trainer used a kbcen model, and so how it must be used.
type Reasoning struct {
	// Without names the part that an ablation leaves out.
	Without string `json:"without,omitempty"`
	// Layers is the number of BERT's layers that run.
	Layers int `json:"layers"`
	// Heads is that of the attention that fuses text and regions.
	Heads int `json:"heads"`
	// Relations have weights of their own, and "" those of all others.
	Relations []string `json:"relations"`
	// Answers are what the implicit head chooses from.
	Answers []string `json:"answers"`
	Seed    int64    `json:"seed"`
}

// Check says what is wrong with the settings.
func (r *Reasoning) Check() error {
	switch {
	case !slices.Contains([]string{"", WithoutCaption, WithoutGraph, "bert", "correlation"}, r.Without):
		return fmt.Errorf("without is %q; use caption, graph, bert or correlation", r.Without)
	case r.Layers < 1 || r.Heads < 1:
		return errors.New("layers and heads must be 1 or more")
	case !slices.Contains(r.Relations, ""):
		return errors.New(`relations lacks "", which stands for those that are not listed`)
	case len(r.Answers) == 0:
		return errors.New("it lists no answers")
	}
	return nil
}
