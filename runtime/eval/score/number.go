package score

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	rangeDash = regexp.MustCompile(`(\d)-`)
	number    = regexp.MustCompile(`[-+]?(\d+(,\d{3})*(\.\d+)?|\.\d+)([eE][-+]?\d+)?`)
)

// InRange is InfoSeek's rule for a numerical question. An answer with one number
// is right if that lies from low to high. One that gives a range is right if it
// lies within those, or if the two ranges share half of their union.
func InRange(answer string, low, high float64) bool {
	var given []float64
	for _, text := range number.FindAllString(rangeDash.ReplaceAllString(answer, "$1 - "), 2) {
		x, _ := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64) // an overflow is infinite, and so in no range
		given = append(given, x)
	}
	if len(given) == 0 {
		return false
	}
	from, to := given[0], max(given[0], given[len(given)-1])
	shared, union := min(to, high)-max(from, low), max(to, high)-min(from, low)
	return low <= from && to <= high || shared > 0 && 2*shared >= union
}
