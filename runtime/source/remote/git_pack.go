package remote

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

const (
	// maxInMemory bounds a delta, its base and a tree. Git makes no delta of a larger file.
	maxInMemory = 512 << 20
	// maxObjects allows for folders, and for some history.
	maxObjects = 2 * maxEntries
)

// pack is the objects that a server sent, inflated into a spool as they came.
// They are known by hashes computed here, so a corrupt one is never found.
type pack struct {
	*spool
	byHash   map[plumbing.Hash]gitObject
	byOffset map[int64]gitObject
}

type gitObject struct {
	extent
	kind plumbing.ObjectType
}

// delta is an object that is kept as changes to another.
type delta struct {
	header  packfile.ObjectHeader
	changes extent
}

func (p *pack) clear() error {
	p.byHash, p.byOffset = map[plumbing.Hash]gitObject{}, map[int64]gitObject{}
	return p.reset()
}

func (p *pack) receive(r io.Reader) error {
	if err := p.clear(); err != nil {
		return err
	}
	scanner := packfile.NewScanner(r)
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	if count > maxObjects {
		return permanentf("it has over %d objects, which is the limit", maxObjects)
	}
	var deltas []delta
	for range count {
		h, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		inflate := func(w io.Writer) error {
			n, _, err := scanner.NextObject(w)
			if err == nil && n != h.Length {
				err = io.ErrUnexpectedEOF
			}
			return err
		}
		if h.Type.IsDelta() {
			deltas = append(deltas, delta{*h, extent{p.size, h.Length}})
		}
		if _, err := p.add(h.Offset, h.Type, h.Length, inflate); err != nil {
			return err
		}
	}
	if _, err := scanner.Checksum(); err != nil {
		return err
	}
	return p.resolve(deltas)
}

func (p *pack) add(offset int64, kind plumbing.ObjectType, size int64, write func(io.Writer) error) (hash plumbing.Hash, err error) {
	if size < 0 || size > maxBytes-p.size {
		return hash, errTooLarge
	}
	if kind.IsDelta() {
		return hash, write(p.spool)
	}
	object, hasher := gitObject{extent{p.size, size}, kind}, plumbing.NewHasher(kind, size)
	err = write(io.MultiWriter(p.spool, hasher))
	hash = hasher.Sum()
	p.byHash[hash], p.byOffset[offset] = object, object
	return hash, err
}

func (p *pack) store(offset int64, kind plumbing.ObjectType, content []byte) (plumbing.Hash, error) {
	return p.add(offset, kind, int64(len(content)), func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// maxPasses bounds the work on deltas that come before their bases. Git's own chains are 50 long.
const maxPasses = 100

func (p *pack) resolve(deltas []delta) error {
	for range maxPasses {
		waiting := deltas[:0]
		for _, d := range deltas {
			base, found := p.byHash[d.header.Reference]
			if d.header.Type == plumbing.OFSDeltaObject {
				base, found = p.byOffset[d.header.OffsetReference]
			}
			if !found {
				waiting = append(waiting, d)
			} else if err := p.apply(d, base); err != nil {
				return err
			}
		}
		if deltas = waiting; len(deltas) == 0 {
			return nil
		}
	}
	return errors.New("a delta has no base")
}

var errLargeObject = permanentf("a folder, or a file that is stored as a delta, is over the limit of %d MiB", maxInMemory>>20)

func (p *pack) load(e extent) ([]byte, error) {
	if e.size > maxInMemory {
		return nil, errLargeObject
	}
	return p.read(e)
}

func (p *pack) apply(d delta, base gitObject) error {
	changes, err := p.load(d.changes)
	if err != nil {
		return err
	}
	_, n := binary.Uvarint(changes) // the base's size, and then the result's
	if size, _ := binary.Uvarint(changes[max(n, 0):]); size > maxInMemory {
		return errLargeObject
	}
	content, err := p.load(base.extent)
	if err == nil {
		content, err = packfile.PatchDelta(content, changes)
	}
	if err == nil {
		_, err = p.store(d.header.Offset, base.kind, content)
	}
	return err
}

func (p *pack) object(hash plumbing.Hash, kind plumbing.ObjectType) (extent, error) {
	if p.byHash[hash].kind != kind {
		return extent{}, fmt.Errorf("the server did not send %s %s", kind, hash)
	}
	return p.byHash[hash].extent, nil
}

// checkOut adds a commit's files to t, which has the same spool.
func (p *pack) checkOut(ctx context.Context, commit plumbing.Hash, t *tree) error {
	e := p.byHash[commit].extent
	start, err := p.read(extent{e.offset, min(e.size, int64(len("tree ")+2*len(commit)))})
	if err != nil {
		return err
	}
	return p.walk(ctx, plumbing.NewHash(strings.TrimPrefix(string(start), "tree ")), "", t)
}

// walk reads a tree object, whose entries are "MODE NAME\0" and a binary hash.
func (p *pack) walk(ctx context.Context, folder plumbing.Hash, prefix string, t *tree) error {
	e, err := p.object(folder, plumbing.TreeObject)
	if err != nil {
		return err
	}
	entries, err := p.load(e)
	for err == nil && len(entries) > 0 {
		label, rest, _ := bytes.Cut(entries, []byte{0})
		mode, base, _ := strings.Cut(string(label), " ")
		if len(rest) < len(folder) || base == "" || base == "." || base == ".." || strings.Contains(base, "/") {
			return permanentf("tree %s is malformed", folder)
		}
		var name string
		if name, err = t.admit(prefix + base); err == nil {
			err = p.visit(ctx, strings.TrimPrefix(mode, "0"), name, plumbing.Hash(rest), t)
		}
		entries = rest[len(folder):]
	}
	return errors.Join(err, ctx.Err())
}

func (p *pack) visit(ctx context.Context, mode, name string, hash plumbing.Hash, t *tree) error {
	const folder, link, submodule = "40000", "120000", "160000"
	if mayHoldFiles := mode == folder || mode == submodule; !t.keep.file(name) && (!mayHoldFiles || !t.keep.folder(name)) {
		return nil
	}
	switch mode {
	case folder:
		return p.walk(ctx, hash, name+"/", t)
	case submodule:
		t.entries[name] = entry{fault: errors.New("a submodule, which is not fetched; add its repository as a source")}
		return nil
	}
	e, err := p.object(hash, plumbing.BlobObject)
	if err != nil || mode != link {
		t.entries[name] = entry{extent: e, version: hash.String()}
		return err
	}
	target, err := p.read(extent{e.offset, min(e.size, maxName)})
	t.entries[name] = entry{link: path.Clean(string(target))}
	return err
}
