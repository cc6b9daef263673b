package pod

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
	"unirvqa.io/unirvqa/runtime/pod/protocol"
	"unirvqa.io/unirvqa/runtime/release"
)

func TestReleasesOpenFromTheStoreAndThenFromTheCacheAlone(t *testing.T) {
	store, tiny, cacheDir := storetest.Start(t), modeltest.Open(t), t.TempDir()
	push := func(dir string) string {
		tree, err := store.Manager().In("ns").Push(t.Context(), dir)
		require.NoError(t, err)
		return tree.Digest()
	}
	bundle := push(modeltest.Bundle(t))
	releaseOf := func(text string) protocol.Release {
		note, index := filepath.Join(t.TempDir(), "note.txt"), t.TempDir()
		require.NoError(t, os.WriteFile(note, []byte(text), 0o600))
		_, err := knowledge.SyncPaths(t.Context(), index, []string{note}, knowledge.SyncOptions{Retriever: tiny.Retriever()})
		require.NoError(t, err)
		document, err := release.New(bundle, []release.Index{{Name: "zoo", Tree: push(index)}}, answer.Settings{})
		require.NoError(t, err)
		return protocol.Release{Name: text, Document: document}
	}
	newPod := func() (gateway, *Loader) {
		cache, err := artifact.OpenCache(cacheDir, store.Pod("ns"), 0)
		require.NoError(t, err)
		loader := NewLoader(cache, model.Options{Threads: 1}, slog.New(slog.DiscardHandler))
		return newGateway(t, loader.Open), loader
	}
	open := func(g gateway, releases ...protocol.Release) (last protocol.Progress) {
		require.Eventually(t, func() bool {
			last = g.assign(1, releases...)[releases[len(releases)-1].Name]
			return last != protocol.Progress{}
		}, time.Minute, 5*time.Millisecond)
		return last
	}
	evidence := func(g gateway, release string) string {
		w := g.search(release)
		require.Equal(t, http.StatusOK, w.Code, w.Body.String())
		var result answer.SearchResult
		require.NoError(t, json.Unmarshal(w.Body.Bytes(), &result))
		return result.Release + ": " + result.Passages[0].Text
	}
	mice, fish, milk := releaseOf("mice"), releaseOf("fish"), releaseOf("milk")

	g, loader := newPod()
	require.True(t, open(g, mice, fish).Open)
	require.Equal(t, "mice: mice", evidence(g, "mice"))
	require.Equal(t, "fish: fish", evidence(g, "fish"))
	require.Len(t, loader.models.entries, 1, "the two share their model")
	g.Close()
	require.Empty(t, loader.models.entries)
	require.Empty(t, loader.indexes.entries)

	store.Lose()
	g, _ = newPod()
	require.Contains(t, open(g, fish, milk).Error, "opening the index of zoo")
	require.Equal(t, "fish: fish", evidence(g, "fish"))
}
