package bundle

// Prompts are the texts that the parts of a model are given. Names in braces
// are replaced once, so braces in a user's text stay text.
type Prompts struct {
	// Subject asks the guesser what a photo shows.
	Subject string `json:"subject"`
	// Title presents {title} to the linker.
	Title string `json:"title"`
	// Query is the retriever's. It may use the {question}, its {topic} (the
	// question without "in this picture") and what the photo {shows}.
	Query string `json:"query"`
	// Plain, if set, is a second query that is searched with the first, so that the words
	// for the photo do not drown a question such as "which object can fly?".
	Plain string `json:"plain,omitzero"`
	// Read is the reader's, and may use those and the {passage}. Decide takes its
	// place for a question that wants yes or no.
	Read   string `json:"read"`
	Decide string `json:"decide"`
	// Strict, if set, takes the place of Read where relevance cannot show that a passage
	// lacks the answer, or where guessing is not allowed. It lets the reader say so.
	Strict string `json:"strict,omitzero"`
}

// Calibration holds the constants of the answering procedure, which are fitted
// on training questions. Relevance is a passage's MaxSim for each query row.
type Calibration struct {
	// Threshold is the confidence at which a guess is kept without retrieving.
	Threshold float64 `json:"threshold"`
	// ClosedWeight discounts the confidence of a guess that is a number, yes or
	// no, or a part of the question.
	ClosedWeight float64 `json:"closedWeight"`
	// GuessOdds, if set, multiplies the odds of a guess to give those of its being right. A
	// guesser shares its probability among wordings, of which several may be right.
	GuessOdds float64 `json:"guessOdds,omitzero"`
	// Sharpness scales relevance before the softmax over retrieved passages.
	Sharpness float64 `json:"sharpness"`
	// Linked applies where the photo is linked to a title. The query then has that
	// title, so all passages under it seem relevant, whatever is asked.
	Linked   Gate `json:"linked"`
	Unlinked Gate `json:"unlinked"`
	// WordBonus is added to the relevance of a passage on a subject that is certain, times
	// the share of the question's own words that it has.
	WordBonus float64 `json:"wordBonus"`
	// UnquotedWeight discounts a reading whose words are not in its passage.
	UnquotedWeight float64 `json:"unquotedWeight"`
	// ForeignPenalty is taken from the relevance of a passage under another title that
	// mentions neither its title nor what the photo shows. With n titles, it is
	// multiplied by ln(1+n)/2.
	ForeignPenalty float64 `json:"foreignPenalty"`
	// A title is linked when its log-odds, less half the mean of the runners-up's,
	// reach LinkFloor. If the guesser calls the photo by that title too, they need
	// only reach NamedLinkFloor by themselves.
	LinkFloor      float64 `json:"linkFloor"`
	NamedLinkFloor float64 `json:"namedLinkFloor"`
	// QuestionBonus is added to the log-odds of the one title whose passages fit the question best.
	QuestionBonus float64 `json:"questionBonus,omitzero"`
	// SceneWeight, if set, discounts readings for a question about what is going on in the photo.
	SceneWeight float64 `json:"sceneWeight,omitzero"`
}

// Gate weighs readings against the guess. A reading is weighted by
// sigmoid(Slope * (relevance - Midpoint)), and the guess by GuessWeight.
type Gate struct {
	Slope       float64 `json:"slope"`
	Midpoint    float64 `json:"midpoint"`
	GuessWeight float64 `json:"guessWeight"`
}
