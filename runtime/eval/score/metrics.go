package score

import (
	"regexp"
	"slices"
	"strings"
)

// ExactMatch reports whether the answer equals an accepted one, once both are normalized.
func ExactMatch(answer string, accepted []string) bool {
	return matches(answer, accepted) > 0
}

// VQA returns min(matches / 3, 1). It expects each annotator's answer, repeats
// included: against distinct answers, a right one usually scores a third.
func VQA(answer string, accepted []string) float64 {
	return min(float64(matches(answer, accepted))/3, 1)
}

// OfficialVQA is the mean of VQA over each way to leave one annotator out, as
// the benchmark's script has it.
func OfficialVQA(answer string, accepted []string) float64 {
	agreeing, all := float64(matches(answer, accepted)), float64(len(accepted))
	if agreeing == 0 {
		return 0
	}
	return (agreeing*min((agreeing-1)/3, 1) + (all-agreeing)*min(agreeing/3, 1)) / all
}

// TokenF1 returns the best harmonic mean of precision and recall between the
// answer's normalized words and those of an accepted answer.
func TokenF1(answer string, accepted []string) float64 {
	given, best := compared(answer), 0.0
	for _, a := range accepted {
		wanted := compared(a)
		left := make(map[string]int, len(wanted))
		for _, word := range wanted {
			left[word]++
		}
		shared := 0
		for _, word := range given {
			if left[word] > 0 {
				left[word]--
				shared++
			}
		}
		if shared > 0 {
			best = max(best, 2*float64(shared)/float64(len(given)+len(wanted)))
		}
	}
	return best
}

// PseudoRelevant reports whether an accepted answer is a substring of the
// passage, in lower case and with no other normalizing.
func PseudoRelevant(passage string, accepted []string) bool {
	passage = strings.ToLower(passage)
	return slices.ContainsFunc(accepted, func(a string) bool {
		return a != "" && strings.Contains(passage, strings.ToLower(a))
	})
}

func matches(answer string, accepted []string) int {
	given, n := compared(answer), 0
	for _, a := range accepted {
		if len(given) > 0 && slices.Equal(given, compared(a)) {
			n++
		}
	}
	return n
}

var minusSign = regexp.MustCompile(`(^|[\s(=/])[-–](\.?\d)`)

// compared returns an answer's normalized words. One that has none, such as the
// "A" of a vitamin, is kept as written, or it would equal "the" and silence. A
// number keeps its minus sign, which the benchmarks' scripts drop.
func compared(answer string) []string {
	if strings.ContainsAny(answer, "-–") {
		answer = minusSign.ReplaceAllString(answer, "$1−$2")
	}
	if normalized := words(answer); len(normalized) > 0 {
		return normalized
	}
	return strings.Fields(strings.ToLower(answer))
}
