// Package jobspec is what the manager and its Jobs say to each other. It needs
// no cgo.
//
// A Job's container runs `unirvqa job KIND` with a Spec in its environment. It
// writes a Progress and a Checkpoint now and then, and last a Result, to the
// store under the Job's UID. It also writes a failure's cause to its termination
// log, for when the store is what failed.
package jobspec

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/release"
)

// Format is the version of Spec and Result.
const Format = 2

// Env is the variable that holds Spec.Encode's text.
const Env = "UNIRVQA_JOB"

// MaxSpecBytes keeps Env below the 128 KiB that Linux allows a variable.
const MaxSpecBytes = 120 << 10

// Variables that hold the container's limits, in bytes. With no limit they hold
// what the node has.
const (
	EnvMemory = "UNIRVQA_MEMORY_LIMIT"
	EnvDisk   = "UNIRVQA_DISK_LIMIT"
)

// WorkDir is where a Job needs a writable volume. It writes nowhere else.
const WorkDir = "/var/lib/unirvqa"

// ExitPermanent is the exit code after a failure that the same spec would meet
// again, such as a model that does not exist. Other failures exit with 1.
const ExitPermanent = 3

// Spec is the work of one Job. Exactly one of Import, Check, Build and Gate is set.
type Spec struct {
	Format int `json:"format"`
	// Device is "cpu" (the default) or "cuda". A Job never falls back.
	Device string `json:"device,omitempty"`
	// Threads of zero follows the container's CPU limit.
	Threads int `json:"threads,omitempty"`

	Import *Import `json:"import,omitempty"`
	Check  *Check  `json:"check,omitempty"`
	Build  *Build  `json:"build,omitempty"`
	Gate   *Gate   `json:"gate,omitempty"`
}

