package document

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// triplesOf gives each passage as "line head|relation|tail", and each fault.
func triplesOf(source, data string) (triples, faults []string) {
	passages, errs := readAll(source, data)
	for _, p := range passages {
		if p.Triple == nil {
			triples = append(triples, p.Content())
		} else {
			triples = append(triples, fmt.Sprintf("%d %s|%s|%s", p.Line, p.Triple.Head, p.Triple.Relation, p.Triple.Tail))
		}
	}
	for _, err := range errs {
		faults = append(faults, err.Error())
	}
	return triples, faults
}

func TestTriplesAsPeopleSaveThemReadAlike(t *testing.T) {
	want := []Triple{{"cat", "IsA", "pet"}, {"ice cream", "made of", "milk, sugar"}}
	for name, data := range map[string]string{
		"a.tsv":           "head\trelation\ttail\ncat\tIsA\tpet\nice cream\tmade of\tmilk, sugar\n",
		"bare.tsv":        "cat\tIsA\tpet\nice_cream\tmade of\tmilk, sugar",
		"bare.csv":        "cat, IsA, pet\r\n\r\n# a remark, of, mine\r\nice cream, made of, \"milk, sugar\"\r\n",
		"weights.tsv":     "cat\tIsA\tpet\t2.5\nice cream\tmade of\tmilk, sugar\t1\n",
		"uris.tsv":        "/c/en/cat/n\t/r/IsA\t/c/en/pet\n/c/en/ice_cream\tmade of\tmilk, sugar\n",
		"excel.csv":       "\ufeffsep=;\nOur facts;;\n;;\nSubject;Predicate;Object;\ncat;IsA;pet;\nSubject;Predicate;Object\nice cream;made of;milk, sugar;\n",
		"hint.csv":        "sep=;\ncat;IsA;pet\nice cream;made of;milk, sugar\n",
		"titled.csv":      "Pets, food, and so on\n\nhead,relation,tail\ncat,IsA,pet\nice cream,made of,\"milk, sugar\"\n",
		"order.csv":       "REL|Target|Source\nIsA|pet|cat\nmade of|milk, sugar|ice cream\n",
		"more.tsv":        "id\thead\trelation\ttail\tby\n1\tcat\tIsA\tpet\n2\tice cream\tmade of\tmilk, sugar\tus\n",
		"packed.TSV.gz":   gzipped("cat\tIsA\tpet\nice cream\tmade of\tmilk, sugar\n"),
		"really-tabs.csv": "cat\tIsA\tpet\nice cream\tmade of\tmilk, sugar\n",
	} {
		passages, errs := readAll(name, data)
		require.Empty(t, errs, name)
		var got []Triple
		for _, p := range passages {
			require.NotNil(t, p.Triple, name)
			got = append(got, *p.Triple)
		}
		assert.Equal(t, want, got, name)
	}
	passages, _ := readAll("more.tsv", "head\trelation\ttail\tby\ncat\tIsA\tpet\tus\n")
	assert.Equal(t, map[string]string{"by": "us"}, passages[0].Metadata)
}

func TestFilesWithNoHeaderAreKnownByTheirRelations(t *testing.T) {
	for _, data := range []string{
		"raccoon,eats,fruit",
		"pump,IsA,machine\nvalve,colour,red\nseal,material,rubber",
		"raccoon,lives in,forest\nraccoon,colour,grey\nraccoon,has,a mask",
		"pump,torque,18 Nm\nvalve,part_of,pump\nvalve,hasColour,red",
		"Paris,capital_of,France\nRome,LOCATED_IN,Italy",
		"trumpet,you are likely to find in,jazz club\nlipstick,is for,lips\nbus,can,drive",
	} {
		passages, errs := readAll("a.csv", data)
		require.Empty(t, errs)
		assert.Len(t, passages, strings.Count(data, "\n")+1, data)
		assert.NotNil(t, passages[0].Triple, data)
	}
	for data, want := range map[string]bool{"valve,colour,red\nseal,material,rubber": true, "Player,Team,Triples\nAnn,Owls,12\nBob,Cats,9": false} {
		passages, _ := readAll("2024-Triples.csv", data)
		assert.Equal(t, want, passages[0].Triple != nil, data)
	}
}

