//go:build real

package model

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/convert"
)

// padded is the tiny BLIP-2 with wide layers of zeros before its encoder's last.
// They change no output, and put that layer's weights past 2 GiB.
func padded(t *testing.T) Source {
	const layers, width, last = 44, 1 << 18, "language_model.encoder.block.1."
	src := editedFrom(t, trained("blip-2"), convert.ConfigFile, replacing(`"num_layers": 2`, fmt.Sprint(`"num_layers": `, 2+layers)))
	path := filepath.Join(src.Dir, convert.WeightsFile)
	tensors, header := tensorsIn(t, path), map[string]storedTensor{}
	var data []byte
	for name, tensor := range tensors {
		tensor.Offsets = [2]int{len(data), len(data) + len(tensor.data)}
		header[strings.Replace(name, last, fmt.Sprintf("language_model.encoder.block.%d.", 1+layers), 1)], data = tensor, append(data, tensor.data...)
	}
	end := len(data)
	for name, tensor := range tensors {
		size := len(tensor.data)
		if strings.Contains(name, "DenseReluDense") {
			size = size / max(tensor.Shape[0], tensor.Shape[1]) * width
			if tensor.Shape = []int{width, 16}; strings.Contains(name, ".wo.") {
				tensor.Shape = []int{16, width}
			}
		}
		for i := 1; i <= layers && strings.HasPrefix(name, last); i++ {
			tensor.Offsets, end = [2]int{end, end + size}, end+size
			header[strings.Replace(name, last, fmt.Sprintf("language_model.encoder.block.%d.", i), 1)] = tensor
		}
	}
	encoded, err := json.Marshal(header)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(encoded))), encoded...), data...), 0o644))
	require.NoError(t, os.Truncate(path, int64(8+len(encoded)+end)))
	return src
}

func TestRealImportStreamsWeightsOver2GiB(t *testing.T) {
	src, done, peak := padded(t), make(chan struct{}), make(chan uint64)
	runtime.GC()
	go func() {
		var most uint64
		for stats := new(runtime.MemStats); ; most = max(most, stats.HeapAlloc) {
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(10 * time.Millisecond):
				runtime.ReadMemStats(stats)
			}
		}
	}()
	m := importAndOpen(t, src, bundle.FP32)
	close(done)
	heap := <-peak
	t.Logf("a bundle of %d MiB took a heap of %d MiB", m.manifest.Size()>>20, heap>>20)
	assert.Less(t, heap, uint64(512<<20))

	weights, err := os.Stat(filepath.Join(m.dir, "encoder.weights"))
	require.NoError(t, err)
	assert.Greater(t, weights.Size(), int64(2<<30))
	ref := readReference(t, "blip-2")
	guess, err := pose(t, m, ref).Guess(t.Context())
	require.NoError(t, err)
	ref.Guess.match(t, guess, tolerance{logProbability: 1e-4})
}
