package document

import (
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// box is a rectangle in points, with y rising.
type box struct{ left, bottom, right, top float64 }

func boxOf(r structs.FPDF_FS_RECTF) box {
	return box{float64(min(r.Left, r.Right)), float64(min(r.Bottom, r.Top)), float64(max(r.Left, r.Right)), float64(max(r.Bottom, r.Top))}
}

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.top - b.bottom }
func (b box) area() float64   { return b.width() * b.height() }

func (b box) union(c box) box {
	return box{min(b.left, c.left), min(b.bottom, c.bottom), max(b.right, c.right), max(b.top, c.top)}
}

// across and along are how far two boxes overlap in x and in y. A gap is negative.
func (b box) across(c box) float64 { return min(b.right, c.right) - max(b.left, c.left) }
func (b box) along(c box) float64  { return min(b.top, c.top) - max(b.bottom, c.bottom) }

func (b box) levelWith(c box) bool { return b.along(c) > 0.4*min(b.height(), c.height()) }

// turned turns a box clockwise by quarters.
func (b box) turned(quarters int) box {
	for range quarters {
		b = box{b.bottom, -b.right, b.top, -b.left}
	}
	return b
}

// fragment is a run of words on a line with no wide gap: a line of prose, or of a cell.
type fragment struct {
	box
	text     string
	size     float64 // of its type
	bold     bool
	turns    int
	page     int
	pictures []Picture
}

// sizeLike allows for a line that starts in another font, such as that of code.
func (f fragment) sizeLike(g fragment) bool {
	return max(f.size, g.size) < headingScale*min(f.size, g.size)
}

// headingScale is how much larger than the body's a heading's type is.
const headingScale = 1.15

// cellGap is the least gap between cells, in ems. A justified line's are narrower.
const cellGap = 0.95

// textPage reads characters by their index.
type textPage struct {
	*pdfFile
	ref    references.FPDF_TEXTPAGE
	chars  []rune
	widths map[glyph]float64 // of those that were measured

	fragments   []fragment
	text        []byte // of the last fragment
	first, last int    // its characters
	word        box    // its last word
}

type glyph struct {
	char   rune
	height int // in quarter points
}

// pageText returns a page's fragments, and the quarter turns that set most of them upright.
func (f *pdfFile) pageText(page requests.Page) ([]fragment, int) {
	t := textPage{pdfFile: f, widths: map[glyph]float64{}, ref: must(f.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})).TextPage}
	t.readChars()
	for start := 0; start < len(t.chars); {
		if isBlank(t.chars[start]) {
			start++
			continue
		}
		end := start + 1
		for end < len(t.chars) && !isBlank(t.chars[end]) && t.chars[end-1] != lineHyphen {
			end++
		}
		t.addWord(start, end)
		start = end
	}
	t.endFragment()
	must(f.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: t.ref}))
	var sizes [4]int
	for _, fragment := range t.fragments {
		sizes[fragment.turns] += len(fragment.text)
	}
	return t.fragments, slices.Index(sizes[:], slices.Max(sizes[:]))
}

// lineHyphen is what the engine gives for a hyphen at the end of a line.
const lineHyphen = '\uFFFE'

func (t *textPage) readChars() {
	count := must(t.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.ref})).Count
	if count <= 0 {
		return
	}
	t.chars = []rune(must(t.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: t.ref, Count: count})).Text)
	if len(t.chars) == count {
		return
	}
	// The text leaves out some characters, so its indexes are not the engine's.
	t.chars = make([]rune, count)
	for i := range t.chars {
		if t.chars[i] = rune(must(t.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.ref, Index: i})).Unicode); t.chars[i] == 2 {
			t.chars[i] = lineHyphen
		}
	}
}

func (t *textPage) charBox(i int) box {
	// wazero starts a goroutine to watch each call. On busy cores they would pile
	// up before they end, which costs nearly as much as the reading.
	runtime.Gosched()
	b := boxOf(orZero(t.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.ref, Index: i})).Rect)
	t.widths[glyph{t.chars[i], int(4 * b.height())}] = b.width()
	return b
}

func (t *textPage) isBold(i int) bool {
	name := strings.ToLower(orZero(t.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: t.ref, Index: i})).FontName)
	return slices.ContainsFunc([]string{"bold", "black", "heavy", "demi", "cmbx", "-medi"}, func(word string) bool { return strings.Contains(name, word) })
}

