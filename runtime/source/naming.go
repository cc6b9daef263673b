package source

import (
	"cmp"
	"net/url"
	"path"
	"strings"
)

// address gives where a checked source lies, with no user, query or fragment.
func (s Spec) address() *url.URL {
	var u *url.URL
	switch {
	case s.Git != nil:
		u, _ = s.Git.Address()
	case s.Bucket != nil:
		u = &url.URL{Scheme: s.Bucket.scheme(), Host: s.Bucket.BucketName, Path: s.Bucket.Prefix}
	case s.HTTP != nil:
		u, _ = url.Parse(s.HTTP.URL)
	case s.OCI != nil:
		u, _ = url.Parse(s.OCI.URL)
	case s.Archive != nil:
		u, _ = url.Parse(s.Archive.URL)
	}
	if u == nil {
		return &url.URL{Path: s.Dir}
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
}

// String names the source for a log or an error. It leaves out a URL's query,
// which may be a signature.
func (s Spec) String() string { return cmp.Or(s.Dir, s.address().String()) }

// DefaultName is the last part of the source's address. It is never empty and has no slash.
func (s Spec) DefaultName() string {
	u := s.address()
	name := path.Base(path.Clean("/" + u.Path))
	if s.Git != nil || s.HTTP != nil || s.Archive != nil {
		name = strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".tar")
	}
	return strings.ToValidUTF8(cmp.Or(strings.Trim(name, "/."), strings.Trim(u.Hostname(), "."), "source"), "_")
}

// forges gives, for each host whose pages are known, what stands between a
// repository and a ref, and before a line's number.
var forges = map[string][2]string{
	"github.com":    {"/blob/", "#L"},
	"gitlab.com":    {"/-/blob/", "#L"},
	"bitbucket.org": {"/src/", "#lines-"},
}

// DefaultLink is a template for links to the source's files, or empty if their
// address is not known or may hold a signature.
func (s Spec) DefaultLink() string {
	u := s.address()
	if forge, known := forges[u.Hostname()]; known && s.Git != nil {
		repository := strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
		ref := cmp.Or(s.Git.Commit, s.Git.Tag, s.Git.Branch, "HEAD")
		page := url.URL{Scheme: "https", Host: u.Hostname(), Path: repository + forge[0] + ref}
		return page.String() + "/{path}" + forge[1] + "{line}"
	}
	if s.HTTP == nil || strings.Contains(s.HTTP.URL, "?") || IsArchive(u.Path) {
		return ""
	}
	if strings.EqualFold(path.Ext(u.Path), ".pdf") {
		return u.String() + "#page={page}"
	}
	return u.String()
}

// IsArchive reports whether a download of that name is unpacked.
func IsArchive(name string) bool {
	for _, end := range []string{".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.zst"} {
		if strings.HasSuffix(strings.ToLower(name), end) {
			return true
		}
	}
	return false
}
