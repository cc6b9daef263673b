package main

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"unirvqa.io/unirvqa/runtime/concept"
)

// peer is a process of hack/peers/rgcn_pyg.py, which describes their exchange.
type peer struct {
	Version string
	// Variants begin with the plain one, which is the reference.
	Variants []string

	dir      string
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

func startPeer(g *concept.Graph, layers []concept.Layer, x []float32) (p *peer, err error) {
	install := exec.Command("hack/tool.sh", "pyg")
	install.Stderr = os.Stderr
	python, err := install.Output()
	if err != nil {
		return nil, fmt.Errorf("installing PyTorch Geometric: %w", err)
	}
	dir, err := os.MkdirTemp("", "bench-graph-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	arrays := map[string]any{"edges": g.Edges, "x": x}
	for i, l := range layers {
		arrays[fmt.Sprint("weight", i)], arrays[fmt.Sprint("root", i)], arrays[fmt.Sprint("bias", i)] = l.Weight, l.Root, l.Bias
	}
	for name, values := range arrays {
		data, err := binary.Append(nil, binary.LittleEndian, values)
		if err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), data, 0o600)); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(strings.TrimSpace(string(python)), "hack/peers/rgcn_pyg.py", dir, fmt.Sprint(runtime.GOMAXPROCS(0)))
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	p = &peer{dir: dir, cmd: cmd, requests: in, replies: json.NewDecoder(out)}
	if err := p.replies.Decode(p); err != nil {
		p.stop()
		return nil, fmt.Errorf("PyTorch Geometric did not start: %w", err)
	}
	return p, nil
}

func (p *peer) stop() { _, _, _ = p.requests.Close(), p.cmd.Wait(), os.RemoveAll(p.dir) }

// spin is longer than PyTorch's idle threads keep their cores.
const spin = 250 * time.Millisecond

func (p *peer) run(variant string) (took time.Duration, err error) {
	if _, err = fmt.Fprintln(p.requests, variant); err == nil {
		err = p.replies.Decode(&took)
	}
	if err != nil {
		return 0, fmt.Errorf("PyTorch Geometric did not run %s: %w", variant, err)
	}
	time.Sleep(spin)
	return took, nil
}

func (p *peer) result(variant string, size int) ([]float32, error) {
	data, err := os.ReadFile(filepath.Join(p.dir, variant))
	if err != nil {
		return nil, err
	}
	values := make([]float32, size)
	_, err = binary.Decode(data, binary.LittleEndian, values)
	return values, err
}
