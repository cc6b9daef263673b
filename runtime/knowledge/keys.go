package knowledge

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/document"
)

// hash is the start of a SHA-256.
type hash [12]byte

func hashOf(data []byte) hash {
	sum := sha256.Sum256(data)
	return hash(sum[:])
}

// rowKeys is what a build needs to know of a stored passage, so that it need
// read neither its text nor its vectors. It is stored as it lies in memory.
type rowKeys struct {
	// Record covers all of the passage but its place, and Content what is encoded.
	Record, Content hash
	ID              [8]byte
	Place           place
	Bytes, Vectors  uint16 // of the content
	// Weight is the passage's share of a segment.
	Weight uint16
	// Late says that the passage came after its codebook was trained.
	Late bool
	// Rounds counts the times that its vectors were carried to another codebook.
	Rounds uint8
}

// recordOf returns a passage's stored form and its keys.
func recordOf(p document.Passage) ([]byte, rowKeys, error) {
	at := placeOf(p.Place)
	p.Place = document.Place{}
	record, err := json.Marshal(p)
	content := p.Content()
	return record, rowKeys{
		Record: hashOf(record), Content: hashOf([]byte(content)), ID: idOf(p.ID), Place: at, Bytes: clamp(len(content)),
	}, err
}

func idOf(id string) [8]byte {
	sum := hashOf([]byte(id))
	return [8]byte(sum[:])
}

// weigh notes the size of a passage that is being stored. The bytes that a writer
// holds count too, so that a segment's weight bounds the memory that writing it takes.
func (k *rowKeys) weigh(vectors, heldBytes int) {
	k.Vectors, k.Weight = clamp(vectors), clamp(max(vectors, heldBytes/32))
}

func clamp(n int) uint16 { return uint16(min(n, math.MaxUint16)) }

// place is a document.Place: two bits for its kind, above its number.
type place uint32

const placeBits = 30

func placeOf(p document.Place) place {
	for kind, n := range []int{p.Page, p.Line, p.Row} {
		if n > 0 && n < 1<<placeBits {
			return place(kind<<placeBits | n)
		}
	}
	return 0
}

func (p place) unpacked() document.Place {
	var numbers [4]int
	numbers[p>>placeBits] = int(p % (1 << placeBits))
	return document.Place{Page: numbers[0], Line: numbers[1], Row: numbers[2]}
}

// keys is a segment's table of rows, and the inverted lists of their terms:
//
//	counts    uint32 each: rows, terms, postings and a zero
//	terms     uint64, rising
//	starts    uint32 for each term and one more: its first posting
//	postings  uint32 rows, rising within each list
//	rows      rowKeys
type keys struct {
	terms            []term
	starts, postings []uint32
	rows             []rowKeys
}

func parseKeys(data []byte) (*keys, error) {
	errMalformed := errors.New("its tables do not fit together")
	counts := take[uint32](&data, 4)
	if counts == nil {
		return nil, errMalformed
	}
	k := &keys{
		terms: take[term](&data, int(counts[1])), starts: take[uint32](&data, int(counts[1])+1),
		postings: take[uint32](&data, int(counts[2])), rows: take[rowKeys](&data, int(counts[0])),
	}
	if data == nil || !slices.IsSorted(k.starts) || int(k.starts[len(k.terms)]) != len(k.postings) ||
		slices.ContainsFunc(k.postings, func(n uint32) bool { return int(n) >= len(k.rows) }) {
		return nil, errMalformed
	}
	return k, nil
}

// rowsOf lists the rows that have a term, deleted or not.
func (k *keys) rowsOf(t term) []uint32 {
	i, found := slices.BinarySearch(k.terms, t)
	if !found {
		return nil
	}
	return k.postings[k.starts[i]:k.starts[i+1]]
}

type posting struct {
	term term
	row  uint32
}

// keysWriter gathers a segment's keys.
type keysWriter struct {
	rows     []rowKeys
	postings []posting
}

func (w *keysWriter) add(k rowKeys, p *document.Passage) {
	for _, t := range termsOf(p) {
		w.postings = append(w.postings, posting{t, uint32(len(w.rows))})
	}
	w.rows = append(w.rows, k)
}

func (w *keysWriter) bytes() []byte {
	slices.SortFunc(w.postings, func(a, b posting) int { return cmp.Or(cmp.Compare(a.term, b.term), cmp.Compare(a.row, b.row)) })
	var k keys
	for i, p := range slices.Compact(w.postings) {
		if i == 0 || p.term != k.terms[len(k.terms)-1] {
			k.terms, k.starts = append(k.terms, p.term), append(k.starts, uint32(i))
		}
		k.postings = append(k.postings, p.row)
	}
	k.starts = append(k.starts, uint32(len(k.postings)))
	var counts []byte
	for _, n := range []int{len(w.rows), len(k.terms), len(k.postings), 0} {
		counts = binary.LittleEndian.AppendUint32(counts, uint32(n))
	}
	return slices.Concat(counts, view[byte](k.terms), view[byte](k.starts), view[byte](k.postings), view[byte](w.rows))
}
