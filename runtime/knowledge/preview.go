package knowledge

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// Preview says what a Sync would do.
type Preview struct {
	Documents int `json:"documents"`
	Passages  int `json:"passages"`
	Pictures  int `json:"pictures"`
	// ToEncode counts texts, and ToEmbed pictures.
	ToEncode int            `json:"toEncode"`
	ToEmbed  int            `json:"toEmbed"`
	Removed  int            `json:"removed"`
	Skipped  []Skipped      `json:"skipped"`
	Sources  []SourceReport `json:"sources"`
	// Samples are new passages, from files of each kind.
	Samples  []document.Passage `json:"samples"`
	Estimate Estimate           `json:"estimate"`
}

// Estimate is what a build would take on this machine.
type Estimate struct {
	// Bytes is what it would add to the index, and Disk the room that it needs meanwhile.
	Bytes    int64   `json:"bytes"`
	Disk     int64   `json:"disk"`
	FreeDisk int64   `json:"freeDisk"`
	Memory   int64   `json:"memory"`
	Seconds  float64 `json:"seconds"`
}

const (
	maxSamples = 8
	timedTexts = 48
	// pictureBytes is about what a picture takes in its page.
	pictureBytes = 10 << 10
)

// DryRun reads the sources as Sync would, times the model on a few passages, and
// writes nothing in dir, which may be empty for a new index.
func DryRun(ctx context.Context, dir string, sources []Source, opts SyncOptions) (*Preview, error) {
	if entries, _ := os.ReadDir(dir); foreign(entries) != "" {
		return nil, inIndex(dir, errForeign(entries))
	}
	scratch, err := os.MkdirTemp("", "unirvqa-dry-run-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	var p *Preview
	opts.Checkpoint = nil
	_, err = withBuild(ctx, cmp.Or(dir, scratch), &folder{dir: scratch}, opts, func(b *build) error {
		start := time.Now()
		b.album.dry = true
		if err := b.load(); err != nil {
			return err
		}
		if err := b.survey(ctx, sources); err != nil {
			return err
		}
		r := b.report
		p = &Preview{
			Documents: r.Documents, Passages: r.Passages, Pictures: r.Pictures, ToEncode: b.work.fresh, ToEmbed: b.album.added,
			Removed: r.Removed, Skipped: r.Skipped, Sources: r.Sources, Estimate: Estimate{Seconds: time.Since(start).Seconds()},
		}
		if p.Samples, err = b.samples(); err != nil {
			return err
		}
		return errors.Join(b.estimateTexts(ctx, &p.Estimate), b.estimateLinking(ctx, &p.Estimate))
	})
	if err != nil {
		return nil, err
	}
	for dir, _ = filepath.Abs(dir); ; dir = filepath.Dir(dir) { // dir need not exist yet
		if p.Estimate.FreeDisk, err = freeSpace(dir); err == nil || dir == filepath.Dir(dir) {
			return p, err
		}
	}
}

// samples takes passages of each kind of file in turn.
func (b *build) samples() ([]document.Passage, error) {
	type pick struct {
		*item
		turn int
	}
	var picks []pick
	taken := map[string]int{}
	for i := range b.spool.items {
		it := &b.spool.items[i]
		if kind := path.Ext(b.files[it.file].Name); it.donor == (rowRef{}) && taken[kind] < maxSamples {
			picks = append(picks, pick{it, taken[kind]})
			taken[kind]++
		}
	}
	slices.SortStableFunc(picks, func(a, b pick) int { return a.turn - b.turn })
	picks = picks[:min(len(picks), maxSamples)]
	slices.SortFunc(picks, func(a, b pick) int { return inFileOrder(a.item, b.item) })
	samples := make([]document.Passage, len(picks))
	for i, pick := range picks {
		var err error
		if samples[i], err = b.passageOf(pick.item); err != nil {
			return nil, err
		}
	}
	return samples, nil
}

// timed returns the seconds that run takes, once warm has opened what it needs.
func timed(warm, run func() error) (float64, error) {
	if err := warm(); err != nil {
		return 0, err
	}
	start := time.Now()
	err := run()
	return time.Since(start).Seconds(), err
}

func (b *build) estimateTexts(ctx context.Context, e *Estimate) error {
	e.Memory = b.memoryNeeded()
	texts, err := b.textsOf(b.spool.items[:min(len(b.spool.items), timedTexts)])
	if err != nil || len(texts) == 0 {
		return err
	}
	var matrices []plaid.Matrix
	encode := func(n int) func() error {
		return func() (err error) { matrices, err = b.encodeTexts(ctx, texts[:n]); return err }
	}
	seconds, err := timed(encode(1), encode(len(texts)))
	if err != nil {
		return err
	}
	vectors, perByte := 0, vectorsPerByte(texts, matrices)
	for _, m := range matrices {
		vectors += m.Rows
	}
	e.Bytes, e.Disk = b.diskNeeded(perByte)
	e.Seconds += seconds / float64(max(vectors, 1)) * perByte * float64(b.work.freshBytes)
	compressing, err := plaid.BuildSeconds(ctx, matrices, int(perByte*float64(b.work.textBytes)), int(perByte*float64(b.textBytes)), b.report.Trained)
	e.Seconds += compressing
	return err
}

func (b *build) estimateLinking(ctx context.Context, e *Estimate) error {
	linker := b.opts.Linker
	if linker == nil {
		return nil
	}
	known, err := readTitles(b.shelf.reader, b.published.Titles)
	if err != nil {
		return err
	}
	titles, _ := b.after.titles()
	if known.Linker == linker.Digest() {
		titles = slices.DeleteFunc(titles, func(title string) bool { return slices.Contains(known.Titles, title) })
	}
	if some := titles[:min(len(titles), 8)]; len(some) > 0 {
		embed := func(titles []string) func() error {
			return func() error { _, err := linker.EmbedTitles(ctx, titles); return err }
		}
		seconds, err := timed(embed(some[:1]), embed(some))
		if err != nil {
			return err
		}
		e.Seconds += seconds / float64(len(some)) * float64(len(titles))
	}
	picture, err := photo.Decode(b.album.sample)
	if err != nil {
		return nil //nolint:nilerr // there is no picture, or the build will report it
	}
	embed := func() error { _, err := linker.EmbedPicture(ctx, picture); return err }
	seconds, err := timed(embed, embed)
	size := pictureBytes * int64(b.album.added)
	e.Seconds, e.Bytes, e.Disk = e.Seconds+seconds*float64(b.album.added), e.Bytes+size, e.Disk+2*size
	return err
}
