package answer

import "unirvqa.io/unirvqa/runtime/document"

// Result is an answer with its evidence.
type Result struct {
	Answer     string  `json:"answer"`
	Confidence float64 `json:"confidence"`
	// Retrieved says that the knowledge was searched.
	Retrieved bool `json:"retrieved"`
	// Grounded says that a passage gave the answer.
	Grounded bool  `json:"grounded"`
	Guess    Guess `json:"guess"`
	// Subject is what the photo was taken to show, by its name in the knowledge.
	Subject string `json:"subject,omitempty"`
	Recognition
	Passages []Passage `json:"passages"`
	// Release names the model and knowledge that answered.
	Release string  `json:"release"`
	Timings Timings `json:"timings"`
}

// SearchResult is the outcome of a search.
type SearchResult struct {
	Passages []Passage `json:"passages"`
	Recognition
	Release string `json:"release"`
}

// Recognition says which things of the knowledge the photo shows.
type Recognition struct {
	// Matched is nil if no subject was named and no picture was compared.
	Matched *bool   `json:"matched,omitempty"`
	Matches []Match `json:"matches"`
}

// Match is a document, or a section of one, whose picture is like the photo, or
// which has the name that the request gave.
type Match struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Score is 1 at most, and 1 for a name.
	Score   float64 `json:"score"`
	Source  string  `json:"source"`
	Heading string  `json:"heading,omitempty"`
	Page    int     `json:"page,omitempty"`
	Caption string  `json:"caption,omitempty"`
	Link    string  `json:"link,omitempty"`
	// Thumbnail is a data URL, so that whoever may have the reply may see it, and nobody else.
	Thumbnail string `json:"thumbnail,omitempty"`
}

// Guess is the model's answer before it has read anything.
type Guess struct {
	Answer     string  `json:"answer"`
	Confidence float64 `json:"confidence"`
}

// Passage is a retrieved piece of knowledge, best first in any list.
type Passage struct {
	ID      string  `json:"id"`
	Source  string  `json:"source"`
	Title   string  `json:"title,omitempty"`
	Heading string  `json:"heading,omitempty"`
	Text    string  `json:"text"`
	Score   float64 `json:"score"`
	Sheet   string  `json:"sheet,omitempty"`
	document.Place
	Link     string            `json:"link,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	// Answer is what the reader made of the passage, if it was read.
	Answer string `json:"answer,omitempty"`
}

// Timings gives each stage's milliseconds. A stage that did not run is zero.
type Timings struct {
	Photo  float64 `json:"photo"`  // decoding and resizing
	Vision float64 `json:"vision"` // the guesser's image encoder
	Guess  float64 `json:"guess"`
	Link   float64 `json:"link"`  // finding what the photo shows
	Query  float64 `json:"query"` // encoding the query
	Search float64 `json:"search"`
	Read   float64 `json:"read"`
	Total  float64 `json:"total"`
}