func TestAnOrdinaryTableIsNotTriples(t *testing.T) {
	for _, data := range []string{
		"Name,Type,Price\nM6,bolt,0.10\nM8,bolt,0.12",
		"animal,diet,home\nlion,eats,savanna\ncow,eats,farm\ncat,eats,house",
		"Name,Relationship,Phone\nAnn,sister of,555\nBob,father of,556",
		"animal,diet,food,notes\nlion,eats,meat,\ncow,eats,grass,",
		"Tool,Used for,Price\nwrench,tightening,9",
		"Symptom,Causes,Fix\nleak,worn seal,replace it",
		"From,Relation,To,Fare\nBonn,RE5,Mainz,19",
		"Subject,Teacher,Object\nArt,Ann,vase",
		"cola,can,330 ml\nbeer,can,500 ml",
		"Smith,Will,actor\nJones,May,singer",
		"Ann,checked in,Monday\nBob,checked in,Tuesday",
		"hammer,tools,red\nnail,parts,grey",
		"M6,in stock,yes\nM8,on order,no",
		"shirt,can be washed warm,blue\ncoat,must be dry cleaned,red",
		"Term 1,Term 2,Term 3\nsubject,predicate,object",
		"cat,IsA,pet,since 1990,yes\ndog,IsA,pet,since 1980,no",
	} {
		passages, _ := readAll("a.csv", data)
		require.NotEmpty(t, passages, data)
		assert.False(t, slices.ContainsFunc(passages, func(p Passage) bool { return p.Triple != nil || p.Row == 0 }), data)
	}
	mapped := readWhole(t, "a.csv", "head,relation,tail\ncat,IsA,secret", Table{Text: []string{"head"}})
	assert.Equal(t, "a: head: cat", mapped.contents(), "a mapping holds, since it may keep a column out")
}

func TestAMalformedTripleCostsOnlyItself(t *testing.T) {
	const edge = "/a/[/r/IsA/,/c/en/%[1]s/,/c/en/pet/]\t/r/IsA\t/c/en/%[1]s\t/c/en/pet\t{}\n"
	for _, c := range []struct {
		source, good string
		bad          map[string]string
	}{
		{"a.tsv", "%s\tIsA\tpet\n", map[string]string{
			"owl\tIsA": "2 cells", "owl IsA bird": "with tabs", "owl\tIsA\tbird\tof prey": "4 cells", "owl\t\tbird": "relation is empty",
			"\tIsA\tbird": "head is empty", "\"owl\tIsA\tbird": "quote is opened", "caf\xe9\tIsA\tplace": "not UTF-8", "a\x00\tIsA\tb": "not UTF-8",
			strings.Repeat("x", 600) + "\tIsA\tword": "head is longer", strings.Repeat("x", MaxRecordBytes+9): "longer than the limit",
		}},
		{"a.csv", edge, map[string]string{
			"/a/[/r/IsA/,/c/en/owl/,/c/en/bird/]\t/r/IsA\t/c/en/owl": "3 of the 5 cells", "/a/[]\tIsA\t/c/en/owl\t/c/en/bird\t{}": "/r/",
			"/a/[]\t/r/IsA\towl\t/c/en/bird\t{}": "not a concept", "/a/[]\t/r/IsA\t/c/en/owl\t/c/en/bird\t{\"weight": "JSON",
		}},
		{"a.nt", "<x:%s> <x:IsA> <x:pet> .\n", map[string]string{
			"<x:a> <x:b> <x:c>": "no full stop", "<x:a> <x:b> .": "object is missing", `<x:a> <x:b> "c .`: "closing quote", "<x:a b> <x:b> <x:c> .": "holds a space",
			`"a" <x:b> <x:c> .`: "subject is a literal", "<x:a> _:b <x:c> .": "predicate is not", `<x:a> <x:b> "\q" .`: "backslash", `<x:a> <x:b> "\uD800" .`: "backslash",
			`<x:a> <x:b> "\u00" .`: "backslash", "<x:a> <x:b> <x:c> . <x:a>": "text follows", "@prefix x: <x:> .": "Turtle", "x:a x:b x:c .": "subject is not",
			`<x:a> <x:b> "1"^^int .`: "datatype", `<x:a> <x:b> "c"@ .`: "language", `<x:a> <x:b> "" .`: "tail is empty",
		}},
	} {
		for line, cause := range c.bad {
			for at := range 3 {
				lines := slices.Insert([]string{fmt.Sprintf(c.good, "cat"), fmt.Sprintf(c.good, "dog")}, at, line+"\n")
				if len(line) > csvSampleBytes && at != 1 {
					continue
				}
				triples, faults := triplesOf(c.source, strings.Join(lines, ""))
				numbers := slices.Delete([]int{1, 2, 3}, at, at+1)
				assert.Equal(t, []string{fmt.Sprint(numbers[0], " cat|IsA|pet"), fmt.Sprint(numbers[1], " dog|IsA|pet")}, triples, "%s at %d", cause, at)
				if assert.Len(t, faults, 1, cause) {
					assert.Regexp(t, fmt.Sprintf("^line %d: .*%s", at+1, cause), faults[0])
				}
			}
		}
	}
}