// typeOf returns a character's size on the page, and its direction in quarter turns.
func (t *textPage) typeOf(i int) (size float64, turns int) {
	m := orZero(t.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: t.ref, Index: i})).Matrix
	size = math.Abs(must(t.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: t.ref, Index: i})).FontSize) * math.Hypot(float64(m.C), float64(m.D))
	if !(size >= 1 && size < 1000) {
		size = 10
	}
	return math.Round(2*size) / 2, int(math.Round(math.Atan2(float64(m.B), float64(m.A))/(math.Pi/2))) & 3
}

// addWord asks for the boxes of a word's ends alone, since each call into the engine is slow.
func (t *textPage) addWord(start, end int) {
	text, last := t.chars[start:end], t.charBox(end-1)
	first := last
	if len(text) > 1 {
		if word, ok := t.nextInLine(text, last); ok {
			t.add(start, end, word)
			return
		}
		first = t.charBox(start)
	}
	exponent := slices.ContainsFunc(text[1:], unicode.IsDigit) &&
		(first.height() > 1.2*last.height() || !unicode.IsDigit(text[len(text)-1]) && unicode.IsDigit(text[0]))
	// With no space between them, the ends may still be of two cells or two lines.
	if !exponent && (first.levelWith(last) || first.across(last) > 0) || len(text) > maxWord {
		t.add(start, end, first.union(last))
		return
	}
	for i := start; i < end; i++ {
		t.add(i, i+1, t.charBox(i))
	}
}

// nextInLine works out a word's box from its last character's, if the known
// widths of its letters leave no room for a wide gap before it.
func (t *textPage) nextInLine(text []rune, last box) (word box, ok bool) {
	if len(t.text) == 0 || last.bottom != t.word.bottom || last.top != t.word.top || slices.ContainsFunc(text, unicode.IsDigit) {
		return word, false
	}
	word = last
	word.left = last.right
	for _, r := range text {
		word.left -= t.widths[glyph{r, int(4 * last.height())}]
	}
	gap := word.left - t.word.right
	return word, gap > 0 && gap < 0.8*cellGap*t.fragments[len(t.fragments)-1].size
}

func (t *textPage) add(start, end int, word box) {
	text := strings.Map(func(r rune) rune {
		if r == lineHyphen || r == '\u00AD' && t.chars[end-1] == r {
			return '-'
		}
		return printable(r)
	}, string(t.chars[start:end]))
	if text == "" {
		return
	}
	if len(t.text) > 0 {
		f := &t.fragments[len(t.fragments)-1]
		upright := word.turned(f.turns)
		gap := upright.left - t.word.right
		marker := len(t.text) <= 8 && isMarker(string(t.text))
		if f.levelWith(upright) && gap > -f.size && (gap < cellGap*f.size || marker && gap < 4*f.size) {
			if marker { // it stays with what it leads, and takes its type
				f.size, _ = t.typeOf(start)
				f.bottom, f.top, t.first = upright.bottom, upright.top, start
			}
			small := upright.height() < 0.85*f.height() && upright.bottom > f.bottom+0.2*f.size
			if small {
				text = raised(text)
			}
			if start > t.last+1 && (gap > 0.12*f.size || !small) {
				t.text = append(t.text, ' ')
			}
			t.text, t.last, t.word = append(t.text, text...), end-1, upright
			f.right = max(f.right, upright.right)
			return
		}
	}
	t.endFragment()
	size, turns := t.typeOf(start)
	t.text, t.first, t.last, t.word = append(t.text, text...), start, end-1, word.turned(turns)
	t.fragments = append(t.fragments, fragment{box: t.word, size: size, turns: turns})
}

// leader stands for the dots that lead the eye along a line.
const leader = " … "

var leaderDots = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`( ?\.){5,} ?`) })

var ligatures = strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl")

func (t *textPage) endFragment() {
	if len(t.text) == 0 {
		return
	}
	f := &t.fragments[len(t.fragments)-1]
	f.text, f.bold = ligatures.Replace(string(t.text)), t.isBold(t.first) && t.isBold(t.last)
	if strings.Contains(f.text, "...") || strings.Contains(f.text, ". . .") {
		f.text = leaderDots().ReplaceAllString(f.text, leader)
	}
	t.text = t.text[:0]
}

// isMarker says whether a word is a bullet, or a number like "3." or "a)".
func isMarker(word string) bool {
	if len([]rune(word)) == 1 {
		return strings.Contains("•◦▪■●○‣·", word)
	}
	number := strings.TrimRight(strings.TrimPrefix(word, "("), ".)")
	return len(number) < len(word) && len(word) <= 8 && number != "" && (len(number) == 1 || strings.Trim(number, "0123456789.") == "")
}
