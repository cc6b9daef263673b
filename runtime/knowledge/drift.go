package knowledge

// training is what a build does to the centroids.
type training int

const (
	// keep compresses new passages with the centroids that there are, and marks them late.
	keep training = iota
	// extend adds centroids for the late and new passages, and compresses only those.
	extend
	// retrain makes all centroids anew, and compresses every passage.
	retrain
)

const (
	// Centroids are added once the late text is this long, and this part of all text.
	minLateBytes = 16 << 10
	lateShare    = 16
	// maxRounds is how often vectors are carried to new centroids, with a little
	// loss each time, before their text is encoded again.
	maxRounds = 3
)

// current says whether a row's vectors can stay as they are.
func (b *build) current(ref rowRef) bool {
	seg, n := b.row(ref)
	if int(ref.Segment) > len(b.published.Segments) {
		return seg.Codebook == b.next.Codebook
	}
	return b.published.Bits == b.next.Bits && (b.training == keep || b.training == extend && !seg.rows[n].Late)
}

// chooseTraining follows a match, and also sums up the next generation's text.
func (b *build) chooseTraining() error {
	var late, trainedBytes, trainedVectors int64
	add := func(k *rowKeys, isLate bool) {
		if isLate {
			late += int64(k.Bytes)
		} else {
			trainedBytes, trainedVectors = trainedBytes+int64(k.Bytes), trainedVectors+int64(k.Vectors)
		}
	}
	for seg, n := range b.survivors {
		add(&seg.rows[n], seg.rows[n].Late || b.next.Codebook == file{})
	}
	for i := range b.spool.items {
		if it := &b.spool.items[i]; it.donor != (rowRef{}) && b.current(it.donor) {
			seg, n := b.row(it.donor)
			add(&seg.rows[n], seg.rows[n].Late)
		} else {
			add(&it.rowKeys, true)
		}
	}
	switch b.textBytes = late + trainedBytes; {
	case b.textBytes == 0:
		b.next.Codebook = file{}
	case trainedBytes == 0:
		b.training = retrain
	case late > max(minLateBytes, b.textBytes/lateShare):
		codebook, err := b.shelf.codebook(b.next.Codebook)
		if err != nil {
			return err
		}
		if b.training = extend; codebook.Outgrown(int(float64(trainedVectors) / float64(trainedBytes) * float64(b.textBytes))) {
			b.training = retrain
		}
	}
	return nil
}
