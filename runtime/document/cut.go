package document

import (
	"hash/crc32"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A text's size is the largest of its bytes, six times its words and four times
// its words and signs. So maxSize is at most 900 bytes and 150 words, and stays
// within a retriever's 300 tokens for tables of figures and for Chinese too.
const (
	maxSize    = 900
	targetSize = 780 // anything larger is split, if there is a good place
	minSize    = 270
	maxWord    = 180 // bytes; a longer run with no space may be broken
)

// Tokenizers give a token or more to each character from here on.
const firstIdeograph = '\u2E80'

// A gap is what parts two words. A lower one is a better place to cut.
type gap uint8

const (
	paragraphGap gap = iota
	lineGap          // a line ends with its sentence
	sentenceGap
	bareLineGap
	wordGap
	noGap
)

// piece is a run of text that is never cut: a sentence, or a word of one that
// is too long.
type piece struct {
	start, end int
	gap        gap    // before it
	hash       uint32 // of its text and the piece before
	sizeBefore int    // of all earlier pieces
}

// cutter holds a section with its spacing made plain. The last piece marks the end.
type cutter struct {
	text     []byte
	pieces   []piece
	passages []string
}

// cut splits text into passages of about 80 words.
//
// Among equally good places, it cuts at the one whose neighbouring text has the
// lowest hash. Cuts thus follow content and not position, and an edit moves
// only those near it.
func cut(text string) []string {
	var c cutter
	c.scan(text)
	last := len(c.pieces) - 1
	switch {
	case last == 0:
		return nil
	case c.size(0, last) <= maxSize:
		return []string{string(c.text)}
	}
	c.split(0, last, 0)
	return c.passages
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\uFEFF' }

// nextWord returns the first word, the line breaks before it (-1 if not even a
// space is), and the rest.
func nextWord(text string) (word string, breaks int, rest string) {
	rest = strings.TrimLeftFunc(text, isBlank)
	if breaks = strings.Count(text[:len(text)-len(rest)], "\n"); len(rest) == len(text) {
		breaks = -1
	}
	for i, r := range rest {
		if isBlank(r) || i >= maxWord {
			return rest[:i], breaks, rest[i:]
		}
		if r == '。' || r == '！' || r == '？' {
			return rest[:i+len("。")], breaks, rest[i+len("。"):]
		}
	}
	return rest, breaks, ""
}

// scan fills in the text and its pieces.
func (c *cutter) scan(text string) {
	c.text = make([]byte, 0, len(text))
	var previous string
	words := make([]piece, 0, 32) // of the sentence so far
	var sentence measure
	total := 0
	endSentence := func() {
		if len(words) > 0 && sentence.size() <= targetSize {
			c.pieces = append(c.pieces, piece{start: words[0].start, end: len(c.text), gap: words[0].gap, sizeBefore: total})
			total += sentence.size()
		} else {
			for _, w := range words {
				w.sizeBefore = total
				c.pieces = append(c.pieces, w)
				total += measure{}.with(string(c.text[w.start:w.end])).size()
			}
		}
		words, sentence = words[:0], measure{}
	}
	for {
		word, breaks, rest := nextWord(text)
		if word == "" {
			break
		}
		g := gapBetween(previous, word, breaks)
		if g < wordGap {
			endSentence()
		}
		switch {
		case previous == "" || breaks < 0:
		case breaks > 0 && g != wordGap:
			c.text = append(c.text, '\n')
		default:
			c.text = append(c.text, ' ')
		}
		words = append(words, piece{start: len(c.text), end: len(c.text) + len(word), gap: g})
		c.text = append(c.text, word...)
		sentence, previous, text = sentence.with(word), word, rest
	}
	endSentence()
	for i := 1; i < len(c.pieces); i++ {
		c.pieces[i].hash = crc32.ChecksumIEEE(c.text[c.pieces[i-1].start:c.pieces[i].end])
	}
	c.pieces = append(c.pieces, piece{sizeBefore: total})
}

type measure struct{ bytes, words, signs int }

func (m measure) with(word string) measure {
	m.bytes += len(word) + 1
	m.words++
	for _, r := range word {
		if r >= firstIdeograph || !unicode.IsLetter(r) {
			m.signs++
		}
	}
	return m
}

func (m measure) size() int { return max(m.bytes, 6*m.words, 4*(m.words+m.signs)) }

func gapBetween(before, after string, breaks int) gap {
	if before == "" || breaks > 1 {
		return paragraphGap
	}
	first, _ := utf8.DecodeRuneInString(after)
	ended := endsSentence(before)
	switch {
	case breaks == 1 && ended:
		return lineGap
	case ended && !unicode.IsLower(first):
		return sentenceGap
	case breaks == 1 && !unicode.IsLower(first) && !strings.HasSuffix(before, ","):
		return bareLineGap
	case breaks < 0:
		return noGap
	}
	return wordGap
}

var abbreviations = map[string]bool{
	"Mr": true, "Mrs": true, "Ms": true, "Dr": true, "Prof": true, "St": true, "Mt": true, "Jr": true,
	"No": true, "Fig": true, "vs": true, "ca": true, "approx": true,
}

func endsSentence(word string) bool {
	word = strings.TrimRightFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && strings.ContainsRune(`"')]”’»`, r)
	})
	last, size := utf8.DecodeLastRuneInString(word)
	if last != '.' {
		return !unicode.IsLetter(last) && strings.ContainsRune("!?。！？।", last)
	}
	// An initial, or the last letter of "U.S." or "e.g.", ends nothing.
	stem := strings.TrimLeft(word[strings.LastIndexByte(word[:len(word)-size], '.')+1:len(word)-size], `"'([`)
	first, size := utf8.DecodeRuneInString(stem)
	return !abbreviations[stem] && (size != len(stem) || !unicode.IsLetter(first))
}

func (c *cutter) size(from, to int) int { return c.pieces[to].sizeBefore - c.pieces[from].sizeBefore }

// split cuts the pieces from one index up to another.
func (c *cutter) split(from, to, depth int) {
	size, at := c.size(from, to), 0
	if size > targetSize {
		least := minSize
		if depth > 64 { // only contrived text gets here: keep the work near n log n
			least = max(least, size/4)
		}
		at = c.bestCut(from, to, least)
		if size <= maxSize && at > 0 && c.pieces[at].gap >= wordGap {
			at = 0
		}
		if size > maxSize && at == 0 {
			at = c.bestCut(from, to, 0)
		}
	}
	if at == 0 {
		c.passages = append(c.passages, string(c.text[c.pieces[from].start:c.pieces[to-1].end]))
		return
	}
	c.split(from, at, depth+1)
	c.split(at, to, depth+1)
}

// bestCut returns the piece to cut before so that both sides have the least
// size, or 0 if there is none. Repeated text is cut nearest its middle.
func (c *cutter) bestCut(from, to, least int) (at int) {
	var top uint64
	var topSide int
	for i := from + 1; i < to; i++ {
		side := min(c.size(from, i), c.size(i, to))
		order := uint64(c.pieces[i].gap)<<32 | uint64(c.pieces[i].hash)
		if side >= least && (at == 0 || order < top || order == top && side > topSide) {
			at, top, topSide = i, order, side
		}
	}
	return at
}
