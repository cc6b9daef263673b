package answer

import (
	"regexp"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/eval/score"
)

var (
	aside    = regexp.MustCompile(`(\S) \([^()]*\)?\.?$`)
	counted  = regexp.MustCompile(`(?i)\bhow many (\w+( \w+)?)`)
	wantsOne = regexp.MustCompile(`(?i)^(which|what) (\w+ )?(object|thing|item|animal|food|fruit|vehicle|plant|place|tool|part)\b|^what(?: i|')s an? .*\b(called|known as)\b`)
)

// brief takes from a reading what the question did not ask for: the "(22 lb)" after
// "10 kg", and the "fingers" of "five fingers" for "how many fingers?".
func brief(question, reading string) string {
	reading = aside.ReplaceAllString(reading, "$1")
	if asked, i := counted.FindStringSubmatch(question), strings.LastIndexByte(reading, ' '); asked != nil && i > 0 && hasNumber(reading[:i]) {
		if slices.Contains(score.Stems(asked[1]), key(reading[i:])) {
			return reading[:i]
		}
	}
	return reading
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
