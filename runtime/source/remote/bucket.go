package remote

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"unirvqa.io/unirvqa/runtime/source"
)

// store is one provider's API for a bucket. Each call is one attempt.
//
// These are not gocloud.dev's drivers, which hide ETags and conditional reads,
// and would add gRPC, Envoy's protocols and Arrow to the start of every command.
type store interface {
	// page lists some keys with a prefix, in order. The last page has no next.
	page(ctx context.Context, prefix, token string) (items []item, next string, err error)
	// get reads the listed version, or fails with 404 or 412. It may tell o more.
	get(ctx context.Context, it item, o *object, offset int64) (io.ReadCloser, int64, error)
}

// item is an object as it was listed.
type item struct {
	key       string
	size      int64
	condition string // the ETag or generation
	version   string // if there is one that outlasts an upload of the same bytes
	digest    string
	gzipped   bool
}

// maxPage bounds a page of a listing. They have 5,000 keys at most.
const maxPage = 64 << 20

var errArchived = fileFault{errors.New("it is in an archive tier, and must be restored first")}

// bucket is a bucket source. Its revision comes from its listing.
type bucket struct {
	*session
	source.Bucket
	store     store
	anonymous bool
	found     []source.File
}

func (b *bucket) pin(ctx context.Context) (revision string, err error) {
	var keys string
	switch b.Provider {
	case source.GCP:
		b.store, err = newGCS(ctx, b)
		keys = "serviceaccount"
	case source.Azure:
		b.store, err = newAzure(b)
		keys = "accountKey or sasKey"
	default:
		b.store, err = newS3(ctx, b)
		keys = "accesskey and secretkey"
	}
	if err != nil {
		return "", err
	}
	if b.found, err = b.walk(ctx); err != nil {
		return "", withKeys(err, b.anonymous, keys+", or ask for workloadIdentity")
	}
	b.found = sortFiles(b.found)
	return source.RevisionOf(b.found), nil
}

func (b *bucket) list(context.Context) ([]source.File, error) { return b.found, nil }

func (b *bucket) page(ctx context.Context, prefix, token string) (items []item, next string, err error) {
	err = b.retry(ctx, func() (err error) {
		items, next, err = b.store.page(ctx, prefix, token)
		return err
	})
	return items, next, err
}

// walk lists the prefix as a folder, and if that has nothing, as one object.
func (b *bucket) walk(ctx context.Context) (files []source.File, err error) {
	key := strings.TrimLeft(b.Prefix, "/")
	folder := key
	if key != "" && !strings.HasSuffix(key, "/") {
		folder += "/"
	}
	empty, tokens := true, map[string]bool{}
	for token := ""; token != "" || len(tokens) == 0; {
		if tokens[token] {
			return nil, errors.New("the server gives the same page again")
		}
		tokens[token] = true
		var items []item
		if items, token, err = b.page(ctx, folder, token); err != nil {
			return nil, fmt.Errorf("listing page %d: %w", len(tokens), err)
		}
		for _, it := range items {
			name, ok := strings.CutPrefix(it.key, folder)
			if !ok {
				return nil, permanentf("the server listed %q, which lacks the prefix", it.key)
			}
			files, empty = b.add(files, name, it), false
		}
		if len(files) > maxEntries {
			return nil, errTooMany
		}
	}
	if !empty || folder == key {
		return files, nil
	}
	items, _, err := b.page(ctx, key, "")
	if len(items) > 0 && items[0].key == key {
		files = b.add(files, key[strings.LastIndex(key, "/")+1:], items[0])
	}
	if denied(err) { // by a policy that allows the folder alone
		return nil, nil
	}
	return files, err
}

func (b *bucket) add(files []source.File, name string, it item) []source.File {
	name = validText(name)
	switch {
	case name == "" || strings.HasSuffix(name, "/") || !b.keep.file(name): // consoles mark folders so
		return files
	case !fs.ValidPath(name) || name == ".":
		return append(files, source.File{Name: name, Err: errors.New(`its key has an empty part, "." or ".."`)})
	}
	open := func(ctx context.Context) (io.ReadCloser, error) { return b.read(ctx, name, it) }
	return append(files, source.File{Name: name, Size: it.size, Version: cmp.Or(it.version, it.condition), Open: open})
}

func (b *bucket) read(ctx context.Context, name string, it item) (io.ReadCloser, error) {
	o := &object{size: it.size, digest: it.digest, gzipped: it.gzipped}
	o.get = func(ctx context.Context, offset int64) (io.ReadCloser, int64, error) {
		body, start, err := b.store.get(ctx, it, o, offset)
		if hasStatus(err, http.StatusPreconditionFailed, http.StatusNotFound) {
			err = source.ErrChanged
		}
		return body, start, err
	}
	return b.open(ctx, name, o)
}

// fromBase64 gives a digest as an object has it, or nothing.
func fromBase64(algorithm, text string) string {
	sum, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(sum) == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%x", algorithm, sum)
}

// sameVersion guards against a server that ignores conditions.
func sameVersion(body io.Closer, listed, got string) error {
	if got == "" || strings.Trim(got, `"`) == strings.Trim(listed, `"`) {
		return nil
	}
	body.Close()
	return source.ErrChanged
}

var errNoListing = errors.New("the reply is no listing of a bucket; check the endpoint")
