package document

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxFrontMatter = 64 << 10

// frontMatter splits off a leading block of YAML or TOML, and returns its title
// and its other scalars. It reads line by line, since much real front matter is
// not valid YAML.
func frontMatter(markdown string) (title string, metadata map[string]string, body string) {
	opening, rest, _ := strings.Cut(strings.TrimLeft(markdown, "\n"), "\n")
	fence := strings.TrimSpace(opening)
	separator := map[string]string{"---": ":", "+++": "="}[fence]
	if separator == "" {
		return "", nil, markdown
	}
	read, fields, nested := 0, 0, false
	for line := range strings.Lines(rest) {
		read += len(line)
		line = strings.TrimRight(line, " \t\n")
		key, value, isField := strings.Cut(line, separator)
		key = strings.TrimRight(key, " ")
		nested = nested || strings.HasPrefix(line, "[") // a table of TOML
		switch {
		case line == fence || line == "...":
			return title, metadata, rest[read:]
		case isField && !strings.Contains(key, " "):
			fields++
			switch {
			case len(value) >= MaxMetadataBytes:
			case strings.EqualFold(key, "title"):
				if yaml.Unmarshal([]byte(value), &title) != nil {
					title = strings.TrimSpace(value)
				}
			case !nested && read <= maxFrontMatter && strings.IndexAny(key, "\t#") != 0:
				metadata = withMetadata(metadata, strings.Trim(key, `"'`), yamlScalar(value))
			}
		case read > maxFrontMatter, fields == 0 && line != "" && line[0] != '#':
			return "", nil, markdown // the fence was a rule above ordinary text
		}
	}
	return "", nil, markdown
}

// yamlScalar returns a value as it is written, without its quotes. It returns
// nothing for a list or a map.
func yamlScalar(value string) string {
	if value = strings.TrimSpace(value); strings.IndexAny(value, "[{") == 0 {
		return ""
	}
	var scalar string
	if yaml.Unmarshal([]byte(value), &scalar) != nil {
		return value
	}
	return scalar
}
