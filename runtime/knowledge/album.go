package knowledge

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/plaid"
)

const (
	thumbnailSide   = 128
	picturesPerPage = 64
	// picturesPerCheckpoint is how many a kill can cost, while there are few.
	picturesPerCheckpoint = 16
)

// albumEntry names a generation's pictures.
type albumEntry struct {
	Linker string `json:"linker"`
	Ties   file   `json:"ties"`
	// Pages hold the pictures by the hash of their keys. One with none is the zero file.
	Pages []file `json:"pages"`
}

// albumWriter embeds the pictures that the published album lacks.
type albumWriter struct {
	build *build
	ties  []Tie // published
	// dry checks pictures, and embeds none.
	dry bool
	// decoded bounds the pictures that are held as pixels, which take many times a file's size.
	decoded *semaphore.Weighted

	mu sync.Mutex
	pages
	// have holds the keys that are published, pending or in hand.
	have   map[string]bool
	inHand [][]byte
	added  int
	// sample is a picture that was added.
	sample []byte
}

// reusable says whether the published pictures are in the space of this build's.
func (a *albumWriter) reusable() bool {
	return a.build.opts.Linker == nil || a.build.linker() == a.build.published.Album.Linker
}

func (a *albumWriter) load() error {
	a.have, a.decoded = map[string]bool{}, semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)+1))
	if ties := a.build.published.Album.Ties; ties != (file{}) {
		if err := a.build.shelf.readJSON(ties, &a.ties); err != nil {
			return err
		}
	}
	for _, tie := range a.ties {
		a.have[tie.Picture] = a.reusable()
	}
	return nil
}

// takeUp adds a pending page.
func (a *albumWriter) takeUp(f file) error {
	err := a.open(a.build.shelf.reader, f)
	if err == nil {
		pictures, _ := parsePage(a.mapped[f]) // as open did
		for _, p := range pictures {
			a.have[p.key] = true
		}
	}
	return err
}

func (a *albumWriter) has(key string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.have[key]
}

// add embeds a picture's file, unless the album has it or there is no linker,
// and returns its key. It is safe for concurrent use.
func (a *albumWriter) add(ctx context.Context, data []byte) (string, error) {
	sum := hashOf(data)
	key := hex.EncodeToString(sum[:])
	if a.has(key) || a.build.opts.Linker == nil {
		return key, nil
	}
	var record []byte
	err := blame(ctx, photo.Check(data))
	if err == nil && !a.dry {
		record, err = a.embed(ctx, sum, data)
	}
	if err != nil {
		return "", err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.have[key] {
		return key, nil
	}
	a.have[key], a.added, a.sample = true, a.added+1, data
	if a.dry {
		return key, nil
	}
	if a.inHand = append(a.inHand, record); len(a.inHand) < max(picturesPerCheckpoint, a.added/100) {
		return key, nil
	}
	if err := a.flush(); err != nil {
		return "", err
	}
	return key, a.build.checkpoint(context.WithoutCancel(ctx))
}

func (a *albumWriter) embed(ctx context.Context, key hash, data []byte) ([]byte, error) {
	if err := a.decoded.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer a.decoded.Release(1)
	picture, err := photo.Decode(data)
	if err != nil {
		return nil, blame(ctx, err)
	}
	views, err := a.build.opts.Linker.EmbedPicture(ctx, picture)
	for i := 0; err == nil && i < len(views); i++ {
		err = plaid.Matrix{Rows: 1, Width: len(views[i]), Data: views[i]}.Check(len(views[0]))
	}
	if err != nil {
		return nil, fmt.Errorf("embedding a picture: %w", err)
	}
	thumbnail, err := picture.Thumbnail(thumbnailSide)
	return pictureRecord(key, views, thumbnail), err
}

// flush makes a pending page of the pictures in hand.
func (a *albumWriter) flush() error {
	if len(a.inHand) == 0 {
		return nil
	}
	data := slices.Concat(a.inHand...)
	f, err := a.build.folder.write(contentName("pictures", data), data)
	if err != nil {
		return err
	}
	a.inHand, a.build.pending.Pictures = nil, append(a.build.pending.Pictures, f)
	return a.open(a.build.shelf.reader, f)
}

// write stores the album of these ties. It keeps the pages whose pictures are the same.
func (a *albumWriter) write(ties []Tie) (next albumEntry, err error) {
	if err := a.flush(); err != nil || len(ties) == 0 {
		return next, err
	}
	old := a.build.published.Album
	if next.Linker = a.build.linker(); next.Linker == "" {
		next.Linker = old.Linker
	}
	keys := picturesOf(ties)
	members := make([][]string, pagesFor(len(keys), picturesPerPage))
	for _, key := range keys {
		page := &members[pageOf(key, len(members))]
		*page = append(*page, key)
	}
	next.Pages = make([]file, len(members))
	for i, keys := range members {
		name := contentName("pictures", []byte(next.Linker+strings.Join(keys, "")))
		if same := slices.IndexFunc(old.Pages, func(f file) bool { return f.Name == name }); same >= 0 {
			next.Pages[i] = old.Pages[same]
		} else if len(keys) > 0 {
			if next.Pages[i], err = a.writePage(name, keys); err != nil {
				return next, err
			}
		}
	}
	next.Ties, err = a.build.folder.packJSON("ties", ties, old.Ties)
	return next, err
}

func (a *albumWriter) writePage(name string, keys []string) (file, error) {
	var data []byte
	for _, key := range keys {
		if old := a.build.published.Album.Pages; a.byKey[key] == nil && len(old) > 0 {
			if err := a.open(a.build.shelf.reader, old[pageOf(key, len(old))]); err != nil {
				return file{}, err
			}
		}
		if a.byKey[key] == nil {
			return file{}, damaged(manifestName, errors.New("a picture is missing from its page"))
		}
		data = append(data, a.byKey[key].record...)
	}
	return a.build.folder.write(name, data)
}

// picturesOf lists the distinct keys, in order.
func picturesOf(ties []Tie) []string {
	keys := map[string]bool{}
	for _, tie := range ties {
		keys[tie.Picture] = true
	}
	return slices.Sorted(maps.Keys(keys))
}

// openAlbum returns a generation's pictures, in the order of their keys.
func openAlbum(r *reader, album albumEntry, into *pages) (pictures []Picture, err error) {
	if album.Ties == (file{}) {
		return nil, nil
	}
	var ties []Tie
	if err := r.readJSON(album.Ties, &ties); err != nil {
		return nil, err
	}
	for _, f := range album.Pages {
		if err := into.open(r, f); err != nil {
			return nil, err
		}
	}
	for _, tie := range ties {
		p := into.byKey[tie.Picture]
		if p == nil {
			return nil, damaged(album.Ties.Name, errors.New("it names a picture that no page has"))
		}
		p.Ties = append(p.Ties, tie)
	}
	for _, key := range picturesOf(ties) {
		pictures = append(pictures, *into.byKey[key])
	}
	return pictures, nil
}
