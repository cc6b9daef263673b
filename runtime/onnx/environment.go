// Package onnx runs graphs in ONNX Runtime.
//
// Sessions are safe for concurrent use. All sessions of a process share one
// budget of cores, so runs beyond it wait their turn, in order: many runs at
// once would be slower and take far more memory.
package onnx

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
	"golang.org/x/sync/semaphore"

	"unirvqa.io/unirvqa/runtime/onnx/library"
)

var (
	loading sync.Mutex
	cores   = runtime.GOMAXPROCS(0)
	budget  = semaphore.NewWeighted(int64(cores))
)

// Cores is the number of threads that all runs in flight may use together.
func Cores() int { return cores }

// Load loads ONNX Runtime's library, fetching it if need be, with telemetry
// off. A process loads one library: the first call that succeeds decides.
func Load(ctx context.Context, cuda bool, progress io.Writer) error {
	loading.Lock()
	defer loading.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	path, err := library.Path(ctx, cuda, progress)
	if err != nil {
		return err
	}
	// The library reads this as it starts; DisableTelemetry alone comes too late.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return err
	}
	ort.SetSharedLibraryPath(path)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("loading ONNX Runtime from %s: %w", path, err)
	}
	return ort.DisableTelemetry()
}

// Version is the version of the loaded library.
func Version() string { return ort.GetVersion() }
