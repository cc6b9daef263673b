//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

func (n *tenant) secret(name string, entries sourcetest.Secret) {
	n.t.Helper()
	data, err := json.Marshal(entries)
	require.NoError(n.t, err)
	n.apply("{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: %s}", name, data)
}

// checkNow asks for a check of a KnowledgeBase's sources.
func (n *tenant) checkNow(name, request string) {
	n.t.Helper()
	n.kubectl("annotate", "--overwrite", "vqakb/"+name, v1alpha1.ReconcileAnnotation+"="+request)
}

func TestCommitChangesWhatAnEndpointReturns(t *testing.T) {
	t.Parallel()
	n, git := newTenant(t), sourcetest.StartGit(t, host)
	first := git.Commit(sourcetest.Files{"cat.md": "# Cat\n\nCats eat mice.", "owl.md": "Owls hunt at night.", "owl.draft.md": "Owls sleep.", "Makefile": "all:"})
	n.secret("git", git.Secret)
	n.applyModel("tiny", tinyRepo)
	n.applyKnowledge("zoo", fmt.Sprintf(`interval: 10s, build: {%s}, sources: [{name: notes, exclude: ["*.draft.md"],
  git: {url: %q, branch: main, paths: ["*.md"], secretRef: {name: git}}, link: "https://example.org/{path}"}]`, small, git.URL))
	n.applyEndpoint("zoo")
	n.waitFor("vqaep/zoo", v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	require.Contains(t, fmt.Sprint(n.waitForFood("mice").Passages), "https://example.org/cat.md")
	before, built, fetches, processes := n.statusOf("zoo"), n.buildJob("zoo").UID, git.Fetches.Load(), n.processes()
	require.Equal(t, []v1alpha1.IndexedSource{{Name: "notes", Revision: first, Files: 2, Documents: 2, Passages: 2}}, before.Indexes[0].Sources)

	eventually(t, "a check has found nothing, and is gone", func() error {
		if n.statusOf("zoo").Check.Time.Equal(&before.Check.Time) {
			return fmt.Errorf("the last was at %v", before.Check.Time)
		}
		if left := n.kubectl("get", "jobs,pods", "-o", "name", "-l", jobsOf("check", "zoo")); left != "" {
			return fmt.Errorf("%s is left", left)
		}
		return nil
	})
	require.Equal(t, []any{built, fetches, before.Conditions}, []any{n.buildJob("zoo").UID, git.Fetches.Load(), n.statusOf("zoo").Conditions})

	second := git.Commit(sourcetest.Files{"cat.md": "# Cat\n\nCats eat fish."})
	n.waitForFood("fish")
	after := n.statusOf("zoo")
	require.Equal(t, []any{second, second, int64(1)}, []any{after.Sources[0].Revision, after.Indexes[0].Sources[0].Revision, after.Indexes[0].Encoded})
	require.Equal(t, processes, n.processes())

	git.Run("branch", "--move", "main", "renamed")
	require.Regexp(t, "source notes .*main", n.waitFor("vqakb/zoo", v1alpha1.ConditionStalled, jobspec.ReasonSourceFailed))
	require.Equal(t, "fish", food(n.answer()))
}

// tinyFiles gives the tiny checkpoints, under a prefix.
func tinyFiles(t *testing.T, prefix string) sourcetest.Files {
	files, folder := sourcetest.Files{}, os.DirFS(repository("testdata/tiny"))
	require.NoError(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[prefix+path] = string(readFile(t, "testdata/tiny/"+path))
		}
		return err
	}))
	return files
}

func TestModelsAndKnowledgeComeFromABucketAndARegistry(t *testing.T) {
	t.Parallel()
	n, s3, registry := newTenant(t), sourcetest.StartS3(t, host), sourcetest.StartRegistry(t, host)
	s3.Put(tinyFiles(t, "model/"))
	s3.Put(sourcetest.Files{"notes/cat.md": "# Cat\n\nCats eat mice.", "notes/manual.pdf": string(readFile(t, "runtime/document/testdata/reportlab.pdf"))})
	modelDigest := registry.Push("model", tinyFiles(t, ""))
	registry.PushArchive("signs", sourcetest.Files{"gate.txt": "The zoo opens at nine."})
	n.secret("s3", s3.Secret)
	n.secret("registry", registry.Secret)
	bucket := func(prefix string) string {
		return fmt.Sprintf("bucket: {endpoint: %q, bucketName: %s, prefix: %s, secretRef: {name: s3}}", s3.Endpoint, s3.Bucket, prefix)
	}
	oci := func(tag string) string {
		return fmt.Sprintf("oci: {url: %q, tag: %s, secretRef: {name: registry}}", registry.URL, tag)
	}
	for name, source := range map[string]string{"tiny": oci("model"), "copy": bucket("model/")} {
		n.apply("{apiVersion: unirvqa.io/v1alpha1, kind: UniRVQAModel, metadata: {name: %s}, spec: {source: {%s}, import: {%s}}}", name, source, small)
	}
	n.applyKnowledge("zoo", fmt.Sprintf("build: {%s}, sources: [{name: notes, %s}]", small, bucket("notes/")))
	n.applyKnowledge("signs", fmt.Sprintf("build: {%s}, sources: [{name: signs, %s}]", small, oci("signs")))
	n.applyEndpoint("zoo", "signs")
	n.patch("vqaep/zoo", "{retrieval: {topK: 50}}")
	n.waitFor("vqaep/zoo", v1alpha1.ConditionReady, v1alpha1.ReasonServing)
	n.waitFor("vqamodel/copy", v1alpha1.ConditionReady, v1alpha1.ReasonSucceeded)
	bundle := func(name string) *v1alpha1.Bundle {
		return get[v1alpha1.UniRVQAModel](t, "-n", n.namespace, "vqamodel/"+name).Status.Bundle
	}
	require.Equal(t, []string{modelDigest, bundle("copy").Digest}, []string{bundle("tiny").Revision, bundle("tiny").Digest})

	sources := func(r *answer.Result) (names []string) {
		for _, p := range r.Passages {
			names = append(names, p.Source)
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	require.Equal(t, []string{"notes/cat.md", "notes/manual.pdf", "signs/gate.txt"}, sources(n.waitForFood("mice")), "both knowledge bases are searched")

	s3.Put(sourcetest.Files{"notes/cat.md": "# Cat\n\nCats eat fish."})
	s3.Delete("notes/manual.pdf")
	n.checkNow("zoo", "1")
	require.Equal(t, []string{"notes/cat.md", "signs/gate.txt"}, sources(n.waitForFood("fish")))
}
