package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// A request is a line of JSON on a runner's input, which it answers with a line
// of reply. A runner loads the vectors before it starts its clock.
//
//	build   index the vectors with the engine's defaults, which are 4 bits where it has a choice
//	open    open the index and search for the first query
//	each    search for one query after another, and time each
//	batch   search for all queries on all threads
type request struct {
	Action string `json:"action"`
	Index  string `json:"index"`
	vectors
	Setting setting `json:"setting"`
}

type reply struct {
	Seconds []float64 `json:"seconds"`
	// Found has the numbers of each query's k best passages.
	Found [][]int `json:"found"`
	// Busy is a build's CPU time over the number of cores. The runner does not set it.
	Busy float64 `json:"busy,omitempty"`
}

// setting is search parameters, by the engine's own names. Nil is its defaults.
type setting map[string]any

func (s setting) String() string {
	if s == nil {
		return "defaults"
	}
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(map[string]any(s)), "map["), "]")
}

// engine is ours or a peer.
type engine struct {
	name string
	// tool is what hack/tool.sh installs and names as the runner. Empty means this program.
	tool string
	args []string
	// sweep is tried beside the defaults.
	sweep []setting
}

func (e engine) program(ctx context.Context) (string, error) {
	if e.tool == "" {
		return os.Executable()
	}
	install := exec.CommandContext(ctx, "hack/tool.sh", e.tool)
	install.Stderr = os.Stderr
	path, err := install.Output()
	if err != nil {
		return "", fmt.Errorf("cannot be installed: %w", err)
	}
	return strings.TrimSpace(string(path)), nil
}

// runner is an engine's process.
type runner struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

func (e engine) start(ctx context.Context, program string, threads int) (*runner, error) {
	cmd := exec.CommandContext(ctx, program, e.args...)
	cmd.Stderr, cmd.Env = os.Stderr, os.Environ()
	for _, name := range []string{"GOMAXPROCS", "RAYON_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"} {
		cmd.Env = append(cmd.Env, fmt.Sprint(name, "=", threads))
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, err
	}
	return &runner{cmd, in, json.NewDecoder(out)}, cmd.Start()
}

func (r *runner) ask(q request) (answer reply, err error) {
	if err = json.NewEncoder(r.requests).Encode(q); err == nil {
		err = r.replies.Decode(&answer)
	}
	if err != nil {
		return answer, fmt.Errorf("no reply to %s: %w", q.Action, err)
	}
	if searched := q.Action == "each" || q.Action == "batch"; len(answer.Seconds) == 0 || searched && len(answer.Found) != len(q.Lengths) {
		return answer, fmt.Errorf("the reply to %s is incomplete", q.Action)
	}
	return answer, nil
}

func (r *runner) close() error { return errors.Join(r.requests.Close(), r.cmd.Wait()) }
