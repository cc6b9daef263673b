package answer

// Result is an answer with its evidence.
type Result struct {
	Answer     string  `json:"answer"`
	Confidence float64 `json:"confidence"`
	// Retrieved says that the knowledge was searched.
	Retrieved bool `json:"retrieved"`
	// Grounded says that a passage gave the answer.
	Grounded bool  `json:"grounded"`
	Guess    Guess `json:"guess"`
	// Subject is the title in the knowledge that the photo was linked to.
	Subject  string    `json:"subject,omitempty"`
	Passages []Passage `json:"passages"`
	// Release names the model and knowledge that answered.
	Release string  `json:"release"`
	Timings Timings `json:"timings"`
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
