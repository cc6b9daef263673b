package knowledge

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"unirvqa.io/unirvqa/runtime/plaid"
)

const (
	// baseHeap holds a batch's vectors, k-means' sums and the segment being written.
	baseHeap = 256 << 20
	// defaultHeap bounds the files that are read at once, where no limit is set.
	defaultHeap = 2 << 30
	// heapPerFile is for a file's place in the listing and in two catalogs.
	heapPerFile = 2 << 10
	// readingFactor is how many times its size a file may take while it is read.
	readingFactor = 24
	// keyBytes is about what a passage takes in its segment's keys and tables.
	keyBytes = 110
)

func (b *build) modelMemory() (bytes int64) {
	if b.opts.Retriever != nil {
		bytes += b.opts.Retriever.Memory()
	}
	if b.opts.Linker != nil {
		bytes += b.opts.Linker.Memory()
	}
	return bytes
}

// heap is what the model leaves of the memory.
func (b *build) heap() int64 {
	if b.opts.Memory == 0 {
		return defaultHeap
	}
	return max(b.opts.Memory-b.modelMemory(), baseHeap)
}

// memoryNeeded grows with the number of files, and not with what is in them.
func (b *build) memoryNeeded() int64 {
	return b.modelMemory() + baseHeap + heapPerFile*int64(len(b.files))
}

func (b *build) checkMemory() error {
	if need := b.memoryNeeded(); b.opts.Memory > 0 && need > b.opts.Memory {
		return fmt.Errorf("%w: the build needs %s, and its limit is %s", ErrNoMemory, humanize.IBytes(uint64(need)), humanize.IBytes(uint64(b.opts.Memory)))
	}
	return nil
}

// vectorsPerByte is that of a fair sample of texts.
func vectorsPerByte(texts []text, matrices []plaid.Matrix) float64 {
	var vectors, bytes int
	for i, t := range texts {
		vectors, bytes = vectors+matrices[i].Rows, bytes+int(t.Keys[0].Bytes)
	}
	return float64(vectors) / float64(max(bytes, 1))
}

// diskNeeded estimates the size of the segments to be written, and the most room
// that writing them takes: they are merged, or lie beside the sample.
func (b *build) diskNeeded(vectorsPerByte float64) (written, peak int64) {
	vectors := int(vectorsPerByte * float64(b.work.textBytes))
	written = plaid.Bytes(vectors, b.next.Width, b.next.Bits) + b.work.recordBytes + keyBytes*int64(b.work.items)
	var beside int64
	if b.work.textBytes > int64(b.sizes.unit) && vectors/wantedUnits < b.sizes.merged/2 {
		beside = written
	}
	if b.report.Trained {
		beside = max(beside, int64(plaid.TrainOptions{Vectors: vectors}.SampleSize()*b.next.Width*4)+written/4)
	}
	return written, written + beside + storeOverhead
}

// checkDisk fails after the first batch if the rest cannot fit.
func (b *build) checkDisk(texts []text, matrices []plaid.Matrix) error {
	_, need := b.diskNeeded(vectorsPerByte(texts, matrices))
	return b.folder.needSpace(need/int64(max(b.opts.Shards, 1)), b.opts.Disk)
}
