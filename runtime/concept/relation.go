package concept

import (
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/document"
)

// paraphrases are other ways to say the common relations, less their hedges.
var paraphrases = map[string]string{
	"IsA":          "kind of|type of|subclass of|sub class of|sort of|type",
	"InstanceOf":   "example of",
	"Category":     "belongs to category of|belong to category of|belongs to category|in category|class of|order of|family of|genus of|phylum of|kingdom of",
	"RelatedTo":    "related|relates to|associated with|see also",
	"AtLocation":   "you likely to find in|you likely to find on|you likely to find at|found in|found on|found at|can be found in|can be found at|can be in|can be at|located in|located at|location|lives in|live in|somewhere can be|somewhere can be on|somewhere can be in|somewhere can be at",
	"LocationOf":   "something you find|something you find at|something you find in|something you find on|something you might find",
	"UsedFor":      "for|used to|can be used for|can be used to|may be used to|may be used for|you can use to|you can use for|use|purpose",
	"CapableOf":    "can|able to",
	"NotCapableOf": "cannot|can not|can't",
	"HasA":         "has|have|has part|have part|contains|contain|can have|may have|can contain|may contain|includes",
	"HasProperty":  "can be|may be|property",
	"MadeOf":       "made from|made with|made out of|material",
	"Desires":      "wants|want|wants to|want to|likes|likes to|like to|desire",
	"CreatedBy":    "made by|creator",
	"Causes":       "cause|leads to",
	"Synonym":      "same as|called|known as",
	"LocatedNear":  "near|things that found together and",
}

var hedges = set("is are a an the usually often sometimes generally typically commonly also")

// plain is a relation's words, without the hedges.
func plain(relation string) string {
	words := strings.Fields(strings.ToLower(document.RelationWords(relation)))
	switch telling := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return hedges[w] }); {
	case len(telling) > 0:
		return strings.Join(telling, " ")
	case slices.Contains(words, "a") || slices.Contains(words, "an"):
		return "is a"
	}
	return "is"
}

var canonical = func() map[string]string {
	names := map[string]string{}
	for _, name := range document.ConceptNetRelations() {
		names[plain(name)] = name
	}
	for name, phrases := range paraphrases {
		names[plain(name)] = name
		for phrase := range strings.SplitSeq(phrases, "|") {
			names[phrase] = name
		}
	}
	return names
}()

// RelationName is ConceptNet's name for a relation if it has one, and otherwise
// the relation's words in lower case: "is used for" and "used_for" are "UsedFor".
func RelationName(relation string) string {
	words := plain(relation)
	if name, ok := canonical[words]; ok {
		return name
	}
	return words
}
