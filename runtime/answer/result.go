package answer

import "unirvqa.io/unirvqa/runtime/document"

// Result is an answer with its evidence.
type Result struct {
	// Answer is empty if it was declined.
	Answer string `json:"answer"`
	Form   Form   `json:"form" enum:"short,passage,record"`
	// Confidence is the chance that the answer is right, even if it was declined.
	Confidence float64 `json:"confidence"`
	// Declined says in a sentence why the settings allow no answer, if they do not.
	Declined string `json:"declined,omitempty"`
	// Retrieved says that the knowledge was searched.
	Retrieved  bool       `json:"retrieved"`
	Reflection Reflection `json:"reflection"`
	// Grounded says that a passage gave the answer, and Support then quotes it.
	Grounded bool     `json:"grounded"`
	Support  *Support `json:"support,omitempty"`
	Guess    Guess    `json:"guess"`
	// Graph is set by the architecture kbcen.
	Graph *GraphTrace `json:"graph,omitempty"`
	// Subject is what the photo was taken to show, by its name in the knowledge.
	Subject string `json:"subject,omitempty"`
	Recognition
	Passages []Passage `json:"passages"`
	// Release names the model and knowledge that answered.
	Release string  `json:"release"`
	Timings Timings `json:"timings"`
}

// Form says what an answer is.
type Form string

// The forms of an answer.
const (
	Short        Form = "short"   // a few words
	WholePassage Form = "passage" // the best passage, for an open question
	Record       Form = "record"  // what the knowledge has on the photo's subject, for no question
)

// Reflection says why the knowledge was searched, or was not.
type Reflection struct {
	// Threshold is the confidence at which Adaptive would keep the guess.
	Threshold float64 `json:"threshold"`
	// Reason is a sentence for people.
	Reason string `json:"reason"`
}

// Support is the sentence or table row that an answer came from.
type Support struct {
	// Passage is the id of one of the result's passages.
	Passage string `json:"passage"`
	Text    string `json:"text"`
	// Marks are the words of Text that gave the answer.
	Marks []Span `json:"marks"`
}

// Span is a part of a text, in Unicode code points from 0. End is past its last.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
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
	Triple   *document.Triple  `json:"triple,omitempty"`
	// Matched are the words of Text that the question or the photo's subject has too.
	Matched []Span `json:"matched,omitempty"`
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
	Graph  float64 `json:"graph,omitempty"` // cutting the graph, and reasoning over it
	Total  float64 `json:"total"`
}
