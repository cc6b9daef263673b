package answer

import (
	"regexp"
	"strings"
)

const (
	signs = `(?:[±≤≥<>~≈] ?)?[-−–+]?[$€£¥]?`
	units = `%|‰|° ?[CF]\b|°|[µμnmck]?m[²³]|(?:[kMG]?Ω)|(?:[µμnmckMG]?(?:m|g|s|l|L|V|A|W|Wh|Ah|Hz|Pa|N|N[·.]?m|F|J|B|bar|ohms?)|` +
		`psi|rpm|dBA?|hp|lbs?|lbf|oz|ft|mph|min|h|K|kcal|ppm|` +
		`(?:milli|centi|kilo)?(?:met(?:re|er)|gram|lit(?:re|er)|volt|watt)s?|amps?|feet|foot|inch(?:es)?|miles?|pounds?|ton(?:ne)?s?|percent|` +
		`degrees?(?: Celsius| Fahrenheit)?|(?:second|minute|hour|day|week|month|year)s?|euros?|dollars?)\b(?:/[a-z]+\b[²³]?)?`
)

var (
	// figure is a cell that holds a number or a range, and a unit at most.
	figure     = regexp.MustCompile(`^` + signs + `\.?\d[^\s]*( ?(to|[-–…±x×]|\.\.) ?` + signs + `\d[^\s]*)*( [^\s\d]{1,12}){0,2}$`)
	signBefore = regexp.MustCompile(`(?:^|[\s(\[=:/])(` + signs + `\.?)$`)
	unitAfter  = regexp.MustCompile(`^(?: (?:million|billion))? ?(?:` + units + `)`)
	headerUnit = regexp.MustCompile(`(?:[(\[]([^()\[\]\d]{1,12})[)\]]|(?:[_,] ?| in | )(` + units + `))$`)
	lastNumber = regexp.MustCompile(`\d+([.,]\d+)*\D*$`)
)

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// measured widens a place that has a number to the sign before it and the unit
// after it. A unit that the question gives ("how many hours") is not repeated.
func measured(question, text string, x extent) extent {
	if before := lastBytes(text[:x.start]); hasDigit(text[x.start : x.start+1]) {
		if sign := signBefore.FindStringSubmatch(before); sign != nil {
			x.start -= len(sign[1])
		}
	}
	if at := lastNumber.FindStringSubmatchIndex(x.of(text)); at != nil {
		end := x.start + at[0] + strings.LastIndexAny(x.of(text)[at[0]:], "0123456789") + 1
		if unit := unitAfter.FindString(text[end:]); len(unit) < len(" days") || mentions(question, unit) == 0 {
			x.end = max(x.end, end+len(unit))
		}
	}
	return x
}

// measured is a cell's figure, with its header's unit if it has none.
func (c cell) measured(text string) string {
	value := c.value.of(text)
	if unit := headerUnit.FindStringSubmatch(c.header.of(text)); unit != nil && hasDigit(value[len(value)-1:]) {
		return value + " " + unit[1] + unit[2]
	}
	return value
}
