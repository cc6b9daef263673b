package document

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// conceptNetSentences say each of ConceptNet's relations of a head H and a tail T.
// Its concepts have no articles, and its activities are bare verbs.
var conceptNetSentences = map[string]string{
	"Antonym":                   "H is the opposite of T",
	"AtLocation":                "H can be found in or at T",
	"CapableOf":                 "H can T",
	"Causes":                    "H causes T",
	"CausesDesire":              "H makes you want to T",
	"CreatedBy":                 "H is created by T",
	"DefinedAs":                 "H is defined as T",
	"DerivedFrom":               "H is derived from T",
	"DesireOf":                  "H wants T",
	"Desires":                   "H wants T",
	"DistinctFrom":              "H is distinct from T",
	"Entails":                   "H entails T",
	"EtymologicallyDerivedFrom": "the word H comes from T",
	"EtymologicallyRelatedTo":   "the word H has the same origin as T",
	"FormOf":                    "H is a form of the word T",
	"HasA":                      "H has T",
	"HasContext":                "the word H is used in the context of T",
	"HasFirstSubevent":          "when you H, the first thing you do is T",
	"HasLastSubevent":           "when you H, the last thing you do is T",
	"HasPrerequisite":           "before you H, you need T",
	"HasProperty":               "H is T",
	"HasSubevent":               "when you H, one thing that happens is T",
	"InheritsFrom":              "H is a kind of T",
	"InstanceOf":                "H is an instance of T",
	"IsA":                       "H is a kind of T",
	"LocatedNear":               "H is found near T",
	"LocationOfAction":          "H is done at T",
	"MadeOf":                    "H is made of T",
	"MannerOf":                  "H is a way to T",
	"MotivatedByGoal":           "a reason to H is T",
	"NotCapableOf":              "H cannot T",
	"NotDesires":                "H does not want T",
	"NotHasA":                   "H does not have T",
	"NotHasProperty":            "H is not T",
	"NotIsA":                    "H is not a kind of T",
	"NotMadeOf":                 "H is not made of T",
	"NotUsedFor":                "H is not used for T",
	"ObstructedBy":              "H is prevented by T",
	"PartOf":                    "H is part of T",
	"ReceivesAction":            "H can be T",
	"RelatedTo":                 "H is related to T",
	"SimilarTo":                 "H is similar to T",
	"SymbolOf":                  "H is a symbol of T",
	"Synonym":                   "H means the same as T",
	"UsedFor":                   "H is used for T",
}

// otherSentences are for RDF's own relations, and for the frames of Open Mind
// Common Sense, whose ends stood within the phrase.
var otherSentences = map[string]string{
	"a":                             "H is a kind of T",
	"type":                          "H is a kind of T",
	"sub class of":                  "H is a kind of T",
	"subclass of":                   "H is a kind of T",
	"same as":                       "H is the same as T",
	"see also":                      "H is related to T",
	"name":                          "H is called T",
	"pref label":                    "H is called T",
	"alt label":                     "H is also called T",
	"label":                         "H is called T",
	"comment":                       "H: T",
	"abstract":                      "H: T",
	"has part":                      "H has T as a part",
	"you are likely to find in":     "you are likely to find H in T",
	"you are likely to find on":     "you are likely to find H on T",
	"you are likely to find at":     "you are likely to find H at T",
	"you can use to":                "you can use H to T",
	"somewhere can be is":           "somewhere H can be is T",
	"kinds of":                      "kinds of H: T",
	"activity can do is":            "an activity H can do is T",
	"when you want to you will use": "when you want to H, you will use T",
}

// sentences has both tables, by their relations' words.
var sentences = func() map[string]string {
	all := maps.Clone(otherSentences)
	for name, sentence := range conceptNetSentences {
		all[RelationWords(name)] = sentence
	}
	return all
}()

// ConceptNetRelations lists the names of ConceptNet's relations.
func ConceptNetRelations() []string { return slices.Sorted(maps.Keys(conceptNetSentences)) }

