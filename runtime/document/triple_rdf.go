package document

import (
	"bufio"
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

var labelPredicates = []string{
	"http://www.w3.org/2000/01/rdf-schema#label", "http://www.w3.org/2004/02/skos/core#prefLabel",
	"http://schema.org/name", "https://schema.org/name", "http://xmlns.com/foaf/0.1/name",
}

// rdfGraph holds a whole file of N-Triples, since a label may follow the
// statements that it gives a name to. Each distinct term is held once.
type rdfGraph struct {
	terms      []rdfTerm
	numbers    map[rdfTerm]int32
	statements []rdfStatement
}

type rdfStatement struct{ subject, predicate, object, line int32 }

func (g *rdfGraph) number(t rdfTerm) int32 {
	n, ok := g.numbers[t]
	if !ok {
		t.text, t.language = strings.Clone(t.text), strings.Clone(t.language)
		n = int32(len(g.terms))
		g.terms, g.numbers[t] = append(g.terms, t), n
	}
	return n
}

func readNTriples(f *file) error {
	g := rdfGraph{numbers: map[rdfTerm]int32{}}
	err := f.eachLine(bufio.NewReader(f.text(MaxNTriplesBytes)), func(line []byte, number int) error {
		terms, err := parseStatement(string(line))
		if len(terms) > 0 {
			g.statements = append(g.statements, rdfStatement{g.number(terms[0]), g.number(terms[1]), g.number(terms[2]), int32(number)})
		}
		return err
	})
	if err != nil {
		return err
	}
	g.numbers = nil
	labels, inEnglish := g.survey()
	name := func(term int32) string {
		if label, ok := labels[term]; ok {
			return g.terms[label].text
		}
		return g.terms[term].name()
	}
	for _, s := range g.statements {
		if g.terms[s.object].foreign() && inEnglish[[2]int32{s.subject, s.predicate}] {
			continue
		}
		t := Triple{name(s.subject), localName(g.terms[s.predicate].text), name(s.object)}
		if _, labelled := labels[s.predicate]; labelled {
			t.Relation = name(s.predicate)
		}
		if label, ok := labels[s.subject]; ok && label == s.object && g.isLabel(s) {
			if t.Head = g.terms[s.subject].name(); g.terms[s.subject].kind == blankNode || strings.EqualFold(unjoined(t.Head), unjoined(t.Tail)) {
				continue // it would say that a cat is called cat
			}
		}
		if err := f.emitTriple(t, "", nil, int(s.line)); err != nil {
			return err
		}
	}
	return nil
}

func (g *rdfGraph) isLabel(s rdfStatement) bool {
	object := g.terms[s.object]
	return object.kind == literal && !blank(object.text) && len(object.text) <= maxNameBytes && slices.Contains(labelPredicates, g.terms[s.predicate].text)
}

// survey chooses each term's label, whatever the order of the lines, and finds
// the subjects and predicates that have a value in English.
func (g *rdfGraph) survey() (labels map[int32]int32, inEnglish map[[2]int32]bool) {
	labels, inEnglish = map[int32]int32{}, map[[2]int32]bool{}
	for _, s := range g.statements {
		object := g.terms[s.object]
		if object.kind == literal && !object.foreign() {
			inEnglish[[2]int32{s.subject, s.predicate}] = true
		}
		if !g.isLabel(s) {
			continue
		}
		at, ok := labels[s.subject]
		if old := g.terms[at]; !ok || old.foreign() && !object.foreign() || old.foreign() == object.foreign() && object.text < old.text {
			labels[s.subject] = s.object
		}
	}
	return labels, inEnglish
}

func (t rdfTerm) foreign() bool {
	return t.language != "" && t.language != "en" && !strings.HasPrefix(t.language, "en-")
}

// name is for a term that has no label.
func (t rdfTerm) name() string {
	if t.kind != iri {
		return t.text
	}
	if _, path, ok := strings.Cut(t.text, "conceptnet.io"); ok {
		if _, name, ok := conceptNetTerm(path); ok {
			return unescaped(name)
		}
	}
	name := strings.TrimPrefix(localName(t.text), "Category:")
	if strings.Contains(name, "_") {
		return strings.ReplaceAll(name, "_", " ")
	}
	// MusicalInstrument is two words, and iPod and McDonald are one.
	words := strings.Fields(unjoined(name))
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) || slices.ContainsFunc(words, func(w string) bool { return len(w) < 3 }) {
		return name
	}
	return strings.Join(words, " ")
}

// localName is the last part of an IRI.
func localName(iri string) string {
	if _, name, ok := strings.Cut(iri, "dbpedia.org/resource/"); ok && name != "" { // it may hold slashes
		return unescaped(name)
	}
	name, separators := strings.TrimRight(iri, "/#"), "/#"
	if !strings.ContainsAny(name, separators) {
		separators = ":"
	}
	return unescaped(cmp.Or(name[strings.LastIndexAny(name, separators)+1:], iri))
}

func unescaped(name string) string {
	if text, err := url.PathUnescape(name); err == nil && checkText([]byte(text)) == nil {
		return text
	}
	return name
}