// Import converts checkpoints to a bundle. One of Preset, Repo, Dir and From is
// set. The hub is reached through HF_ENDPOINT and HF_TOKEN.
type Import struct {
	Preset   string `json:"preset,omitempty"`
	Repo     string `json:"repo,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Dir is a mounted folder of checkpoints, or a bundle.
	Dir string `json:"dir,omitempty"`
	// From is downloaded, and then read as Dir is.
	From *Source `json:"from,omitempty"`
	// Parts replace checkpoints of a composed model, by role.
	Parts map[string]Part `json:"parts,omitempty"`
	// Precision is "int8" (the default) or "fp32".
	Precision string `json:"precision,omitempty"`
}

// Part is a checkpoint on the hub.
type Part struct {
	Repo     string `json:"repo"`
	Revision string `json:"revision,omitempty"`
}

// Check asks sources for their revisions, and downloads no content.
type Check struct {
	Sources []Source `json:"sources"`
}

// The steps of a build. StepSync reads the sources, and does the rest too unless
// it leaves a large change to shards. Each pod of StepEncode then encodes one
// shard, and StepFinish joins their work with no GPU.
const (
	StepSync   = ""
	StepEncode = "encode"
	StepFinish = "finish"
)

// MaxShards bounds Build.Shards.
const MaxShards = 100

// Build is one step of bringing an index up to date with its sources.
type Build struct {
	Step string `json:"step,omitempty"`
	// Model is the tree of a bundle.
	Model string `json:"model"`
	// Previous is the tree of the last generation for the same retriever, if
	// any. If the store has lost it, the Job encodes everything.
	Previous string `json:"previous,omitempty"`
	// Checkpoint is the tree of unfinished work to go on from, if any. Parts has,
	// by shard, the trees that have been added to it.
	Checkpoint string   `json:"checkpoint,omitempty"`
	Parts      []string `json:"parts,omitempty"`
	// Sources are for StepSync alone.
	Sources []Source `json:"sources,omitempty"`
	// NotEmpty names the sources that must give passages, since they used to. It
	// guards a build that has no earlier generation to tell it so.
	NotEmpty []string `json:"notEmpty,omitempty"`
	Shards   int      `json:"shards,omitempty"`
	// Bits is 2 or 4 for each dimension of a residual; zero takes the default.
	Bits int `json:"bits,omitempty"`
}

// Gate scores a candidate release on golden questions. The manager judges.
type Gate struct {
	Candidate release.Release `json:"candidate"`
	// Baseline is the serving release, if there is one.
	Baseline *release.Release `json:"baseline,omitempty"`
	// Questions holds the questions and the photos that they name.
	Questions Source `json:"questions"`
	// File is the questions' path in that source.
	File string `json:"file"`
}

// Kind is "import", "check", "build" or "gate": the argument of `unirvqa job`.
func (s Spec) Kind() string {
	switch {
	case s.Import != nil:
		return "import"
	case s.Check != nil:
		return "check"
	case s.Build != nil:
		return "build"
	case s.Gate != nil:
		return "gate"
	}
	return ""
}

// Encode gives the value of Env. Equal specs give equal text. It holds no "$",
// which the kubelet would expand.
func (s Spec) Encode() string {
	s.Format = Format
	data, _ := json.Marshal(s) // only NaN fails to encode, and release.New refuses it
	return strings.ReplaceAll(string(data), "$", `\u0024`)
}

// Trees lists what the Job reads from the store, which collection must keep.
func (s Spec) Trees() []string {
	var all []string
	add := func(trees ...string) {
		for _, t := range trees {
			if t != "" {
				all = append(all, t)
			}
		}
	}
	if b := s.Build; b != nil {
		add(b.Model, b.Previous, b.Checkpoint)
		add(b.Parts...)
		for _, src := range b.Sources {
			add(src.Tree)
		}
	}
	if g := s.Gate; g != nil {
		add(g.Candidate.Trees()...)
		add(g.Questions.Tree)
		if g.Baseline != nil {
			add(g.Baseline.Trees()...)
		}
	}
	return all
}

// Parse reads and checks the value of Env.
func Parse(text string) (Spec, error) {
	var s Spec
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return s, fmt.Errorf("reading the Job's spec from %s: %w", Env, err)
	}
	if s.Format != Format {
		return s, fmt.Errorf("the Job's spec has format %d, and this image reads format %d; use the manager's version of the image", s.Format, Format)
	}
	if err := s.check(); err != nil {
		return s, fmt.Errorf("the Job's spec: %w", err)
	}
	return s, nil
}

func (s Spec) check() error {
	if !one(s.Import != nil, s.Check != nil, s.Build != nil, s.Gate != nil) {
		return errors.New("set one of import, check, build and gate")
	}
	if s.Device != "" && s.Device != "cpu" && s.Device != "cuda" {
		return fmt.Errorf("device %q is not cpu or cuda", s.Device)
	}
	for _, tree := range s.Trees() {
		if err := artifact.CheckDigest(tree); err != nil {
			return err
		}
	}
	switch {
	case s.Check != nil:
		return checkSources(s.Check.Sources)
	case s.Build != nil:
		return s.Build.check()
	case s.Gate != nil:
		return s.Gate.check()
	case !one(s.Import.Preset != "", s.Import.Repo != "", s.Import.Dir != "", s.Import.From != nil):
		return errors.New("set one of preset, repo, dir and from")
	case s.Import.From != nil:
		return s.Import.From.Check()
	}
	return nil
}

func (b *Build) check() error {
	switch {
	case b.Model == "":
		return errors.New("the build names no model")
	case b.Step != StepSync && b.Step != StepEncode && b.Step != StepFinish:
		return fmt.Errorf("a build has no step %q", b.Step)
	case b.Step != StepSync && b.Checkpoint == "":
		return fmt.Errorf("step %s needs a checkpoint", b.Step)
	}
	return checkSources(b.Sources)
}

func (g *Gate) check() error {
	if !fs.ValidPath(g.File) {
		return fmt.Errorf("the questions' file %q is not a path inside their source", g.File)
	}
	if g.Baseline != nil {
		if err := g.Baseline.Check(); err != nil {
			return err
		}
	}
	return errors.Join(g.Candidate.Check(), g.Questions.Check())
}

func one(set ...bool) bool {
	n := 0
	for _, b := range set {
		if b {
			n++
		}
	}
	return n == 1
}
