package document

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// marginShare is the part of a page's height, at each end, where running text may be.
const marginShare = 0.12

var (
	digits     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })
	pageNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(page \d{1,5}( ?(of|/) ?\d{1,5})?|[-–] \d{1,5} [-–]|\d{1,5} of \d{1,5})$`)
	})
)

// marginLine is the fragments that stand level near the top or foot of a page.
type marginLine struct {
	box
	members []int
	text    string
	size    float64
	apart   bool // from the next line inwards
}

// marginLines returns a page's lines in one margin, from the edge inwards.
func marginLines(p pdfPage, top bool) (lines []marginLine) {
	depth := func(b box) float64 {
		if top {
			return p.box.top - b.top
		}
		return b.bottom - p.box.bottom
	}
	order := make([]int, len(p.fragments))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(depth(p.fragments[a].box), depth(p.fragments[b].box)) })
	for _, i := range order {
		f := p.fragments[i]
		if n := len(lines); n > 0 && lines[n-1].levelWith(f.box) {
			lines[n-1].members = append(lines[n-1].members, i)
		} else if n < 4 {
			lines = append(lines, marginLine{box: f.box, members: []int{i}, size: f.size})
		}
	}
	for i := range lines {
		l := &lines[i]
		slices.Sort(l.members)
		for _, m := range l.members[:min(len(l.members), 8)] {
			l.text = trim(l.text + " " + label(p.fragments[m].text))
		}
		if l.apart = i+1 == len(lines); !l.apart {
			gap, inTable := -l.along(lines[i+1].box), len(l.members) > 1 && len(lines[i+1].members) > 1
			l.apart = gap > 0.7*l.size && (!inTable || gap > 2*l.size)
		}
	}
	return slices.DeleteFunc(lines[:min(len(lines), 3)], func(l marginLine) bool { return depth(l.box) > marginShare*p.box.height() })
}

// runningKey is the same for a line on each page on which it runs.
type runningKey struct {
	text   string
	height int
}

// keys are the line's text, and its text with each number taken as the page's.
func (l marginLine) keys(page int, large bool) []runningKey {
	height := int(math.Round(l.bottom / 4))
	keys := []runningKey{{l.text, height}}
	if large { // "Model 1" and "Model 2" head pages of their own
		return keys
	}
	for _, at := range digits().FindAllStringIndex(l.text, 8) {
		n, _ := strconv.Atoi(l.text[at[0]:at[1]])
		keys = append(keys, runningKey{l.text[:at[0]] + "\x00" + strconv.Itoa(n-page) + l.text[at[1]:], height})
	}
	return keys
}

// dropRunningText removes headers, footers and page numbers: lines that stand
// apart in a margin, and recur at one height with no change but the page's number.
func dropRunningText(pages []pdfPage) {
	body := bodySize(pages)
	margins := make([][2][]marginLine, len(pages))
	counts := map[runningKey]int{}
	for i, p := range pages {
		margins[i] = [2][]marginLine{marginLines(p, true), marginLines(p, false)}
		for _, l := range slices.Concat(margins[i][:]...) {
			for _, key := range l.keys(i, l.size > 1.1*body) {
				counts[key]++
			}
		}
	}
	kept := make([][]fragment, len(pages))
	anything := false
	for i, p := range pages {
		dropped := map[int]bool{}
		for _, lines := range margins[i] {
			for j, l := range lines {
				large := l.size > 1.1*body
				count := 0
				for _, key := range l.keys(i, large) {
					count = max(count, counts[key])
				}
				onMost := count >= 3 && 2*count > len(pages)
				runs := !large && count >= max(2, min(3, len(pages))) || onMost && i > 0
				if !runs && !pageNumber().MatchString(l.text) && strings.Trim(l.text, "-– ") != strconv.Itoa(i+1) {
					break
				}
				for _, outer := range lines[:j+1] {
					for _, m := range outer.members {
						dropped[m] = dropped[m] || l.apart || onMost && len(l.members) == 1
					}
				}
			}
		}
		for j, f := range p.fragments {
			if !dropped[j] {
				kept[i] = append(kept[i], f)
			}
		}
		anything = anything || len(kept[i]) > 0 || len(p.pictures) > 0
	}
	for i := range pages {
		if anything { // or else those lines are the document
			pages[i].fragments = kept[i]
		}
	}
}

// bodySize is the size of type that has the most text.
func bodySize(pages []pdfPage) float64 {
	weights := map[float64]int{}
	for _, p := range pages {
		for _, f := range p.fragments {
			weights[f.size] += len(f.text)
		}
	}
	return commonest(weights, 10)
}

// commonest returns the least key that has the most weight.
func commonest(weights map[float64]int, otherwise float64) float64 {
	best, most := otherwise, 0
	for key, weight := range weights {
		if weight > most || weight == most && key < best {
			best, most = key, weight
		}
	}
	return best
}
