package knowledge

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/photo"
)

// finder finds the picture files that documents name. Only listed files can be
// found, so a document reaches nothing outside the sources.
type finder struct {
	pictures []*listed
	// byPath has them by folded name, and byName by that of their last part, with and without its extension.
	byPath, byName map[string][]*listed
}

func newFinder(files []*listed) *finder {
	f := &finder{byPath: map[string][]*listed{}, byName: map[string][]*listed{}}
	for _, file := range files {
		if isPicture(file.Name) {
			f.add(file)
		}
	}
	return f
}

func (f *finder) add(file *listed) {
	name := fold(file.Name)
	f.pictures, f.byPath[name] = append(f.pictures, file), append(f.byPath[name], file)
	for _, last := range []string{path.Base(name), stem(name)} {
		f.byName[last] = append(f.byName[last], file)
	}
}

// find returns nil for an embedded picture.
func (f *finder) find(in *listed, s showing) (*listed, error) {
	if s.Ref == "" {
		return nil, nil
	}
	ref := strings.ReplaceAll(s.Ref, `\`, "/")
	spellings, shown, web := []string{ref}, s.Ref, false
	if u, err := url.Parse(ref); err == nil {
		if spellings, web = append(spellings, u.Path), u.Host != ""; web {
			shown = u.Host + u.Path // the rest may be a credential
		}
	}
	for _, ref := range spellings {
		for _, name := range []string{path.Join(path.Dir(in.Name), ref), path.Join(in.From, ref)} {
			if files := f.byPath[fold(name)]; len(files) > 0 && !web {
				return files[max(0, slices.IndexFunc(files, func(file *listed) bool { return file.Name == name }))], nil
			}
		}
	}
	// A spreadsheet seldom says in which folder its pictures lie now.
	if s.Document != s.Source {
		for _, ref := range spellings {
			if files := closest(f.byName[fold(path.Base(ref))], fold(ref)); len(files) == 1 {
				return files[0], nil
			} else if len(files) > 1 {
				return nil, fmt.Errorf("the picture %.200q may be %s or %s; give its path", shown, files[0].Name, files[1].Name)
			}
		}
	}
	if web {
		return nil, fmt.Errorf("the picture %.200q is on the web, and is not fetched", shown)
	}
	return nil, fmt.Errorf("the picture %.200q is missing: it is no %s file of the sources", shown, photo.Formats)
}

// closest keeps the files whose folders end most like that of ref.
func closest(files []*listed, ref string) (best []*listed) {
	most := 0
	for _, f := range files {
		shared := 0
		for a, b := path.Dir(fold(f.Name)), path.Dir(ref); len(a) > 1 && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
			shared++
		}
		if shared > most {
			best, most = nil, shared
		}
		if shared == most {
			best = append(best, f)
		}
	}
	return best
}
