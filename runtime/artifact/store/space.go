package store

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"gocloud.dev/blob"

	"unirvqa.io/unirvqa/runtime/artifact"
)

const (
	// minCharge is what the smallest object costs, so that the quota also
	// bounds the number of objects.
	minCharge = 4096
	// uploadsPerSpace bounds the memory that one namespace can make the store use.
	uploadsPerSpace = 4
)

// space is one namespace's part of the store.
type space struct {
	*Server
	uid, prefix string
	uploads     chan struct{}

	// planning is held while a tree is admitted and while collection runs, so
	// that a push never counts on a file that is about to be removed.
	planning sync.Mutex

	mu       sync.Mutex
	measured bool
	used     int64                // at the last listing, plus what was written since
	reserved int64                // for uploads in flight
	read     map[string]time.Time // when each tree's key was last fetched
}

func (s *Server) space(uid string) *space {
	s.spacesMu.Lock()
	defer s.spacesMu.Unlock()
	if s.spaces[uid] == nil {
		s.spaces[uid] = &space{
			Server: s, uid: uid, prefix: keyRoot + uid + "/",
			uploads: make(chan struct{}, uploadsPerSpace), read: map[string]time.Time{},
		}
	}
	return s.spaces[uid]
}

// listing is a namespace's objects, by their keys within it.
type listing map[string]*blob.ListObject

func charge(size int64) int64 { return max(size, minCharge) }

// lacks gives the files of tree that are absent or of another size.
func (l listing) lacks(tree *artifact.Tree) []artifact.File {
	var files []artifact.File
	for _, f := range tree.Blobs() {
		if object := l[blobKey(f.Digest)]; object == nil || object.Size != f.Size {
			files = append(files, f)
		}
	}
	return files
}

// list also renews the count of bytes used, so the count follows a bucket that
// was emptied behind the store's back.
func (sp *space) list(ctx context.Context) (listing, error) {
	objects, err := sp.storage.list(ctx, sp.prefix, "")
	if err == nil {
		sp.measure(objects)
	}
	return objects, err
}

func (sp *space) measure(objects listing) {
	var used int64
	for _, object := range objects {
		used += charge(object.Size)
	}
	sp.mu.Lock()
	defer sp.mu.Unlock()
	sp.used, sp.measured = used, true
	sp.metrics.stored.WithLabelValues(sp.uid).Set(float64(used))
}

// reserve sets size bytes of the quota aside. The caller must call settle, and
// say whether it wrote them.
func (sp *space) reserve(ctx context.Context, size int64) (settle func(written bool), err error) {
	sp.mu.Lock()
	measured := sp.measured
	sp.mu.Unlock()
	if !measured {
		if _, err := sp.list(ctx); err != nil {
			return nil, err
		}
	}
	sp.mu.Lock()
	defer sp.mu.Unlock()
	if used := sp.used + sp.reserved; size > sp.quota-used {
		return nil, refuse(http.StatusInsufficientStorage, "the namespace uses %s of its quota of %s and needs %s more; delete unused models or knowledge, or raise the store's --quota",
			humanize.IBytes(uint64(used)), humanize.IBytes(uint64(sp.quota)), humanize.IBytes(uint64(size)))
	}
	sp.reserved += size
	return func(written bool) {
		sp.mu.Lock()
		defer sp.mu.Unlock()
		sp.reserved -= size
		if written {
			sp.used += size
			sp.metrics.stored.WithLabelValues(sp.uid).Set(float64(sp.used))
		}
	}, nil
}

// uploading waits for the namespace's turn to send a body.
func (sp *space) uploading(ctx context.Context) (done func(), err error) {
	select {
	case sp.uploads <- struct{}{}:
		return func() { <-sp.uploads }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (sp *space) writeAll(ctx context.Context, key string, data []byte) error {
	return sp.storage.write(ctx, sp.prefix+key, bytes.NewReader(data), nil)
}

// tree reads the tree at key. It gives nil for one that is absent, and drops
// one that is damaged.
func (sp *space) tree(ctx context.Context, key string) (*artifact.Tree, []byte, error) {
	data, err := sp.storage.bucket.ReadAll(ctx, sp.prefix+key)
	switch {
	case absent(err):
		return nil, nil, nil
	case err != nil:
		return nil, nil, err
	case treeKey(artifact.Digest(data)) != key:
		return nil, nil, sp.dropDamaged(ctx, key)
	}
	tree, err := artifact.ParseTree(data)
	return tree, data, err
}

func (sp *space) dropDamaged(ctx context.Context, key string) error {
	sp.log.Warn("dropping a damaged object", "key", sp.prefix+key)
	sp.metrics.damaged.Inc()
	return sp.storage.remove(ctx, sp.prefix+key)
}
