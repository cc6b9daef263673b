package knowledge

import (
	"iter"

	"unirvqa.io/unirvqa/runtime/document"
)

const (
	// readAheadFrom is the size from which a file is parsed on one core and spooled on another.
	readAheadFrom = 1 << 20
	// aheadBytes fills a batch, of which four are held at most.
	aheadBytes = 128 << 10
)

// readAhead reads docs in a goroutine, a little ahead of the loop. When the loop
// ends, so has the reading.
func readAhead(docs iter.Seq2[document.Document, error]) iter.Seq2[document.Document, error] {
	type result struct {
		doc document.Document
		err error
	}
	return func(yield func(document.Document, error) bool) {
		batches, stop := make(chan []result, 2), make(chan struct{})
		go func() {
			defer close(batches)
			var batch []result
			held := 0
			for doc, err := range docs {
				select {
				case <-stop:
					return
				default:
				}
				if batch, held = append(batch, result{doc, err}), held+heldBy(&doc); held >= aheadBytes {
					batches <- batch
					batch, held = make([]result, 0, len(batch)), 0
				}
			}
			batches <- batch
		}()
		defer func() {
			close(stop)
			for range batches {
				continue
			}
		}()
		for batch := range batches {
			for _, r := range batch {
				if !yield(r.doc, r.err) {
					return
				}
			}
		}
	}
}

// heldBy is about the memory that a document takes.
func heldBy(doc *document.Document) int {
	const fixed = 256
	bytes := fixed
	for _, p := range doc.Passages {
		bytes += fixed + len(p.Text)
		for key, value := range p.Metadata {
			bytes += len(key) + len(value)
		}
	}
	for _, p := range doc.Pictures {
		bytes += fixed + len(p.Data)
	}
	return bytes
}
