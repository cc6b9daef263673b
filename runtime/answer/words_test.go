package answer

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSingularAndPluralHaveOneKey(t *testing.T) {
	for _, same := range [][2]string{{"The Zebras", "zebra"}, {"horses", "a horse"}, {"buses", "bus"}, {"puppies", "puppy"}, {"glasses", "glass"}, {"cat's", "cats"}, {"two", "2"}} {
		assert.Equal(t, key(same[0]), key(same[1]))
	}
	for _, apart := range [][2]string{{"1.5", "15"}, {"-5", "5"}, {"cat", "catfish"}, {"plan", "plane"}, {"car", "care"}, {"pin", "pines"}} {
		assert.NotEqual(t, key(apart[0]), key(apart[1]))
	}
}

func TestMentionsCountsWholeWords(t *testing.T) {
	assert.Equal(t, 2, mentions("Polar bears swim. The polar bear's fur is clear.", "Polar Bear"))
	assert.Zero(t, mentions("a catalogue", "cat"))
	assert.Zero(t, mentions("anything", ""))
}

func TestNaming(t *testing.T) {
	for question, want := range map[string]string{
		"What does this animal eat?":                     "What does the pig eat?",
		"What does the animal in this photo eat?":        "What does the animal eat?",
		"What is it called when this animal fights?":     "What is it called when the pig fights?",
		"Where does it sleep?":                           "Where does the pig sleep?",
		"How long is its tail?":                          "How long is the pig's tail?",
		"Who feeds this kind of animal shown here?":      "Who feeds the pig?",
		"What animal is this?":                           "What animal is this?",
		"Which object in the picture is used for bacon?": "Which object is used for bacon?",
	} {
		assert.Equal(t, want, naming(topic(question), "pig"))
	}
}

func TestPolar(t *testing.T) {
	for question, want := range map[string]bool{
		"Can it swim?": true, "isn't it big": true, "Is it a cat or a dog?": false, "Can you name it?": false, "Island name?": false,
	} {
		assert.Equal(t, want, polar(question), question)
	}
}

func TestCoveredCountsOnlyTellingWords(t *testing.T) {
	const text = "Coffee: our espresso is made from Brazilian beans."
	assert.Equal(t, 0.5, covered("Where does the bean of this coffee grow?", "Coffee", text))
	assert.Zero(t, covered("What is this made of?", "Coffee", "Coffee: what it is."))
	assert.Zero(t, covered("What is this?", "Coffee", text))
}

func TestAnAnswerIsWordedAsItsQuestionWants(t *testing.T) {
	assert.Equal(t, "10 kg", brief("How heavy is it?", "10 kg (22 lb)"))
	assert.Equal(t, "five", brief("How many fingers does it have?", "five fingers"))
	assert.Equal(t, "about 3 to 8", brief("How many does it lay?", "about 3 to 8 eggs each year"))
	assert.Equal(t, "three to eight", brief("How many eggs does it lay?", "three to eight"))
	assert.Equal(t, "16 to 18", brief("How many hours does it sleep?", "16 to 18 hours"))
	for reading, want := range map[string]string{
		"30 metres (98 ft) or less": "30 metres", "between 20 and 25 years in the wild": "between 20 and 25 years", "20 hours per day": "",
		"1 year and 6 months": "", "3 minutes 20 seconds": "", "4 m to 5 m": "", "-20 °C to +60 °C": "",
		"5 ft 7 in": "", "20 x 30 mm": "", "it is -6 °C at least": "-6 °C", "M8": "", "3 apples": "", "$1,200": "", "4.8-5.5 m": "", "2 million years ago": "",
	} {
		assert.Equal(t, cmp.Or(want, reading), brief("How much is it?", reading))
	}
	assert.Equal(t, "two million", brief("How many are there?", "two million"))
	assert.Equal(t, "35 days", brief("How long is it pregnant?", "Gestation is 35 days"))
	assert.True(t, besideThePoint("What is a baby of this animal called?", "Baby koalas", "Koala"))
	assert.True(t, besideThePoint("How long does it sleep?", "most of the day", ""))
	assert.False(t, besideThePoint("What animal is this?", "koala", "Koala"))
	assert.False(t, besideThePoint("Is it a koala or a bear?", "koala", "Koala"))
	assert.Equal(t, "four pairs", brief("How many arms does it have?", "four pairs"))
	assert.Equal(t, "hot dog", singular("Which food is sold here?", "hot dogs", "cat", "A dog barks."))
	assert.Equal(t, "scissors", singular("Which tool cuts?", "scissors", "Scissors cut."))
	assert.Equal(t, "apples", singular("What does it eat?", "apples", "apple"))
}

func TestKindsOfQuestion(t *testing.T) {
	for question, want := range map[string][2]bool{
		"What is this animal eating?": {true, false}, "What is it sitting on?": {true, false}, "What is behind it?": {true, false},
		"What does this animal eat?": {}, "What is the bearing made of?": {}, "What is the rating of it?": {}, "How do lions hunt?": {},
		"How do I replace it?": {false, true}, "Can you tell me about this?": {false, true}, "how to clean it": {false, true},
	} {
		assert.Equal(t, want, [2]bool{aboutTheScene(question), open(question)}, question)
	}
}
