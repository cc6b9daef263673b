package main

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// place is where the fields under a path are listed.
type place struct {
	path, title, link string
	schema            schema
}

// reference knows the tables that the pages ask for, and the objects listed so far.
type reference struct{ tables, listed []place }

// foreign fields have Kubernetes' own types, which its manual describes.
var foreign = []string{"conditions", "tolerations"}

// element is the schema of a list's items, or else s.
func element(s schema) schema {
	if s.Items != nil {
		return *s.Items.Schema
	}
	return s
}

func (r *reference) table(of place) string {
	var b strings.Builder
	b.WriteString("\n| Field | Takes | Default | Meaning |\n|---|---|---|---|\n")
	r.rows(&b, of, "", of.schema)
	if rules := rules(of.schema); rules != "" {
		b.WriteString("\n" + strings.TrimSpace(rules) + "\n")
	}
	return b.String() + "\n"
}

func (r *reference) rows(b *strings.Builder, table place, prefix string, parent schema) {
	names := slices.Sorted(maps.Keys(parent.Properties))
	optional := func(name string) bool { return !slices.Contains(parent.Required, name) }
	for _, name := range slices.Concat(slices.DeleteFunc(slices.Clone(names), optional), slices.DeleteFunc(names, func(name string) bool { return !optional(name) })) {
		s := parent.Properties[name]
		path, inner, takes, meaning := prefix+name, element(s), takes(s), meaning(name, s)
		if s.Items != nil {
			path += "[]"
		}
		fallback := ""
		if s.Default != nil && s.Type != "object" {
			fallback = code(s.Default.Raw)
		} else if !optional(name) && !strings.HasSuffix(table.path, ".status") {
			fallback = "required"
		}
		descend := false
		switch other, found := r.elsewhere(inner); {
		case len(inner.Properties) == 0 || slices.Contains(foreign, name):
			meaning += rules(s)
		case len(inner.Properties) == 1 && inner.Properties["name"].Type == "string":
			path, takes = path+".name", cmp.Or(count(s), "string")
		case found:
			meaning += fmt.Sprintf(" See [%s](%s).", other.title, other.link)
		default:
			meaning, descend = meaning+rules(inner), true
			r.listed = append(r.listed, place{title: "`" + path + "`", link: table.link, schema: inner})
		}
		fmt.Fprintf(b, "| `%s` | %s | %s | %s |\n", path, takes, fallback, strings.TrimSuffix(meaning, "."))
		if descend {
			r.rows(b, table, path+".", inner)
		}
	}
}

func (r *reference) elsewhere(s schema) (place, bool) {
	for _, p := range slices.Concat(r.tables, r.listed) {
		if reflect.DeepEqual(p.schema.Properties, s.Properties) {
			return p, true
		}
	}
	return place{}, false
}

func code(json []byte) string { return "`" + strings.Trim(string(json), `"`) + "`" }

func takes(s schema) string {
	number := func(x *float64) string { return strconv.FormatFloat(*x, 'f', -1, 64) }
	switch {
	case len(s.Enum) > 0:
		var values []string
		for _, value := range s.Enum {
			values = append(values, code(value.Raw))
		}
		return strings.Join(values, ", ")
	case s.Minimum != nil && s.Maximum != nil:
		return number(s.Minimum) + " to " + number(s.Maximum)
	case s.Minimum != nil:
		return number(s.Minimum) + " or more"
	case s.Format == "date-time":
		return "time"
	}
	return cmp.Or(count(s), s.Type)
}

// count describes a list or a map, and nothing else.
func count(s schema) string {
	kind, most := "list", s.MaxItems
	if s.AdditionalProperties != nil {
		kind, most = "map", s.MaxProperties
	} else if s.Items == nil {
		return ""
	}
	if most == nil {
		return kind
	}
	return fmt.Sprintf("%s of up to %d", kind, *most)
}

// opening is how a Go comment starts: with a name, and then its verb.
var opening = regexp.MustCompile(`^(\w+) (?:is |are |(\w+s) |(say|count|replace|address|name) )`)

var markup = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`)

// meaning is a field's Go comment, less the name that it starts with.
func meaning(name string, s schema) string {
	text := strings.Join(strings.Fields(cmp.Or(s.Description, element(s).Description)), " ")
	if m := opening.FindStringSubmatch(text); m != nil && (strings.EqualFold(m[1], name) || strings.EqualFold(m[1], name+"Source")) {
		text = text[len(m[0]):]
		if verb := m[2] + m[3]; verb != "" {
			text = verb + " " + text
		}
		text = sentence(text)
	}
	return markup.Replace(text)
}

// rules are the messages of a schema's CEL rules, each after a space.
func rules(s schema) (text string) {
	for _, rule := range s.XValidations {
		text += " " + markup.Replace(sentence(rule.Message)) + "."
	}
	return text
}

// sentence gives a capital to a first word that is plain, unlike a field's name or a URL.
func sentence(text string) string {
	if word, _, _ := strings.Cut(text, " "); word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz,") == "" {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}
