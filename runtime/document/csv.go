package document

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const csvSampleBytes = 64 << 10

func readCSV(f *file) error {
	mapping, err := f.mapping()
	if err != nil {
		return err
	}
	text := f.text(MaxRecordsBytes)
	r := bufio.NewReaderSize(text, csvSampleBytes)
	sample, err := r.Peek(csvSampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.HasPrefix(sample, []byte(zipMagic)) || bytes.HasPrefix(sample, []byte(compoundMagic)) {
		return errors.New("a workbook, in spite of its name; save it as .xlsx")
	}
	if len(mapping.named()) == 0 {
		if separator := conceptNetSeparator(sample); separator != 0 {
			text.limit = MaxConceptNetBytes
			return readConceptNet(f, r, separator)
		}
		if triples := findTriples(f.title(), sample); triples != nil {
			return triples.read(f, r)
		}
	}
	rows := csvReader{r: r}
	first, _, _ := bytes.Cut(sample, []byte("\n"))
	if rows.separator = separatorHint(first); rows.separator != 0 {
		_, _ = r.Discard(len(first) + 1) // a spreadsheet does not count it as a row
	} else {
		_, extension, _ := splitName(f.source)
		rows.separator = guessSeparator(sample, extension == ".tsv")
	}
	s := sheet{file: f, mapping: mapping, delimited: true}
	for number := 1; ; number++ {
		cells, err := rows.next()
		if errors.Is(err, io.EOF) {
			return s.flush()
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
		if err := s.add(number, cells); err != nil {
			return err
		}
	}
}

// separatorHint reads a first line of "sep=;", and gives zero for any other.
func separatorHint(line []byte) byte {
	if hint := bytes.TrimLeft(line, `"`); len(hint) > 4 && len(hint) < 40 && bytes.EqualFold(hint[:4], []byte("sep=")) {
		return hint[4]
	}
	return 0
}

var decimalComma = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[;\t|][^,]*\d,\d|\d,\d[^,]*[;\t|]`) })

// guessSeparator picks the one that splits the most rows, and splits them alike.
func guessSeparator(sample []byte, tsv bool) byte {
	best, bestScore, bestWidth := byte(','), 0, 0
	for _, separator := range []byte("\t;|,") {
		rows := csvReader{r: bufio.NewReader(bytes.NewReader(sample)), separator: separator}
		widths := map[int]int{}
		score, usual := 0, 0
		for range sampleRows {
			cells, err := rows.next()
			if err != nil {
				break
			}
			if len(cells) < 2 {
				continue
			}
			if widths[len(cells)]++; widths[len(cells)] > widths[usual] {
				usual = len(cells)
			}
			inProse := separator != '\t' && separator != '|' && strings.HasPrefix(cells[1], " ")
			if !inProse && (separator != ',' || !decimalComma().Match(rows.line)) {
				score++
			}
		}
		if score += widths[usual]; score > bestScore || score == bestScore && usual > bestWidth {
			best, bestScore, bestWidth = separator, score, usual
		}
		if tsv && (score > 0 || !bytes.ContainsAny(bytes.SplitN(sample, []byte("\n"), 2)[0], ",;|")) {
			return '\t'
		}
		tsv = false
	}
	return best
}

// csvReader reads rows as spreadsheets do. Package encoding/csv will not serve:
// it either refuses an inch mark or lets an open quote swallow the rows after it,
// and it neither counts empty rows nor bounds a row's length.
type csvReader struct {
	r         *bufio.Reader
	separator byte
	line      []byte // the row as it is written
}

var errOpenQuote = errors.New("a quote is opened and not closed; write a quote inside a value twice")

// more appends a line to the row.
func (c *csvReader) more() (err error) {
	start := len(c.line)
	c.line, err = readLine(c.r, c.line)
	switch {
	case len(c.line) > MaxRecordBytes:
		return tooLarge(MaxRecordBytes)
	case err != nil && (len(c.line) == start || !errors.Is(err, io.EOF)):
		return err
	case err != nil:
		c.line = append(c.line, '\n')
	}
	return checkText(c.line[start:])
}

func (c *csvReader) next() ([]string, error) {
	c.line = c.line[:0]
	if err := c.more(); err != nil {
		return nil, err
	}
	return c.split()
}

// split parts the row's first line into cells, and reads on while a quote is open.
func (c *csvReader) split() (cells []string, err error) {
	for at := 0; at < len(c.line); at++ {
		if len(cells) == MaxColumns {
			return nil, fmt.Errorf("more columns than the limit of %d", MaxColumns)
		}
		start := at
		if open := c.skipSpaces(at); c.line[open] == '"' {
			end, err := c.closingQuote(open)
			if err != nil {
				return nil, err
			}
			if at = c.skipSpaces(end + 1); c.endsCell(at) {
				cells = append(cells, strings.ReplaceAll(string(c.line[open+1:end]), `""`, `"`))
				continue
			}
			if slices.Contains(c.line[open:end], '\n') {
				return nil, errOpenQuote
			}
		}
		for !c.endsCell(at) {
			at++
		}
		cells = append(cells, string(c.line[start:at]))
	}
	return cells, nil
}

func (c *csvReader) endsCell(at int) bool { return c.line[at] == c.separator || c.line[at] == '\n' }

func (c *csvReader) skipSpaces(at int) int {
	for c.line[at] == ' ' && c.separator != ' ' {
		at++
	}
	return at
}

// closingQuote reads on until it has the quote that ends a value.
func (c *csvReader) closingQuote(open int) (int, error) {
	for at := open + 1; ; {
		i := bytes.IndexByte(c.line[at:], '"')
		switch {
		case i < 0:
			at = len(c.line)
			if err := c.more(); errors.Is(err, io.EOF) {
				return 0, errOpenQuote
			} else if err != nil {
				return 0, err
			}
		case c.line[at+i+1] == '"':
			at += i + 2
		default:
			return at + i, nil
		}
	}
}

// readLine consumes a line, and keeps no more than shows it to be too long.
func readLine(r *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := r.ReadSlice('\n')
		if len(line) <= MaxRecordBytes {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}
