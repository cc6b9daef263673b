package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/remote"
)

// reading is what an index remembers of the flags, so that a later call without
// them does not store a file or a column that was left out.
type reading struct {
	Include []string        `json:"include,omitempty"`
	Exclude []string        `json:"exclude,omitempty"`
	Link    string          `json:"link,omitempty"`
	Table   knowledge.Table `json:"table,omitzero"`
}

func isZero[T any](v T) bool { return reflect.ValueOf(v).IsZero() }

// sourceFlags say how the files, folders and URLs of a command are read.
type sourceFlags struct {
	reading
	credentials       string
	allowEmpty, reset bool
}

func (f *sourceFlags) register(cmd *cobra.Command) {
	flags, t := cmd.Flags(), &f.Table
	flags.StringArrayVar(&f.Include, "include", nil, "read only the files that match a pattern; repeat it for more")
	flags.StringArrayVar(&f.Exclude, "exclude", nil, "leave out the files that match a pattern; repeat it for more")
	flags.StringVar(&f.Link, "link", "", "a template for each passage's URL, such as https://example.org/{path}#page={page}")
	flags.StringVar(&t.Sheet, "sheet", "", "the one sheet of each workbook to read")
	flags.StringVar(&t.ID, "id-column", "", "the column that identifies a row; once any column is named, the others are not stored")
	flags.StringVar(&t.Title, "title-column", "", "the column that names a row's subject")
	flags.StringArrayVar(&t.Text, "text-column", nil, "a column to search and read; repeat it for more")
	flags.StringArrayVar(&t.Pictures, "picture-column", nil, "a column that names pictures; repeat it for more")
	flags.StringArrayVar(&t.Metadata, "metadata-column", nil, "a column to filter on; repeat it for more")
	flags.BoolVar(&t.Uncut, "uncut", false, "take each row or JSON record for one passage, under its own id")
	flags.StringArrayVar(&t.Files, "tables", nil, "a pattern for the files that the sheet and columns apply to (default all)")
	flags.StringVar(&f.credentials, "credentials", "", "a folder with a file for each key of a remote source's credentials")
	flags.BoolVar(&f.allowEmpty, "allow-empty", false, "let a source that has turned up empty remove its knowledge")
	flags.BoolVar(&f.reset, "reset", false, "forget the patterns, link and columns that the index remembers")
}

// recall takes from the index each setting that the flags leave out.
func (f *sourceFlags) recall(dir string, stderr io.Writer) error {
	var was reading
	if settings := knowledge.ReadSettings(dir); settings != nil && !f.reset {
		if err := json.Unmarshal(settings, &was); err != nil {
			return fmt.Errorf("reading the settings of index %s: %w; give them again, with --reset", dir, err)
		}
	}
	t, old := &f.Table, was.Table
	var recalled []string
	take := func(what string, given, remembered bool, set func()) {
		if !given && remembered {
			set()
			recalled = append(recalled, what)
		}
	}
	columns := func(t knowledge.Table) bool {
		t.Files, t.Sheet, t.Uncut = nil, "", false
		return !isZero(t)
	}
	take("--include", f.Include != nil, was.Include != nil, func() { f.Include = was.Include })
	take("--exclude", f.Exclude != nil, was.Exclude != nil, func() { f.Exclude = was.Exclude })
	take("--link", f.Link != "", was.Link != "", func() { f.Link = was.Link })
	take("--tables", t.Files != nil, old.Files != nil, func() { t.Files = old.Files })
	take("--sheet", t.Sheet != "", old.Sheet != "", func() { t.Sheet = old.Sheet })
	take("--uncut", t.Uncut, old.Uncut, func() { t.Uncut = true })
	take("columns", columns(*t), columns(old), func() { old.Files, old.Sheet, old.Uncut = t.Files, t.Sheet, t.Uncut; *t = old })
	if len(recalled) > 0 {
		fmt.Fprintf(stderr, "keeping the index's earlier %s; --reset forgets them\n", strings.Join(recalled, ", "))
	}
	return nil
}

