// Command fields writes the field references in the manual, from the CRDs. A page
// asks for one with a pair of lines, between which all is replaced:
//
//	<!-- fields: Endpoint.spec.gate -->
//	<!-- end of fields -->
//
// Fields that have a table of their own, on any page, get a link to it. So do
// those that an earlier table has under another name.
package main

//go:generate go run . ../../docs knowledgebase.md model.md endpoint.md releases.md scaling.md

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"unirvqa.io/unirvqa/config/crd"
)

type schema = apiextensionsv1.JSONSchemaProps

var (
	marked  = regexp.MustCompile(`(?s)(<!-- fields: (\S+) -->\n).*?(<!-- end of fields -->)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: fields FOLDER PAGE...")
	}
	if err := write(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func write(folder string, pages []string) error {
	kinds, err := readKinds()
	if err != nil {
		return err
	}
	texts, r := map[string]string{}, reference{}
	for _, page := range pages {
		data, err := os.ReadFile(filepath.Join(folder, page))
		if err != nil {
			return err
		}
		text := string(data)
		texts[page] = text
		for _, at := range marked.FindAllStringSubmatchIndex(text, -1) {
			path, above := text[at[4]:at[5]], heading.FindAllStringSubmatch(text[:at[0]], -1)
			s := kinds
			for name := range strings.SplitSeq(path, ".") {
				s = element(s.Properties[name])
			}
			if len(s.Properties) == 0 || len(above) == 0 {
				return fmt.Errorf("%s: %s has no fields, or stands under no heading", page, path)
			}
			title := above[len(above)-1][1]
			r.tables = append(r.tables, place{path, title, page + "#" + strings.ToLower(strings.ReplaceAll(title, " ", "-")), s})
		}
	}
	next := 0
	for _, page := range pages {
		text := marked.ReplaceAllStringFunc(texts[page], func(old string) string {
			parts := marked.FindStringSubmatch(old)
			next++
			return parts[1] + r.table(r.tables[next-1]) + parts[3]
		})
		if err := os.WriteFile(filepath.Join(folder, page), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// readKinds gives a schema with a property for each kind.
func readKinds() (schema, error) {
	kinds := schema{Properties: map[string]schema{}}
	names, err := fs.Glob(crd.Files, "bases/*.yaml")
	for _, name := range names {
		var def apiextensionsv1.CustomResourceDefinition
		data, err := crd.Files.ReadFile(name)
		if err == nil {
			err = yaml.Unmarshal(data, &def)
		}
		if err != nil {
			return kinds, fmt.Errorf("reading %s: %w", name, err)
		}
		kinds.Properties[def.Spec.Names.Kind] = *def.Spec.Versions[0].Schema.OpenAPIV3Schema
	}
	return kinds, err
}
