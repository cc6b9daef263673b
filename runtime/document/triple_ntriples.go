package document

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

type termKind uint8

const (
	iri termKind = iota
	blankNode
	literal
)

// rdfTerm has its escapes undone. A literal's datatype is not kept.
type rdfTerm struct {
	text, language string
	kind           termKind
}

// parseStatement parses a line of N-Triples. A comment gives no terms.
func parseStatement(line string) ([]rdfTerm, error) {
	rest := trim(line)
	if rest == "" || rest[0] == '#' {
		return nil, nil
	}
	if strings.HasPrefix(rest, "@prefix") || strings.HasPrefix(rest, "PREFIX") {
		return nil, errors.New("this is Turtle; convert the file to N-Triples")
	}
	terms := make([]rdfTerm, 3)
	for i, role := range []string{"subject", "predicate", "object"} {
		var err error
		if terms[i], rest, err = parseTerm(rest); err != nil {
			return nil, fmt.Errorf("its %s %w", role, err)
		}
		rest = strings.TrimLeft(rest, " \t")
	}
	after, stopped := strings.CutPrefix(rest, ".")
	switch after = strings.TrimLeft(after, " \t"); {
	case terms[0].kind == literal:
		return nil, errors.New("its subject is a literal")
	case terms[1].kind != iri:
		return nil, errors.New("its predicate is not an <IRI>")
	case !stopped:
		return nil, errors.New("no full stop follows its object")
	case after != "" && after[0] != '#':
		return nil, errors.New("text follows its full stop; a triple is one line")
	}
	return terms, nil
}

// parseTerm's errors follow the name of the term's role.
func parseTerm(text string) (t rdfTerm, rest string, err error) {
	switch {
	case strings.HasPrefix(text, "<"):
		end := 1 + strings.IndexAny(text[1:], "<> \t")
		if end < 2 || text[end] != '>' {
			return t, "", errors.New("is an IRI that is empty, holds a space, or has no closing >")
		}
		t.text, err = unescapeRDF(text[1:end])
		return t, text[end+1:], err
	case strings.HasPrefix(text, "_:"):
		end := strings.IndexAny(text+" ", " \t<\"#")
		if t.text = strings.TrimRight(text[2:end], "."); t.text == "" {
			return t, "", errors.New("is a blank node with no name")
		}
		t.kind = blankNode
		return t, text[2+len(t.text):], nil
	case strings.HasPrefix(text, `"`):
		return parseLiteral(text)
	case text == "" || text[0] == '.':
		return t, "", errors.New("is missing")
	}
	return t, "", errors.New(`is not an <IRI>, a _:blank node or a "literal"`)
}

func parseLiteral(text string) (t rdfTerm, rest string, err error) {
	end := 1
	for ; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) {
		return t, "", errors.New("has no closing quote")
	}
	t.kind, rest = literal, text[end+1:]
	if t.text, err = unescapeRDF(text[1:end]); err != nil {
		return t, "", err
	}
	if tag, ok := strings.CutPrefix(rest, "@"); ok {
		end := strings.IndexAny(tag+" ", " \t.")
		if end == 0 {
			return t, "", errors.New("has an empty language tag")
		}
		t.language, rest = strings.ToLower(tag[:end]), tag[end:]
	} else if datatype, ok := strings.CutPrefix(rest, "^^"); ok {
		if !strings.HasPrefix(datatype, "<") {
			return t, "", errors.New("has a datatype that is not an <IRI>")
		}
		_, rest, err = parseTerm(datatype)
	}
	return t, rest, err
}

func unescapeRDF(text string) (string, error) {
	if !strings.Contains(text, `\`) {
		return text, nil
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if b.WriteString(before); !found {
			return b.String(), nil
		}
		after = cmp.Or(after, " ")
		if i := strings.IndexByte(`tbnrf"'\`, after[0]); i >= 0 {
			b.WriteByte("\t \n\r\f\"'\\"[i])
			text = after[1:]
			continue
		}
		digits := 4 * (1 + strings.IndexByte("uU", after[0]))
		code, err := strconv.ParseUint(after[1:min(len(after), 1+digits)], 16, 31)
		if err != nil || len(after) <= digits || code == 0 || !utf8.ValidRune(rune(code)) {
			return "", errors.New(`has a backslash that begins no escape of a character; write \\ for a backslash`)
		}
		b.WriteRune(rune(code))
		text = after[1+digits:]
	}
}
