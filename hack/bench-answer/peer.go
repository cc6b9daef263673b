package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// peer is a model whose networks run in a process of PyTorch's, so that one
// procedure and one index serve both sides. It takes one question at a time,
// and is also the sight of that question's photo.
//
// A request is a line of JSON that names a method of hack/peers/answer_torch.py
// and its arguments. The reply is a line too.
type peer struct {
	*model.Model
	version  string
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	// piped is the time spent on requests and replies, outside the methods.
	piped time.Duration
}

// spin is how long PyTorch's idle threads keep their cores. It is longer than
// any pause within an answer.
const spin = 20 * time.Millisecond

// settle waits for those threads to sleep, so that they slow nobody else.
func settle() { time.Sleep(2 * spin) }

type arguments map[string]any

type reply struct {
	answer.Generation
	// Values are little-endian float32.
	Values          []byte
	Tokens, Vectors int
	Seconds         float64
}

func startPeer(ctx context.Context, m *model.Model) (*peer, error) {
	install := exec.CommandContext(ctx, "hack/tool.sh", "trainer")
	install.Stderr = os.Stderr
	folder, err := install.Output()
	if err != nil {
		return nil, fmt.Errorf("installing PyTorch: %w", err)
	}
	cmd := exec.CommandContext(ctx, filepath.Join(strings.TrimSpace(string(folder)), "python"), "hack/peers/answer_torch.py")
	cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), fmt.Sprint("KMP_BLOCKTIME=", spin.Milliseconds()))
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	p := &peer{Model: m, cmd: cmd, requests: in, replies: json.NewDecoder(out)}
	r, err := p.call("open", arguments{"manifest": m.Manifest(), "stock": *stock})
	p.version = r.Text
	return p, err
}

func (p *peer) stop() error { return errors.Join(p.requests.Close(), p.cmd.Wait()) }

func (p *peer) call(action string, args arguments) (r reply, err error) {
	start := time.Now()
	if err = json.NewEncoder(p.requests).Encode(map[string]any{"action": action, "arguments": args}); err == nil {
		err = p.replies.Decode(&r)
	}
	if err != nil {
		return r, fmt.Errorf("PyTorch did not reply to %s: %w", action, err)
	}
	p.piped += time.Since(start) - time.Duration(r.Seconds*float64(time.Second))
	return r, nil
}

func (p *peer) floats(action string, args arguments) ([]float32, error) {
	r, err := p.call(action, args)
	if err != nil {
		return nil, err
	}
	values := make([]float32, len(r.Values)/4)
	_, err = binary.Decode(r.Values, binary.LittleEndian, values)
	return values, err
}

func (p *peer) Look(image []byte) (answer.Sight, error) {
	_, err := p.call("look", arguments{"image": image})
	return p, err
}

func (p *peer) Encode(context.Context) error {
	_, err := p.call("encode", nil)
	return err
}

func (p *peer) Ask(_ context.Context, question string) (answer.Generation, error) {
	r, err := p.call("ask", arguments{"text": question})
	return r.Generation, err
}

func (p *peer) Name(ctx context.Context) (answer.Generation, error) {
	return p.Ask(ctx, p.Manifest().Prompts.Subject)
}

func (p *peer) Embed(context.Context) ([]float32, error) { return p.floats("embed", nil) }

func (p *peer) EncodeQuery(_ context.Context, text string) (plaid.Matrix, error) {
	values, err := p.floats("query", arguments{"text": text})
	width := p.Manifest().Retriever.Width
	return plaid.Matrix{Rows: len(values) / width, Width: width, Data: values}, err
}

func (p *peer) Read(_ context.Context, prompt string) (answer.Generation, error) {
	r, err := p.call("read", arguments{"text": prompt})
	return r.Generation, err
}
