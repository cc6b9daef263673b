package answer

import (
	"regexp"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/eval/score"
)

const (
	numeral = `(?:\d[\d.,]*|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|forty|fifty|(?:a )?(?:dozen|hundred|thousand|million|billion)s?)`
	hedge   = `(?:about|around|approximately|nearly|almost|over|under|up to|at least|at most|more than|less than|between|from)`
)

var (
	aside       = regexp.MustCompile(`(\S) \([^()]*\)?\.?$`)
	wantsCount  = regexp.MustCompile(`(?i)\bhow many\b`)
	wantsFigure = regexp.MustCompile(`(?i)\bhow (many|much|long|tall|high|big|large|heavy|old|fast|far|close|deep|wide)\b`)
	anyNumeral  = regexp.MustCompile(`(?i)\b` + numeral + `\b`)
	// quantity is a number or a range, and the word or unit after it.
	quantity = regexp.MustCompile(`(?i)((?:\b` + hedge + ` )?` + signs + `\b` + numeral + `(?:(?: to | or | and | ?[-–] ?| )` + numeral + `)*)(?:( ?(?-i:` + units + `)(?: (?:per|an?) \pL+| ago)?)|\b( \pL+)?)`)
	// compound has several figures that belong together, as "5 ft 7 in", "4 m to 5 m" or "20 x 30 mm" does.
	compound  = regexp.MustCompile(`\d ?((?:` + units + `)(?:,? (?:and |to )?| ?[-–] ?)` + signs + `|by |[x×/:] ?)\d|\pL-?\d`)
	notACount = regexp.MustCompile(`(?i)^ (pairs?|times|or|of)$`)
	wantsOne  = regexp.MustCompile(`(?i)^(which|what) (\w+ )?(object|thing|item|animal|food|fruit|vehicle|plant|place|tool|part)\b|^what(?: i|')s (an?|the) .*\b(called|known as)\b`)
)

// brief takes from a reading what the question did not ask for: the "(22 lb)" after "10 kg",
// all but "35 days" for "how long?", and the "fingers" of "five fingers" for "how many?".
func brief(question, reading string) string {
	reading = aside.ReplaceAllString(reading, "$1")
	m := quantity.FindStringSubmatch(reading)
	if m == nil || !wantsFigure.MatchString(question) || compound.MatchString(reading) {
		return reading
	}
	switch number, unit, word := m[1], m[2], m[3]; {
	case unit != "" && mentions(question, unit) == 0:
		return number + unit
	case wantsCount.MatchString(question) && (!notACount.MatchString(word) || mentions(question, word) > 0):
		return number
	}
	return reading
}

// besideThePoint says that a reading is of the wrong kind: it has no number for "how long?",
// or it only says again what was asked about, as "baby koala" does for "what is its baby called?".
func besideThePoint(question, reading, title string) bool {
	if wantsFigure.MatchString(question) && !anyNumeral.MatchString(reading) {
		return true
	}
	if title == "" || naming(topic(question), title) == topic(question) || strings.Contains(question, " or ") {
		return false
	}
	given := score.Stems(question + " " + title)
	return !slices.ContainsFunc(score.Stems(reading), func(stem string) bool { return !slices.Contains(given, stem) })
}

// singular turns "apples" into "apple" for "which fruit is this?". Only a spelling that
// one of the witnesses has will do, since there is no such thing as a scissor.
func singular(question, answer string, witnesses ...string) string {
	if !wantsOne.MatchString(question) || !strings.HasSuffix(answer, "s") || hasDigit(answer) {
		return answer
	}
	start := strings.LastIndexByte(answer, ' ') + 1
	for _, text := range witnesses {
		for _, x := range locate(text, answer[start:]) {
			if word := strings.ToLower(x.of(text)); len(word) < len(answer)-start {
				return answer[:start] + word
			}
		}
	}
	return answer
}
