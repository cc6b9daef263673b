package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"unirvqa.io/unirvqa/runtime/cachedir"
)

// Limits on reading a PDF.
const (
	MaxPDFPages    = 20_000
	MaxPDFMemory   = 512 << 20 // of each instance of the engine
	MaxPDFPageTime = time.Minute
	MaxPDFTime     = 30 * time.Minute
	maxInstances   = 4
)

// pdfEngine is PDFium in WebAssembly, which sees no file and no network.
var pdfEngine = sync.OnceValues(func() (pdfium.Pool, error) {
	dir, _ := cachedir.Path("pdfium") // with no folder, it is compiled each time
	return startPDFEngine(dir)
})

// pdfInstances is how many instances of the engine run at once, for all files.
func pdfInstances() int { return min(runtime.GOMAXPROCS(0), maxInstances) }

func startPDFEngine(cacheDir string) (pdfium.Pool, error) {
	const wasmPage = 64 << 10
	workers := pdfInstances()
	ctx := experimental.WithMemoryAllocator(context.Background(),
		experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return new(engineMemory) }))
	config := webassembly.Config{
		Context:  experimental.WithCompilationWorkers(ctx, workers),
		MaxTotal: workers,
		FSConfig: wazero.NewFSConfig(), // or else it mounts the root
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(MaxPDFMemory / wasmPage).
			WithCloseOnContextDone(true), // slower, but nothing else stops a loop
	}
	if cacheDir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(cacheDir); err == nil {
			cached := config
			cached.RuntimeConfig = config.RuntimeConfig.WithCompilationCache(cache)
			if pool, err := webassembly.Init(cached); err == nil { // the folder may be full or read-only
				return pool, nil
			}
		}
	}
	return webassembly.Init(config)
}

// engineMemory grows by doubling. Left to append, a file that fills it would
// leave four times the limit as garbage.
type engineMemory struct{ data []byte }

func (m *engineMemory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.data)) {
		m.data = append(make([]byte, 0, 1<<bits.Len64(size-1)), m.data...)
	}
	m.data = m.data[:size]
	return m.data
}

// Free leaves the memory to the collector, since a killed call may still be using it.
func (*engineMemory) Free() {}

// pdfFile is a file that is open in an instance of the engine.
type pdfFile struct {
	pdfium.Pdfium
	doc      references.FPDF_DOCUMENT
	watchdog *time.Timer
	objects  int // looked at; the instance keeps a handle to each
}

// engineError carries a failed call from must to withPDF.
type engineError struct{ error }

// must is for calls that fail only if the engine has: it was stopped, or ran out of memory.
func must[T any](result *T, err error) *T {
	if err != nil {
		panic(engineError{err})
	}
	return result
}

// orZero is for calls that fail where a thing is absent.
func orZero[T any](result *T, err error) *T {
	if err != nil {
		return new(T)
	}
	return result
}

// pdfInstance waits for a fresh instance of the engine, to be given to withPDF.
func pdfInstance(ctx context.Context) (instance pdfium.Pdfium, err error) {
	pool, err := pdfEngine()
	if err == nil {
		instance, err = pool.GetInstanceWithContext(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("starting the PDF engine: %w", err)
	}
	return instance, nil
}

// withPDF opens a file in an instance, and uses that up. It is killed when ctx
// ends or the watchdog is not reset in time.
func withPDF(ctx context.Context, instance pdfium.Pdfium, data []byte, use func(*pdfFile) error) (err error) {
	source := bytes.NewReader(data)
	defer source.Reset(nil) // the library keeps the reader of an instance that is killed
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	f := &pdfFile{Pdfium: instance, watchdog: time.AfterFunc(MaxPDFPageTime, func() {
		cancel(fmt.Errorf("a page took longer than the limit of %v", MaxPDFPageTime))
	})}
	killed := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		_ = instance.Kill() // its error says only that it was running
		close(killed)
	})
	defer func() {
		f.watchdog.Stop()
		thrown := recover()
		if failed, ok := thrown.(engineError); ok {
			cause, _, _ := strings.Cut(failed.Error(), "\n") // a stack trace follows
			err = fmt.Errorf("damaged, or it needs more than the limit of %d MiB of memory (%s)", MaxPDFMemory>>20, cause)
		} else if thrown != nil {
			defer panic(thrown)
		}
		if spare() {
			_ = instance.Close() // the instance is discarded either way
		} else {
			<-killed
			err = context.Cause(ctx)
		}
	}()
	opened, err := f.OpenDocument(&requests.OpenDocument{FileReader: source, FileReaderSize: source.Size()})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return errors.New("encrypted; save it with no password")
	}
	if err != nil {
		return errors.New("a damaged PDF file, perhaps cut short")
	}
	f.doc = opened.Document
	return use(f)
}
