package answer

import "unirvqa.io/unirvqa/runtime/document"

// The heads of a kbcen model.
const (
	ImplicitHead = "implicit" // chooses among the answers of training
	ExplicitHead = "explicit" // chooses among the graph's nodes
)

// GraphTrace is how a kbcen model came to its answer.
type GraphTrace struct {
	// Top has the three best answers, best first.
	Top []Choice `json:"top"`
	// Head is the one that won.
	Head    string `json:"head" enum:"implicit,explicit"`
	Caption string `json:"caption"`
	// Concepts are the nodes that the photo, the caption and the question activated.
	Concepts []Concept `json:"concepts"`
	// Triples support the answer, best first.
	Triples []CitedTriple `json:"triples"`
}

// Choice is an answer, with its score from the head that rates it higher.
type Choice struct {
	Answer string  `json:"answer"`
	Score  float64 `json:"score"`
	Head   string  `json:"head" enum:"implicit,explicit"`
}

// Concept is an activated node.
type Concept struct {
	Name string `json:"name"`
	// From lists what activated it: "tag", "caption" or "question".
	From []string `json:"from"`
}

// CitedTriple is an edge, and where it was stated.
type CitedTriple struct {
	document.Triple
	// Passage is the id of one of the result's passages.
	Passage string `json:"passage"`
	Source  string `json:"source"`
	document.Place
}