// feed returns the feed of an index in dir from those arguments, which it checks.
func (f *sourceFlags) feed(args []string, dir string, stderr io.Writer) (*feed, error) {
	fd := &feed{dir: dir, label: "the knowledge"}
	if !isZero(f.reading) {
		fd.opts.Settings, _ = json.Marshal(f.reading) // strings always encode
	}
	var paths []string
	var specs []source.Spec
	for _, arg := range args {
		switch spec, isRemote, err := source.Parse(arg); {
		case err != nil:
			return nil, err
		case isRemote:
			spec.Include, spec.Exclude = f.Include, f.Exclude
			specs = append(specs, spec)
		default:
			paths = append(paths, arg)
		}
	}
	access, err := remoteOptions(f.credentials, stderr, specs...)
	if err != nil {
		return nil, err
	}
	how := knowledge.Reading{Link: f.Link, AllowEmpty: f.allowEmpty}
	if !isZero(f.Table) {
		how.Tables = []knowledge.Table{f.Table}
	}
	if err := cmp.Or(how.Check(), source.CheckPatterns(f.Include), source.CheckPatterns(f.Exclude)); err != nil {
		return nil, err
	}
	fd.remote = len(specs) > 0
	fd.local = func() ([]knowledge.Source, error) {
		sources, err := knowledge.Paths(paths, fd.dir, len(specs) > 0)
		for i := range sources {
			sources[i].Files, sources[i].Reading = source.Filter(sources[i].Files, f.Include, f.Exclude), how
		}
		return sources, err
	}
	fd.open = func() ([]knowledge.Source, error) {
		sources, err := fd.takeLocal()
		for i := 0; err == nil && i < len(specs); i++ {
			s := knowledge.Source{Reading: how}
			if s.Link = cmp.Or(s.Link, specs[i].DefaultLink()); len(args) > 1 {
				s.Name = nameFor(specs[i], specs, sources[:len(sources)-i])
			}
			if s.Files, err = remote.Open(specs[i], access); err == nil {
				sources = append(sources, s)
			}
		}
		return sources, err
	}
	// What is wrong with the knowledge is found before a model is downloaded.
	sources, err := fd.open()
	return fd, errors.Join(err, closeSources(sources))
}

// nameFor is a remote source's default name, with a hash of its address if another source has that too.
func nameFor(spec source.Spec, remotes []source.Spec, locals []knowledge.Source) string {
	name := spec.DefaultName()
	if slices.ContainsFunc(locals, func(s knowledge.Source) bool { return s.Name == name }) ||
		slices.ContainsFunc(remotes, func(s source.Spec) bool { return s.DefaultName() == name && !reflect.DeepEqual(s, spec) }) {
		name += "-" + bundle.Short(bundle.DigestOf(spec))[:6]
	}
	return name
}

// remoteOptions reads a folder of credentials, which may go to one server only.
func remoteOptions(credentials string, stderr io.Writer, specs ...source.Spec) (opts remote.Options, err error) {
	opts = remote.Options{Ambient: true, Log: stderr}
	if credentials == "" {
		return opts, nil
	}
	servers := map[string]bool{}
	for _, spec := range specs {
		u, err := url.Parse(spec.String())
		if err != nil {
			return opts, err
		}
		if spec.Bucket != nil {
			u.Host = spec.Bucket.Endpoint
		}
		servers[u.Scheme+"://"+u.Host] = true
	}
	if len(servers) != 1 {
		return opts, fmt.Errorf("credentials are for one remote server, and %d are named; for several, use a KnowledgeBase with `serve -f`", len(servers))
	}
	opts.Secret, err = remote.ReadSecret(credentials)
	return opts, err
}

func closeSources(sources []knowledge.Source) (err error) {
	for _, s := range sources {
		err = errors.Join(err, s.Files.Close())
	}
	return err
}

// absolute names the arguments alike from any working folder, and in any order.
func absolute(args []string) ([]string, error) {
	names := slices.Clone(args)
	for i, arg := range args {
		if _, isRemote, _ := source.Parse(arg); !isRemote {
			var err error
			if names[i], err = filepath.Abs(arg); err != nil {
				return nil, err
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