func TestConceptNetsDump(t *testing.T) {
	const dump = `/a/[/r/Antonym/,/c/ab/агыруа/n/,/c/ab/аҧсуа/]	/r/Antonym	/c/ab/агыруа/n	/c/ab/аҧсуа	{"weight": 1.0}
/a/[/r/AtLocation/,/c/en/ice_cream/,/c/en/freezer/]	/r/AtLocation	/c/en/ice_cream	/c/en/freezer	{"surfaceText": "*Something you find in [[a freezer]] is [[ice cream]]", "weight": 2.0}
/a/[/r/ExternalURL/,/c/en/cat/,/http://example.org/Cat/]	/r/ExternalURL	/c/en/cat	http://example.org/Cat	{"weight": 1.0}
/a/[/r/IsA/,/c/en/cat/n/wn/animal/,/c/en/feline/n/]	/r/IsA	/c/en/cat/n/wn/animal	/c/en/feline/n	{"surfaceText": null}
/a/[/r/Synonym/,/c/en/cat/,/c/fr/chat/]	/r/Synonym	/c/en/cat	/c/fr/chat	{"weight": 1.0}
/a/[/r/dbpedia/capital/,/c/en/peru/,/c/en/lima/]	/r/dbpedia/capital	/c/en/peru	/c/en/lima	{"weight": 0.5}
`
	const name = "conceptnet-assertions-5.7.0.csv.gz"
	triples, faults := triplesOf(name, gzipped(dump))
	assert.Empty(t, faults)
	assert.Equal(t, []string{"2 ice cream|AtLocation|freezer", "4 cat|IsA|feline", "6 peru|capital|lima"}, triples)
	assert.Equal(t, "Something you find in a freezer is ice cream.|Cat is a kind of feline.|The capital of peru is lima.", readWhole(t, name, gzipped(dump)).contents())

	for _, separator := range "\t,;" {
		var saved strings.Builder
		w := csv.NewWriter(&saved)
		w.Comma = separator
		for line := range strings.Lines(dump) {
			require.NoError(t, w.Write(strings.Split(strings.TrimSpace(line), "\t")))
		}
		w.Flush()
		again, faults := triplesOf("extract.csv", saved.String())
		assert.Empty(t, faults)
		assert.Equal(t, triples, again, "as a spreadsheet saves it")
	}

	foreign, _, _ := strings.Cut(dump, "\n")
	_, faults = triplesOf("a.csv", foreign)
	assert.Equal(t, []string{"it has no edge between two English concepts, and only those are read"}, faults)
}

const nTriples = `# Labels may follow their use.
<http://x.example/Q1> <http://x.example/P1> <http://dbpedia.org/resource/Caf%C3%A9_au_lait> .
<http://x.example/Q1> <http://www.w3.org/2000/01/rdf-schema#label> "Katze"@de .
<http://x.example/Q1> <http://www.w3.org/2000/01/rdf-schema#label> "cat"@en-GB .
<http://x.example/P1> <http://www.w3.org/2000/01/rdf-schema#label> "drinks" .
<http://x.example/o#Owl> <http://www.w3.org/2000/01/rdf-schema#label> "owl" .
<http://x.example/o#Owl>	<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>	<http://x.example/o#NightBird>.
_:b1<http://x.example/says>"\"who\u00EF\"\n\U0001F989"^^<http://www.w3.org/2001/XMLSchema#string>. # a remark
<urn:part:iPod> <http://x.example/partOf> _:b1.
<urn:part:iPod> <http://x.example/colour> "weiß"@de .
`

