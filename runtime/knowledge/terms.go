package knowledge

import (
	"encoding/binary"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"unirvqa.io/unirvqa/runtime/document"
)

// term is the hash of something that passages are looked up by.
type term uint64

// The kinds of term.
const (
	fileTerm     = "f" // a passage's source
	folderTerm   = "d" // each folder above it
	documentTerm = "o" // a record's id
	headingTerm  = "h" // each path of headings above it
	nameTerm     = "n" // a document's title, and its id or its file's name
	fieldTerm    = "m" // a key and value of metadata
	valueTerm    = "v" // the value alone
	tripleTerm   = "t" // every triple has it
)

func termOf(kind string, texts ...string) term {
	sum := hashOf([]byte(kind + strings.Join(texts, "\x00")))
	return term(binary.LittleEndian.Uint64(sum[:]))
}

// fold is the same for texts that differ only in letter case or spacing.
func fold(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFC.String(text)), " "))
}

func field(key, value string) term { return termOf(fieldTerm, fold(key), fold(value)) }

// name is the same for "AX-100", "ax_100" and "Ax 100".
func name(text string) term {
	words := strings.FieldsFunc(fold(text), func(r rune) bool { return r == '-' || r == '_' || unicode.IsSpace(r) })
	if len(words) == 0 {
		return 0
	}
	return termOf(nameTerm, words...)
}

func stem(file string) string {
	base := strings.TrimSuffix(path.Base(file), ".gz")
	return strings.TrimSuffix(base, path.Ext(base))
}

// namesOf gives what a passage's document is called. A name that it lacks is zero.
func namesOf(p *document.Passage) [2]term {
	if p.Document == p.Source {
		return [2]term{name(stem(p.Source)), name(p.Title)}
	}
	return [2]term{name(p.Document), name(p.Title)}
}

func termsOf(p *document.Passage) []term {
	terms := append(make([]term, 0, 8), termOf(fileTerm, p.Source))
	for folder := path.Dir(p.Source); folder != "." && folder != "/"; folder = path.Dir(folder) {
		terms = append(terms, termOf(folderTerm, folder))
	}
	if p.Document != p.Source {
		terms = append(terms, termOf(documentTerm, p.Document))
	}
	for heading := p.Heading; heading != ""; heading = heading[:max(0, strings.LastIndex(heading, document.HeadingSeparator))] {
		terms = append(terms, termOf(headingTerm, heading))
	}
	for _, t := range namesOf(p) {
		if t != 0 {
			terms = append(terms, t)
		}
	}
	if p.Triple != nil {
		terms = append(terms, termOf(tripleTerm))
	}
	for key, value := range p.Metadata {
		terms = append(terms, field(key, value), termOf(valueTerm, fold(value)))
	}
	return terms
}
