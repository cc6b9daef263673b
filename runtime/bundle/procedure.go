package bundle

// Prompts are the texts that the parts of a model are given. Names in braces
// are replaced once, so braces in a user's text stay text.
type Prompts struct {
	// Subject asks the guesser what a photo shows.
	Subject string `json:"subject"`
	// Title presents {title} to the linker.
	Title string `json:"title"`
	// Query joins {question} and what the photo {shows} for the retriever.
	Query string `json:"query"`
	// Read gives the reader what the photo {shows}, a {passage} and the {question}.
	Read string `json:"read"`
}

// Calibration holds the constants of the answering procedure, which are fitted
// on training questions. Relevance is a passage's MaxSim for each query row.
type Calibration struct {
	// Threshold is the confidence at which a guess is kept without retrieving.
	Threshold float64 `json:"threshold"`
	// ClosedWeight discounts the confidence of a guess that is a number, yes or no.
	ClosedWeight float64 `json:"closedWeight"`
	// GuessWeight is what a guess's confidence counts for against the readings.
	GuessWeight float64 `json:"guessWeight"`
	// Sharpness scales relevance before the softmax over retrieved passages.
	Sharpness float64 `json:"sharpness"`
	// A reading is weighted by sigmoid(Slope * (relevance - Midpoint)).
	Slope    float64 `json:"slope"`
	Midpoint float64 `json:"midpoint"`
	// LinkedBonus is added to the relevance of a passage on the photo's subject.
	LinkedBonus float64 `json:"linkedBonus"`
	// ForeignPenalty is taken from the relevance of a passage on another subject.
	ForeignPenalty float64 `json:"foreignPenalty"`
	// A title is linked when its log-odds reach LinkFloor, and are within
	// LinkMargin of those of the guesser's own name for the photo.
	LinkFloor  float64 `json:"linkFloor"`
	LinkMargin float64 `json:"linkMargin"`
}