func TestNTriples(t *testing.T) {
	triples, faults := triplesOf("a.nt", nTriples+`<x:owl> <x:abstract> "`+strings.Repeat("It hoots. ", 60)+`" .`)
	assert.Empty(t, faults)
	assert.Equal(t, []string{
		"2 cat|drinks|Café au lait", "4 Q1|label|cat", "5 P1|label|drinks", "7 owl|type|Night Bird", `8 b1|says|"whoï" 🦉`, "9 iPod|partOf|b1", "10 iPod|colour|weiß",
	}, triples[:7])
	assert.Equal(t, 60, strings.Count(strings.Join(triples[7:], ""), "hoots"), "a long value is kept as prose")
}

func TestSentences(t *testing.T) {
	for want, triple := range map[string]Triple{
		"Knife is used for cutting.":                 {"knife", "USEDFOR", "cutting"},
		"Before you bake, you need flour.":           {"bake", "HasPrerequisite", "flour"},
		"Cat is a kind of pet.":                      {"cat", "is_a", "pet"},
		"H is a kind of T.":                          {"H", "rdf:type", "T"},
		"You are likely to find cat in house.":       {"cat", "you are likely to find in", "house"},
		"The genus of giraffe is giraffa.":           {"giraffe", "genus of is", "giraffa"},
		"Something you find at sea is seal.":         {"sea", "something you find at is", "seal"},
		"Raccoon eats fruit.":                        {"raccoon", "eats", "fruit"},
		"Sofas are larger than chairs.":              {"sofas", "are", "larger than chairs"},
		"Paris is the capital of France.":            {"Paris", "capital_of", "France"},
		"iPod is designed by Apple Inc.":             {"iPod", "designedBy", "Apple Inc."},
		"The tightening torque of M6 bolt is 18 Nm.": {"M6 bolt", "tighteningTorque", "18 Nm"},
		"The nationality of Ada is British.":         {"Ada", "/people/person/nationality", "British"},
		"Bell invented the telephone.":               {"Bell", "invented", "the telephone"},
		"Étang is bigger than puddle.":               {"étang", "bigger than", "puddle"},
	} {
		assert.Equal(t, want, triple.Sentence())
	}
}

func TestWrittenTriplesComeBackUnderIDsThatIgnoreTheirOrder(t *testing.T) {
	name := rapid.Custom(func(t *rapid.T) string {
		return oneLine(rapid.StringMatching(`[a-zé"][a-z ,;|"\\.<>]{0,8}`).Draw(t, "name"))
	})
	triple := rapid.Custom(func(t *rapid.T) Triple { return Triple{name.Draw(t, "head"), "IsA", name.Draw(t, "tail")} })
	quoted := func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }
	rapid.Check(t, func(t *rapid.T) {
		triples, separator := rapid.SliceOfN(triple, 1, 8).Draw(t, "triples"), rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(t, "separator")
		ids := func(triples []Triple, header string) (ids []string) {
			for _, triple := range triples {
				header += quoted(triple.Head) + separator + triple.Relation + separator + quoted(triple.Tail) + "\n"
			}
			passages, errs := readAll("a.csv", header)
			require.Empty(t, errs)
			require.Len(t, passages, len(triples))
			for i, p := range passages {
				require.Equal(t, &triples[i], p.Triple)
				ids = append(ids, p.ID)
			}
			return ids
		}
		require.ElementsMatch(t, ids(triples, ""), ids(rapid.Permutation(triples).Draw(t, "order"), "head"+separator+"relation"+separator+"tail\n"))
	})
}

func FuzzTriples(f *testing.F) {
	f.Add(nTriples)
	f.Add("cat\tIsA\tpet\n\"a\tb\n#\n/c/en/x\t/r/\t_\n")
	f.Add("/a/[/r/IsA/,/c/en/a/,/c/en/b/]\t/r/IsA\t/c/en/a\t/c/en/b\t{\"surfaceText\": \"[[a]] is\"}\n")
	f.Fuzz(func(t *testing.T, data string) {
		for source, header := range map[string]string{"a.nt": "", "a.csv": "", "a.tsv": "head\trelation\ttail\n"} {
			passages, _ := readAll(source, header+data)
			for _, p := range passages {
				if e := p.Triple; e != nil && (e.Head == "" || e.Relation == "" || e.Tail == "" || p.Line < 1 || blank(p.Text) || !utf8.ValidString(p.Text+e.Head+e.Relation+e.Tail)) {
					t.Fatalf("%s gave %+v, %+v", source, p, e)
				}
			}
		}
	})
}
