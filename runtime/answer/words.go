package answer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"unirvqa.io/unirvqa/runtime/eval/score"
)

// The rules in this file are for English, as the models are.

var minusSign = regexp.MustCompile(`(^|\s)[-−–]\s?(\d)`)

// mentions counts the places where text has the words of phrase.
func mentions(text, phrase string) (count int) {
	words, wanted := score.Stems(text), score.Stems(phrase)
	for i := 0; len(wanted) > 0 && i+len(wanted) <= len(words); i++ {
		if slices.Equal(words[i:i+len(wanted)], wanted) {
			count++
		}
	}
	return count
}

var vagueStems = score.Stems(`animal bird fish insect bug mammal plant flower tree fruit food instrument tool machine building
	object thing person people man woman baby small large big old black white and of in on with`)

// vague says that a word fits too many things to pick out a subject.
func vague(word string) bool { return closed(word) || slices.Contains(vagueStems, key(word)) }

var commonStems = score.Stems(`what which who whom whose when where why how is are was were be been do does did can could has have had will
	would should may must to for from at by as about or not there i we you this these that those it its they their them he his she her
	kind type much many`)

// telling gives the stems of a question that set it apart. The title's do not.
func telling(question, title string) []string {
	ignored := slices.Concat(commonStems, vagueStems, score.Stems(title))
	return slices.DeleteFunc(score.Stems(question), func(w string) bool { return slices.Contains(ignored, w) })
}

// covered is the share of a question's telling words that a text has.
func covered(question, title, text string) float64 {
	wanted, words := telling(question, title), score.Stems(text)
	count := len(wanted)
	missing := slices.DeleteFunc(wanted, func(w string) bool { return slices.Contains(words, w) })
	return float64(count-len(missing)) / float64(max(count, 1))
}

// key is the same for texts that differ only in spelling, or as singular and plural.
func key(text string) string {
	return strings.Join(score.Stems(minusSign.ReplaceAllString(text, " minus $2")), " ")
}

func yesOrNo(answer string) bool {
	answer = score.Normalize(answer)
	return answer == "yes" || answer == "no"
}

func numeric(answer string) bool {
	return strings.IndexFunc(score.Normalize(answer), unicode.IsDigit) == 0
}

// hasNumber counts "two" too.
func hasNumber(text string) bool { return hasDigit(score.Normalize(text)) }

// closed says whether an answer is yes, no or starts with a number.
func closed(answer string) bool { return yesOrNo(answer) || numeric(answer) }

// guessedFigure says that a guess is a number which the photo does not show.
func guessedFigure(question, guess string) bool {
	return numeric(guess) && !countInScene.MatchString(question)
}

var (
	aboutThePicture = regexp.MustCompile(`(?i)( (shown|pictured|depicted|seen))?( (in|of|on|from) (this|the) (image|picture|photo|photograph)| here)\b`)
	pointing        = regexp.MustCompile(`(?i)\b(this|these|that|those|it|its|they|their|them|he|his|she|her|here|shown|pictured|image|picture|photo)\b`)
	kindOfThing     = regexp.MustCompile(`(?i)\b(this|these)( (kind|type|species) of)?( musical)? (animal|creature|mammal|reptile|bird|fish|insect|species|plant|fruit|food|instrument|tool|machine|device|vehicle|building|object|thing|item|part|product)s?\b`)
	pronoun         = regexp.MustCompile(`(?i)\b((this|these)( (kind|type|species) of)?|it|they|them|its|their)\b`)
	auxiliaryFirst  = regexp.MustCompile(`(?i)^(is|are|was|were|do|does|did|can|could|has|have|had|will|would|should|may|must)(n't)? `)
	countInScene    = regexp.MustCompile(`(?i)^how many .*\b((in|on) (this|the) (image|picture|photo|photograph|scene)|(you|we|i) see|visible|shown|pictured)\b`)
	sceneWords      = regexp.MustCompile(`(?i)\b(is|are) ((this|these|that|those|the) (\w+ )?\w+|it|they|he|she) (\w+ing|next to|behind|near|on)\b( \w+)?\W*$|\b(background|foreground|weather|time of day|(next to|behind|beside|in front of) (this|these|it|them|him|her))\b`)
	wantsPassage    = regexp.MustCompile(`(?i)^(please |(can|could) you )?(how (to|(do|can|could|should|would|must) (i|we|you|one))|what (do|should|must|can) (i|we|you|one) (do|know)|what (are the (steps|instructions)|is the procedure)|tell (me|us) (more )?(about|how)|describe|explain)\b`)
	notPolar        = regexp.MustCompile(`(?i)\bor\b|^\w+ you\b`)
)

// topic is a question without "in this picture" and the like, which no passage says.
func topic(question string) string { return aboutThePicture.ReplaceAllString(question, "") }

// naming turns "what does this animal eat?" into "what does the pig eat?". A
// question that ends by pointing, as "what is this?" does, asks for the name.
func naming(question, name string) string {
	at := kindOfThing.FindStringIndex(question)
	if at == nil {
		at = pronoun.FindStringIndex(question)
	}
	if at == nil {
		return question
	}
	before, pointer, after := question[:at[0]], strings.ToLower(question[at[0]:at[1]]), question[at[1]:]
	if strings.Trim(after, "?. ") == "" && (strings.HasSuffix(before, " is ") || strings.HasSuffix(before, " are ")) {
		return question
	}
	if pointer == "its" || pointer == "their" {
		name += "'s"
	}
	return before + "the " + name + after
}

// pointsAtPhoto tells "what does it eat?" from "when does the zoo close?".
func pointsAtPhoto(question string) bool { return pointing.MatchString(question) }

// open says that a question wants more than a few words, as "how do I replace it?" does.
func open(question string) bool { return wantsPassage.MatchString(question) }

// aboutTheScene tells "what is it eating?" from "what does it eat?".
func aboutTheScene(question string) bool { return sceneWords.MatchString(topic(question)) }

// polar says that a question wants yes or no.
func polar(question string) bool {
	return auxiliaryFirst.MatchString(question) && !notPolar.MatchString(question)
}
