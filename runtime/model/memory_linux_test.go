package model

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

func residentBytes(t *testing.T) int {
	debug.FreeOSMemory()
	var size, resident int
	_, err := fmt.Sscan(string(readFile(t, "/proc/self/statm")), &size, &resident)
	require.NoError(t, err)
	return resident * os.Getpagesize()
}

// One leaked tensor a request would add some 10 MB; each request makes hundreds.
func TestMemoryIsFlatOver10000Requests(t *testing.T) {
	m, dir := importAndOpen(t, tiny, bundle.Int8), t.TempDir()
	guides := []string{filepath.Join(root, "examples", "zoo", "knowledge")}
	_, err := knowledge.SyncPaths(t.Context(), dir, guides, knowledge.SyncOptions{Retriever: m.Retriever(), Linker: m.Linker()})
	require.NoError(t, err)
	x, err := knowledge.Open(dir)
	require.NoError(t, err)
	defer x.Close()
	engine, err := answer.New(t.Context(), m, []*knowledge.Index{x})
	require.NoError(t, err)

	run := func(requests int) {
		var callers errgroup.Group
		callers.SetLimit(16)
		for i := range requests {
			callers.Go(func() error {
				var photo bytes.Buffer
				if err := png.Encode(&photo, image.NewGray(image.Rect(0, 0, 1+i%50, 1))); err != nil {
					return err
				}
				settings := answer.Settings{Mode: answer.Always, TopK: 1}
				_, err := engine.Answer(t.Context(), answer.Request{Image: photo.Bytes(), Question: fmt.Sprint("what is ", i), Settings: settings})
				return err
			})
		}
		require.NoError(t, callers.Wait())
	}
	run(1000)
	before := residentBytes(t)
	run(10_000)
	grown := residentBytes(t) - before
	t.Logf("resident memory grew by %d KiB", grown>>10)
	require.Less(t, grown, 8<<20)
}
