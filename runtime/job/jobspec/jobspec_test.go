package jobspec

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/source"
)

var tree = artifact.Digest(nil)

func TestSpecSurvivesTheKubeletsExpansion(t *testing.T) {
	spec := Spec{Format: Format, Import: &Import{Repo: "a/b", Revision: `$(HF_TOKEN) $$ \$`}}
	require.NotContains(t, spec.Encode(), "$")
	got, err := Parse(spec.Encode())
	require.NoError(t, err)
	require.Equal(t, spec, got)
}

func TestBadSpecsAreRefused(t *testing.T) {
	build := func(sources ...Source) Spec { return Spec{Build: &Build{Model: tree, Sources: sources}} }
	for why, spec := range map[string]Spec{
		"one of import, check, build and gate": {},
		"one of preset, repo, dir and from":    {Import: &Import{Preset: "base", Dir: "/m"}},
		"not cpu or cuda":                      {Device: "tpu", Import: &Import{Preset: "base"}},
		"names no model":                       {Build: &Build{}},
		"cannot be named":                      build(Source{Name: "..", Tree: tree}),
		"two sources":                          build(Source{Name: "a", Tree: tree}, Source{Name: "a", Tree: tree}),
		"not a sha256 digest":                  build(Source{Name: "a", Tree: "x"}),
		"exactly one kind":                     build(Source{Name: "a"}),
		"must begin with https":                build(Source{Name: "a", From: source.Spec{Git: &source.Git{URL: "file:///var/run/secrets"}}}),
		"needs a checkpoint":                   {Build: &Build{Model: tree, Step: StepFinish}},
		"not a path inside":                    {Gate: &Gate{File: "../q.jsonl"}},
	} {
		_, err := Parse(spec.Encode())
		require.ErrorContains(t, err, why)
	}
}

func TestAcceptRefusesWhatNoJobGives(t *testing.T) {
	for why, r := range map[string]Result{
		"exactly one outcome": {},
		"not that of a build": {Import: &ImportResult{Tree: tree, Retriever: "r"}},
		"not a sha256 digest": {Build: &BuildResult{Tree: "x", Retriever: "r"}},
		"negative count":      {Build: &BuildResult{Tree: tree, Retriever: "r", Passages: -1}},
		"101 shards":          {Build: &BuildResult{Tree: tree, Retriever: "r", Shards: 101}},
		"unknown reason":      {Failure: &Failure{Reason: "not a reason"}},
	} {
		r.Format = Format
		require.ErrorContains(t, r.Accept("build"), why)
	}
}

func TestAcceptCapsAndKeepsTheCause(t *testing.T) {
	long := "start " + strings.Repeat("é", 5000) + " the cause"
	r := Result{Format: Format, Failure: &Failure{Reason: ReasonBuildFailed, Message: long}}
	require.NoError(t, r.Accept("build"))
	require.LessOrEqual(t, len(r.Failure.Message), MaxMessageBytes)
	require.True(t, utf8.ValidString(r.Failure.Message))
	require.Regexp(t, "^start .* the cause$", r.Failure.Message)

	r = Result{Format: Format, Build: &BuildResult{Tree: tree, Retriever: "r", Skipped: make([]Skipped, 1000)}}
	r.Build.Skipped[0].Source = long
	require.NoError(t, r.Accept("build"))
	require.Len(t, r.Build.Skipped, MaxListed)
	require.LessOrEqual(t, len(r.Build.Skipped[0].Source), MaxTextBytes)
}

func TestLongRevisionsStayApartInAStatus(t *testing.T) {
	long := strings.Repeat("a", MaxTextBytes)
	r := Result{Format: Format, Check: &CheckResult{Sources: []Checked{{Revision: Revision(long + "1" + long)}, {Revision: Revision(long + "2" + long)}}}}
	require.NoError(t, r.Accept("check"))
	require.NotEqual(t, r.Check.Sources[0], r.Check.Sources[1])
}

func FuzzUntrustedDocuments(f *testing.F) {
	f.Add(Spec{Build: &Build{Model: tree, Sources: []Source{{Name: "a", Tree: tree}}}}.Encode())
	f.Add(`{"format":2,"gate":{"questions":1,"worse":[{"id":"x"}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if spec, err := Parse(text); err == nil {
			require.NotEmpty(t, spec.Kind())
		}
		var r Result
		if json.Unmarshal([]byte(text), &r) == nil && r.Accept("gate") == nil && r.Gate != nil {
			require.LessOrEqual(t, len(r.Gate.Worse), MaxListed)
		}
	})
}
