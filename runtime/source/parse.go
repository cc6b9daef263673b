package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var schemePattern = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+]+)://`)

// Parse reads a command-line argument. It returns false, and a Spec with Dir,
// for a local path. An error never quotes the argument, which may hold a secret.
//
//	https://HOST/REPO.git  git+https://HOST/REPO  ssh://USER@HOST/REPO  USER@HOST:REPO
//	                       each with #BRANCH, #branch=, #tag= or #commit=
//	s3://BUCKET/PREFIX  gs://BUCKET/PREFIX  azblob://CONTAINER/PREFIX
//	                       with ?endpoint=, region=, workloadIdentity=true
//	oci://HOST/REPO:TAG  oci://HOST/REPO@DIGEST    with ?insecure=true
//	https://HOST/PATH      with #sha256=HEX
func Parse(arg string) (Spec, bool, error) {
	var scheme string
	if m := schemePattern.FindStringSubmatch(arg); m != nil {
		scheme = strings.ToLower(m[1])
		arg = scheme + arg[len(scheme):]
	} else if scpPattern.MatchString(arg) {
		scheme = "ssh"
	} else {
		return Spec{Dir: arg}, false, nil
	}
	var spec Spec
	var err error
	switch scheme {
	case "ssh", "git+ssh", "git+https", "git+http":
		spec.Git, err = parseGit(arg)
	case "https", "http":
		if isRepository(arg) {
			spec.Git, err = parseGit(arg)
		} else {
			spec.HTTP = parseHTTP(arg)
		}
	case "file", "git+file":
		err = errors.New("give a local file, folder or repository by its path")
	case "s3":
		spec.Bucket, err = parseBucket(arg, Generic)
	case "gs":
		spec.Bucket, err = parseBucket(arg, GCP)
	case "azblob":
		spec.Bucket, err = parseBucket(arg, Azure)
	case "oci":
		spec.OCI, err = parseOCI(arg)
	default:
		err = errors.New("unknown kind; use a path, or https, http, ssh, git+https, s3, gs, azblob or oci")
	}
	if err = cmp.Or(err, spec.Check()); err != nil {
		return Spec{}, true, fmt.Errorf("reading the %s:// address: %w", scheme, err)
	}
	return spec, true, nil
}

// isRepository knows one by its ending, or as a forge's OWNER/NAME.
func isRepository(arg string) bool {
	u, err := url.Parse(arg)
	if err != nil {
		return false
	}
	name := strings.Trim(u.Path, "/")
	_, forge := forges[u.Host]
	return strings.HasSuffix(name, ".git") || forge && strings.Count(name, "/") == 1
}

func parseGit(arg string) (*Git, error) {
	address, ref, _ := strings.Cut(strings.TrimPrefix(arg, "git+"), "#")
	g := &Git{URL: address}
	if !strings.Contains(ref, "=") {
		g.Branch = ref
		return g, nil
	}
	return g, parseOptions(ref, map[string]any{"branch": &g.Branch, "tag": &g.Tag, "commit": &g.Commit})
}

func parseHTTP(arg string) *HTTP {
	address, fragment, _ := strings.Cut(arg, "#")
	if algorithm, hex, ok := strings.Cut(fragment, "="); ok && slices.Contains([]string{"sha256", "sha384", "sha512"}, algorithm) {
		return &HTTP{URL: address, Digest: algorithm + ":" + strings.ToLower(hex)}
	}
	return &HTTP{URL: address}
}

// parseBucket takes the prefix as it is typed, as the clouds' own commands do.
func parseBucket(arg, provider string) (*Bucket, error) {
	_, rest, _ := strings.Cut(arg, "://")
	rest, options, _ := strings.Cut(rest, "?")
	b := &Bucket{Provider: provider}
	b.BucketName, b.Prefix, _ = strings.Cut(rest, "/")
	if strings.ContainsAny(b.BucketName, ":@") {
		return nil, errors.New("it takes a bucket's name; give a server as ?endpoint=URL, and keys with --credentials")
	}
	return b, parseOptions(options, map[string]any{"endpoint": &b.Endpoint, "region": &b.Region, "workloadIdentity": &b.WorkloadIdentity})
}

func parseOCI(arg string) (*OCI, error) {
	u, err := parseURL(arg, "oci")
	if err != nil {
		return nil, err
	}
	o := &OCI{}
	repository := u.Path
	repository, o.Digest, _ = strings.Cut(repository, "@")
	repository, o.Tag, _ = strings.Cut(repository, ":")
	o.URL = (&url.URL{Scheme: "oci", Host: u.Host, Path: repository, Fragment: u.Fragment}).String()
	return o, parseOptions(u.RawQuery, map[string]any{"insecure": &o.Insecure})
}

// parseOptions sets fields, each a *string or *bool, from KEY=VALUE&...
// Values are taken as typed: a tag may hold a plus.
func parseOptions(options string, fields map[string]any) error {
	for option := range strings.FieldsFuncSeq(options, func(r rune) bool { return r == '&' }) {
		key, value, _ := strings.Cut(option, "=")
		var err error
		switch field := fields[key].(type) {
		case *string:
			*field = value
		case *bool:
			*field, err = strconv.ParseBool(value)
		default:
			return fmt.Errorf("unknown option; there are %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		if err != nil {
			return fmt.Errorf("%s is true or false", key)
		}
		if value == "" {
			return fmt.Errorf("%s has no value", key)
		}
	}
	return nil
}
