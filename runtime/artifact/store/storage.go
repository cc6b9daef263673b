package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/gcerrors"

	"unirvqa.io/unirvqa/runtime/artifact"
)

// Keys, with NS a namespace's UID and JOB a Job's:
//
//	v1/NS/blobs/HEX
//	v1/NS/trees/HEX       written again by each push, which renews its age
//	v1/NS/jobs/JOB.RECORD progress, checkpoint or result; with -N for a later shard
//	v1/NS/jobs/JOB.HEX    empty: the Job pushed that tree
const (
	keyRoot  = "v1/"
	blobsDir = "blobs/"
	treesDir = "trees/"
	jobsDir  = "jobs/"
)

func blobKey(digest string) string   { return blobsDir + artifact.Hex(digest) }
func treeKey(digest string) string   { return treesDir + artifact.Hex(digest) }
func jobKey(job, what string) string { return jobsDir + job + "." + what }

// Storage is a volume or a bucket.
type Storage struct {
	bucket *blob.Bucket
	dir    string // of a volume
}

// OpenDir keeps the store in a folder, which it makes if need be.
func OpenDir(dir string) (*Storage, error) {
	bucket, err := fileblob.OpenBucket(dir, &fileblob.Options{CreateDir: true, NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	if err != nil {
		return nil, fmt.Errorf("opening the store's folder: %w", err)
	}
	return &Storage{bucket: bucket, dir: dir}, nil
}

// OpenBucket keeps the store at a gocloud.dev URL. The program must import the
// driver for its scheme.
func OpenBucket(ctx context.Context, url string) (*Storage, error) {
	bucket, err := blob.OpenBucket(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("opening the store's bucket: %w", err)
	}
	return &Storage{bucket: bucket}, nil
}

// Check writes, lists and removes an object, so that wrong keys or a read-only
// volume show at the start and not in a tenant's Job.
func (s *Storage) Check(ctx context.Context) error {
	const key = keyRoot + "write-check"
	if err := s.write(ctx, key, strings.NewReader("ok"), nil); err != nil {
		return fmt.Errorf("the store cannot write to its storage: %w", err)
	}
	if _, err := s.namespaces(ctx); err != nil {
		return fmt.Errorf("the store cannot list its storage: %w", err)
	}
	if err := s.remove(ctx, key); err != nil {
		return fmt.Errorf("the store cannot delete from its storage: %w", err)
	}
	return nil
}

// Close frees the connection to the bucket.
func (s *Storage) Close() error { return s.bucket.Close() }

// write makes key appear whole, and only if accept, called after the last
// byte, returns nil.
func (s *Storage) write(ctx context.Context, key string, body io.Reader, accept func() error) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	w, err := s.bucket.NewWriter(ctx, key, &blob.WriterOptions{ContentType: "application/octet-stream", MaxConcurrency: 2})
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{w}, body, make([]byte, copyBytes))
	if err == nil && accept != nil {
		err = accept()
	}
	if err != nil {
		abandon()
		_ = w.Close() // it reports only that it was abandoned
		return err
	}
	return w.Close()
}

func (s *Storage) remove(ctx context.Context, key string) error {
	if err := s.bucket.Delete(ctx, key); !absent(err) {
		return err
	}
	return nil
}

// list gives the objects under prefix, by the rest of their keys: all or none.
func (s *Storage) list(ctx context.Context, prefix, delimiter string) (map[string]*blob.ListObject, error) {
	objects := map[string]*blob.ListObject{}
	for pages := s.bucket.List(&blob.ListOptions{Prefix: prefix, Delimiter: delimiter}); ; {
		object, err := pages.Next(ctx)
		switch {
		case errors.Is(err, io.EOF):
			return objects, nil
		case s.dir != "" && absent(err):
			// An upload's temporary file was renamed under the walk.
			return s.list(ctx, prefix, delimiter)
		case err != nil:
			return nil, err
		}
		objects[strings.TrimPrefix(object.Key, prefix)] = object
	}
}

func (s *Storage) namespaces(ctx context.Context) ([]string, error) {
	objects, err := s.list(ctx, keyRoot, "/")
	uids := []string{}
	for name, object := range objects {
		if uid := strings.TrimSuffix(name, "/"); object.IsDir && uidPattern.MatchString(uid) {
			uids = append(uids, uid)
		}
	}
	return uids, err
}

// prune removes a namespace's empty folders, which a volume would go on listing.
func (s *Storage) prune(prefix string) {
	if s.dir == "" {
		return
	}
	for _, sub := range []string{blobsDir, treesDir, jobsDir, ""} {
		_ = os.Remove(filepath.Join(s.dir, filepath.FromSlash(prefix+sub))) // it fails on one that is in use
	}
}

func absent(err error) bool { return gcerrors.Code(err) == gcerrors.NotFound }
