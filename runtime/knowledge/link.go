package knowledge

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/source"
)

var (
	placeholder      = regexp.MustCompile(`\{[^{}]*\}`)
	knownPlaceholder = regexp.MustCompile(`^\{(path|revision|id|page|line|row)\}$`)
)

// checkLink refuses a template that a passage's own text could turn into a script or send to another host.
func checkLink(template string) error {
	if template == "" {
		return nil
	}
	for _, p := range placeholder.FindAllString(template, -1) {
		if !knownPlaceholder.MatchString(p) {
			return fmt.Errorf("the link template has %s; use {path}, {revision}, {id}, {page}, {line} or {row}", p)
		}
	}
	if u, err := url.Parse(template); err != nil || u.Scheme != "file" && u.Host == "" || u.Scheme == "" || u.User != nil {
		return errors.New("the link template must be a URL such as https://example.org/docs/{path}, with no password and no placeholder in its host")
	}
	return nil
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// withRevision fills in the last part of a revision such as main@sha1:4f2a.
func withRevision(template, revision string) string {
	revision = source.Upstream(revision)
	return strings.ReplaceAll(template, "{revision}", escape(revision[strings.LastIndexAny(revision, ":@")+1:]))
}

// sourceOf returns the source whose name leads that file's.
func (m *manifest) sourceOf(file string) (found sourceEntry) {
	for _, s := range m.Sources {
		if len(s.Name) >= len(found.Name) && (s.Name == "" || strings.HasPrefix(file+"/", s.Name+"/")) {
			found = s
		}
	}
	return found
}

// link returns the URL of a place in a document, or "" if its source has no
// template. A fragment that names a kind of place that the file lacks is left out.
func (m *manifest) link(file, id string, at document.Place) string {
	s := m.sourceOf(file)
	if s.Link == "" {
		return ""
	}
	values := map[string]string{"{path}": strings.ReplaceAll(escape(within(s.Name, file)), "%2F", "/"), "{id}": escape(id)}
	for key, n := range map[string]int{"{page}": at.Page, "{line}": at.Line, "{row}": at.Row} {
		if n > 0 {
			values[key] = strconv.Itoa(n)
		}
	}
	whole := true
	fill := func(template string) string {
		whole = true
		return placeholder.ReplaceAllStringFunc(template, func(key string) string {
			whole = whole && values[key] != ""
			return values[key]
		})
	}
	address, fragment, _ := strings.Cut(s.Link, "#")
	if address, fragment = fill(address), fill(fragment); whole && fragment != "" {
		address += "#" + fragment
	}
	return address
}