// RelationWords parts "partOf" and "PART_OF" into "part of". A phrase keeps its letter case.
func RelationWords(relation string) string {
	if strings.Contains(relation, " ") {
		return oneLine(pauses.Replace(relation))
	}
	if strings.HasPrefix(relation, "/") || strings.Contains(relation, ":") { // a path, or rdf:type
		relation = relation[strings.LastIndexAny(relation, "/:#")+1:]
	}
	return strings.ToLower(unjoined(cmp.Or(conceptNetSpelling[strings.ToLower(relation)], relation)))
}

// conceptNetSpelling finds the words in "usedfor".
var conceptNetSpelling = func() map[string]string {
	names := map[string]string{}
	for name := range conceptNetSentences {
		names[strings.ToLower(name)] = name
	}
	return names
}()

var pauses = strings.NewReplacer(",", " ", ":", " ")

// unjoined parts the words of an identifier.
func unjoined(name string) string {
	var b strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		last = r
	}
	return oneLine(nameSpacing.Replace(b.String()))
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// verbs are those that no rule of spelling would know.
	verbs = wordSet(`is are was were be has have had can cannot could may might must shall should will would do does did
		eat drink need want like contain use live cause make include require fit belong produce prevent replace prefer hunt
		own grow depend consist weigh wrote won fear chase love hate avoid know hold feed emit connect protect treat ought`)
	adverbs      = wordSet("often usually sometimes generally normally really probably always never only also still heavily mostly rarely")
	prepositions = wordSet("of in on at to for from by with near as than into under over inside behind above below")
	// pluralNouns end as verbs do.
	pluralNouns = wordSet("species series dimensions ingredients coordinates parts notes calories symptoms colors colours materials")
)

// frame is the sentence for a relation that no table has: a verb stands between
// the ends, "located in" gets its "is", and a noun such as "torque" is the head's.
func frame(relation string) (before, between string) {
	words := strings.Fields(strings.ToLower(relation))
	if len(words) == 0 {
		return "", relation
	}
	first, last := words[0], words[len(words)-1]
	endsInS := strings.HasSuffix(first, "s") && !strings.HasSuffix(first, "ss") && !strings.HasSuffix(first, "us") && !pluralNouns[first]
	switch lead, _ := strings.CutSuffix(relation, " is"); {
	case lead != relation && first == "something":
		return lead + " ", "is"
	case lead != relation && prepositions[words[len(words)-2]]:
		return "the " + lead + " ", "is"
	case len(words) > 3 && !prepositions[last] || verbs[first] || adverbs[first] || endsInS || last == "than" && len(words) > 2 && first != "more" && first != "less":
		return "", relation
	case last == "of" && len(words) == 2 && !strings.HasSuffix(first, "ed"):
		return "", "is the " + relation
	case prepositions[last] || strings.HasSuffix(first, "ing") && len(words) == 1:
		return "", "is " + relation
	case strings.HasSuffix(last, "ed") && !strings.HasSuffix(last, "eed") && len(words) == 1:
		return "", relation
	}
	return "the " + relation + " of ", "is"
}

// Sentence says the triple in English.
func (t Triple) Sentence() string {
	relation := RelationWords(t.Relation)
	if known, ok := sentences[strings.ToLower(relation)]; ok {
		before, rest, _ := strings.Cut(known, "H")
		between, after, _ := strings.Cut(rest, "T")
		return asSentence(before + t.Head + between + t.Tail + after)
	}
	before, between := frame(cmp.Or(relation, t.Relation))
	return asSentence(before + t.Head + " " + between + " " + t.Tail)
}

// asSentence adds a capital and a full stop. A name such as iPod keeps its letters.
func asSentence(text string) string {
	if text == "" {
		return ""
	}
	if first, _, _ := strings.Cut(text, " "); !strings.ContainsFunc(first, unicode.IsUpper) {
		r, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(r)) + text[size:]
	}
	if !strings.ContainsAny(text[len(text)-1:], ".!?") {
		text += "."
	}
	return text
}
