package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// ours is the runner of package plaid.
type ours struct {
	bits  int
	index *plaid.Index
}

func serve(bits int) {
	o := ours{bits: bits}
	for requests := json.NewDecoder(os.Stdin); requests.More(); {
		var q request
		if err := requests.Decode(&q); err != nil {
			log.Fatal(err)
		}
		answer, err := o.answer(context.Background(), q)
		if err != nil {
			log.Fatal(err)
		}
		if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
			log.Fatal(err)
		}
	}
}

func (o *ours) answer(ctx context.Context, q request) (answer reply, err error) {
	inputs, err := q.read()
	if err != nil {
		return answer, err
	}
	answer.Found = make([][]int, len(inputs))
	search := func(i int) error {
		results, err := o.index.Search(ctx, inputs[i], plaid.SearchOptions{K: k, Exact: q.Setting["exact"] == true})
		for _, r := range results {
			answer.Found[i] = append(answer.Found[i], r.Passage)
		}
		return err
	}
	start := time.Now()
	lap := func() {
		answer.Seconds = append(answer.Seconds, time.Since(start).Seconds())
		start = time.Now()
	}
	switch q.Action {
	case "build":
		err = o.build(ctx, q.Index, inputs, q.rows())
		lap()
	case "open":
		if err = o.open(q.Index); err == nil {
			err = search(0)
		}
		lap()
	case "each":
		for i := range inputs {
			err = cmp.Or(err, search(i))
			lap()
		}
	case "batch":
		var group errgroup.Group
		workers := runtime.GOMAXPROCS(0)
		for first := range workers {
			group.Go(func() (err error) {
				for i := first; i < len(inputs); i += workers {
					err = cmp.Or(err, search(i))
				}
				return err
			})
		}
		err = group.Wait()
		lap()
	default:
		err = fmt.Errorf("cannot %s", q.Action)
	}
	return answer, err
}

func (o *ours) build(ctx context.Context, dir string, passages []plaid.Matrix, rows int) error {
	codebook, err := plaid.Train(ctx, passages, plaid.TrainOptions{Width: passages[0].Width, Bits: o.bits, Vectors: rows})
	if err != nil {
		return err
	}
	compressed, err := codebook.Compress(ctx, passages)
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, "segment"))
	if err != nil {
		return err
	}
	w := plaid.NewSegmentWriter(file, codebook)
	for _, p := range compressed {
		err = cmp.Or(err, w.Add(p))
	}
	_, finishErr := w.Finish()
	return errors.Join(err, finishErr, file.Close(), os.WriteFile(filepath.Join(dir, "codebook"), codebook.Bytes(), 0o666))
}

// open leaves the segment mapped until the process ends.
func (o *ours) open(dir string) error {
	data, err := os.ReadFile(filepath.Join(dir, "codebook"))
	if err != nil {
		return err
	}
	codebook, err := plaid.ParseCodebook(data)
	if err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(dir, "segment"))
	if err != nil {
		return err
	}
	defer file.Close()
	mapped, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return err
	}
	segment, err := plaid.OpenSegment(mapped, codebook)
	if err != nil {
		return err
	}
	o.index, err = plaid.NewIndex(codebook, plaid.Part{Segment: segment})
	return err
}
