package store

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"net/http"
	"strconv"
	"time"

	"unirvqa.io/unirvqa/runtime/artifact"
)

// getBlob takes one form of range, "bytes=N-", and ignores others.
func (c *call) getBlob() error {
	var offset int64
	wanted := c.r.Header.Get("Range")
	if _, _ = fmt.Sscanf(wanted, "bytes=%d-", &offset); offset < 0 || wanted != fmt.Sprintf("bytes=%d-", offset) {
		offset = 0
	}
	key := c.space.prefix + blobKey(c.digest)
	if offset > 0 {
		attributes, err := c.server.storage.bucket.Attributes(c.ctx, key)
		if err != nil {
			return err
		}
		if offset >= attributes.Size {
			offset = 0
		}
	}
	blob, err := c.server.storage.bucket.NewRangeReader(c.ctx, key, offset, -1, nil)
	if err != nil {
		return err
	}
	defer blob.Close()
	header := c.w.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Length", strconv.FormatInt(blob.Size()-offset, 10))
	if offset > 0 {
		c.status = http.StatusPartialContent
		header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", offset, blob.Size()-1, blob.Size()))
	}
	_, err = io.CopyBuffer(c, struct{ io.Reader }{blob}, make([]byte, copyBytes))
	return err
}

// verifyBlob drops a blob that has rotted. A client asks for it after a bad
// download, which spares every good one a second hash.
func (c *call) verifyBlob() error {
	sum := sha256.New()
	err := c.server.storage.bucket.Download(c.ctx, c.space.prefix+blobKey(c.digest), sum, nil)
	switch {
	case absent(err):
		return nil
	case err == nil && !matches(sum, c.digest):
		return c.space.dropDamaged(c.ctx, blobKey(c.digest))
	}
	return err
}

func matches(sum hash.Hash, digest string) bool {
	return fmt.Sprintf("%x", sum.Sum(nil)) == artifact.Hex(digest)
}

func (c *call) putBlob() error {
	size := c.r.ContentLength
	if size < 0 {
		return refuse(http.StatusLengthRequired, "an upload needs a Content-Length")
	}
	done, err := c.space.uploading(c.ctx)
	if err != nil {
		return err
	}
	defer done()
	settle, err := c.space.reserve(c.ctx, charge(size))
	if err != nil {
		return err
	}
	sum := sha256.New()
	err = c.server.storage.write(c.ctx, c.space.prefix+blobKey(c.digest), io.TeeReader(c, sum), func() error {
		if !matches(sum, c.digest) {
			return refuse(http.StatusUnprocessableEntity, "the upload is not %s", c.digest)
		}
		return nil
	})
	settle(err == nil)
	return err
}

func (c *call) getTree() error {
	sp, key := c.space, treeKey(c.digest)
	tree, data, err := sp.tree(c.ctx, key)
	if err != nil {
		return err
	}
	if tree == nil {
		return refuse(http.StatusNotFound, "not in the store")
	}
	sp.mu.Lock()
	sp.read[key] = time.Now()
	sp.mu.Unlock()
	c.w.Header().Set("Content-Type", "application/json")
	_, err = c.Write(data)
	return err
}

// putTree begins a push, and replies with the blobs to send. A push that
// cannot fit is refused here, before any of them is.
func (c *call) putTree() error {
	sp, key := c.space, treeKey(c.digest)
	done, err := sp.uploading(c.ctx)
	if err != nil {
		return err
	}
	defer done()
	data, err := c.body(artifact.MaxTreeBytes)
	if err != nil {
		return err
	}
	if artifact.Digest(data) != c.digest {
		return refuse(http.StatusUnprocessableEntity, "the tree is not %s", c.digest)
	}
	tree, err := artifact.ParseTree(data)
	if err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}

	sp.planning.Lock()
	defer sp.planning.Unlock()
	objects, err := sp.list(c.ctx)
	if err != nil {
		return err
	}
	var need int64
	if objects[key] == nil {
		need = charge(int64(len(data)))
	}
	lacking := artifact.Digests{Digests: []string{}}
	for _, f := range objects.lacks(tree) {
		need += charge(f.Size)
		lacking.Digests = append(lacking.Digests, f.Digest)
	}
	if need > 0 {
		settle, err := sp.reserve(c.ctx, need)
		if err != nil {
			return err
		}
		settle(false) // each upload reserves for itself
	}
	if err := sp.writeAll(c.ctx, key, data); err != nil {
		return err
	}
	if c.caller.Job != "" {
		if err := sp.writeAll(c.ctx, jobKey(c.caller.Job, artifact.Hex(c.digest)), nil); err != nil {
			return err
		}
	}
	return c.reply(lacking)
}
