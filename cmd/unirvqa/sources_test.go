package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
)

func (d desk) texts(args ...string) (all string) {
	for _, p := range printed[answer.SearchResult](d, append([]string{"search", "a", "-k", "100", "--index", "i"}, args...)...).Passages {
		all += p.Source + ": " + p.Text + " " + p.Link + "\n"
	}
	return all
}

func TestAnIndexRemembersWhatWasLeftOut(t *testing.T) {
	d := newDesk(t)
	d.write("knowledge/stock.csv", "Stock list\n\nInv. No;Notes;Room;Foto 2;Insurance value\nA-1;Oil it;North;raccoon.jpg;9999\nA-2;Dust it;South;;8888\n")
	args := []string{"index", "knowledge", "photos", "--index", "i"}
	mapping := []string{"--id-column", "inv. no", "--text-column", "Notes", "--metadata-column", "Room", "--picture-column", "Foto 2", "--exclude", "*.md"}
	preview := printed[knowledge.Preview](d, append(append(args, mapping...), "--dry-run")...)
	require.NoDirExists(t, "i")
	require.Len(t, preview.Samples, 2)
	require.Equal(t, 1, printed[knowledge.Report](d, append(args, mapping...)...).Pictures)

	d.write("knowledge/stock.csv", "Inv. No;Notes;Room;Foto 2;Insurance value\nA-1;Oil it;North;raccoon.jpg;9999\nA-3;Wax it;South;;7777\n")
	printed[answer.Result](d, "ask", "photos/cat.png", "what", "--knowledge", "knowledge", "--knowledge", "photos", "--index", "i", "--link", "https://example.org/{id}")
	require.Regexp(t, `^knowledge/stock.csv: .*Wax it.* https://example.org/A-3\n$`, d.texts("--filter", "room=south"))
	require.NotRegexp(t, `777|999|\.md`, d.texts())
	require.Contains(t, printed[answer.SearchResult](d, "search", "a", "--index", "i", "--subject", "a-1").Matches[0].Thumbnail, "data:image/jpeg")

	printed[knowledge.Report](d, append(args, "--reset")...)
	require.Regexp(t, `(?s)7777.*\.md|\.md.*7777`, d.texts())
}

func TestAnEmptiedFolderNeedsLeave(t *testing.T) {
	d := newDesk(t)
	d.write("note.txt", "Otters swim.")
	args := []string{"index", "knowledge", "note.txt", "--index", "i"}
	printed[knowledge.Report](d, args...)
	require.NoError(t, os.RemoveAll("knowledge"))
	require.NoError(t, os.Mkdir("knowledge", 0o777))
	_, _, err := d.try(args...)
	require.ErrorContains(t, err, "--allow-empty")
	require.Equal(t, 12, printed[knowledge.Report](d, append(args, "--allow-empty")...).Removed)
}

// notes serves a file that a test can change, and counts its downloads.
func notes(t *testing.T) (url string, text *atomic.Value, downloads *atomic.Int64) {
	text, downloads = new(atomic.Value), new(atomic.Int64)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		now := text.Load().(string)
		if w.Header().Set("ETag", fmt.Sprintf(`"%x"`, now)); r.Method == http.MethodGet && r.Header.Get("If-None-Match") != w.Header().Get("ETag") {
			downloads.Add(1)
		}
		http.ServeContent(w, r, "notes.txt", time.Time{}, strings.NewReader(now))
	}))
	t.Cleanup(s.Close)
	return s.URL + "/notes.txt", text, downloads
}

func TestARemoteSourceBesideALocalOne(t *testing.T) {
	d := newDesk(t)
	url, text, downloads := notes(t)
	text.Store("Otters swim.")
	args := []string{"index", url, "knowledge", "--index", "i"}
	require.Equal(t, 5, printed[knowledge.Report](d, args...).Documents)
	downloads.Store(0)
	require.False(t, printed[knowledge.Report](d, args...).Changed)
	require.Zero(t, downloads.Load())
	require.Equal(t, "notes/notes.txt: Otters swim. "+url+"\n", d.texts("--filter", "source=notes"))

	_, _, err := d.try("index", url, "https://example.org/a.txt", "--credentials", "knowledge", "--index", "i")
	require.ErrorContains(t, err, "one remote server")
}

// searched returns the texts that a server finds.
func searched(t assert.TestingT, url string) (texts string) {
	reply, err := http.Post(url+"/v1/search", "application/json", strings.NewReader(`{"query": "a"}`))
	if !assert.NoError(t, err) {
		return ""
	}
	defer reply.Body.Close()
	var found answer.SearchResult
	assert.NoError(t, json.NewDecoder(reply.Body).Decode(&found))
	assert.NotEmpty(t, found.Passages)
	for _, p := range found.Passages {
		texts += p.Text
	}
	return texts
}

func finds(t *testing.T, url, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(searched(t, url), text) }, time.Minute, 50*time.Millisecond, text)
}

func TestServeFollowsItsSourcesAndDropsNoRequest(t *testing.T) {
	model, file := serveFixture(t)
	web, text, _ := notes(t)
	text.Store("Eels hide.")
	folder, index := filepath.Dir(file("a.txt", "Otters swim.")), t.TempDir()
	url, _, err := startServe(t, "--model", model, "--knowledge", folder, "--knowledge", web, "--interval", "1s", "--index", index)
	require.NoError(t, err)
	reader, _, err := startServe(t, "--model", model, "--index", index)
	require.NoError(t, err)

	var caller sync.WaitGroup
	var done atomic.Bool
	caller.Go(func() {
		for ; !done.Load(); time.Sleep(5 * time.Millisecond) {
			searched(t, url)
		}
	})
	defer caller.Wait()
	defer done.Store(true)

	file("a.txt", "Otters dive.")
	finds(t, url, "Otters dive.")
	text.Store("Eels bite.")
	finds(t, reader, "Eels bite.")
	require.NoError(t, os.RemoveAll(folder))
	time.Sleep(3 * pollEvery)
	finds(t, url, "Otters dive.")
	require.NoError(t, os.Mkdir(folder, 0o777))
	file("b.txt", "Owls hoot.")
	finds(t, url, "Owls hoot.")
	require.NotContains(t, searched(t, url), "Otters")
}

func TestServeFollowsManifests(t *testing.T) {
	model, file := serveFixture(t)
	web, text, _ := notes(t)
	text.Store("Eels hide.")
	manifests := func(note string) string {
		return file("all.yaml", fmt.Sprintf(`
apiVersion: unirvqa.io/v1alpha1
kind: KnowledgeBase
metadata: {name: kb}
spec:
  sources:
    - {name: web, http: {url: %q}}
    - {name: notes, inline: [{name: a.txt, text: %q}, {name: b.md, text: Secret.}], exclude: ["*.md"]}
---
apiVersion: unirvqa.io/v1alpha1
kind: Endpoint
metadata: {name: e}
spec: {modelRef: {name: m}, knowledgeBaseRefs: [{name: kb}]}`, web, note))
	}
	url, _, err := startServe(t, "--model", model, "-f", manifests("Otters swim."))
	require.NoError(t, err)
	finds(t, url, "Eels hide.")
	manifests("Otters dive.")
	finds(t, url, "Otters dive.")
	require.NotContains(t, searched(t, url), "Secret")
}
