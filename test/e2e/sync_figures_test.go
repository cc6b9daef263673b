//go:build e2e

package e2e

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

var (
	syncFigures = flag.String("sync", "", "measure an edit's way to the gateway, and write the figures to this file")
	glosses     = flag.String("glosses", "", "a gzipped JSON Lines file of 100,000 records or more, for -sync")
)

// An edit is what one changed document cost. Sizes are shares of the index's bytes, in percent.
type edit struct {
	took              time.Duration
	uploaded, fetched float64
	merged            int
}

// TestSyncFigures is `make bench-sync-cluster`.
func TestSyncFigures(t *testing.T) {
	if *syncFigures == "" || !onNode {
		t.Skip("it is a benchmark")
	}
	const edits, leastPassages, most, mostPercent = 20, 100_000, 10 * time.Second, 1
	board := new(scoreboard)
	defer board.write(t, *syncFigures)
	n, git, files := newTenant(t), sourcetest.StartGit(t, host), glossFiles(t)
	git.Commit(files)
	git.Run("repack", "-adq") // as a forge keeps it
	n.secret("git", git.Secret)
	n.applyModel("tiny", tinyRepo)
	n.applyKnowledge("zoo", fmt.Sprintf("interval: 1h, sources: [{name: words, git: {url: %q, secretRef: {name: git}}}]", git.URL))
	n.applyEndpoint("zoo")
	n.kubectl("wait", "--for=condition=Ready", "vqaep/zoo", "--timeout=15m")
	x := n.indexOf("zoo")
	board.add(x.Passages >= leastPassages, "100,000 or more", "passages, in %d files and an index of %d MB: %d", len(files), x.Size/1e6, x.Passages)

	var times []time.Duration
	var worst, worstMerge edit
	merges := 0
	for i := range edits {
		// The first record of a file gets another text.
		name, text := glossFile(i*len(files)/edits), fmt.Sprintf("keeper %d feeds the quokkas at a quarter past nine", i)
		_, rest, _ := strings.Cut(files[name], "\n")
		git.Commit(sourcetest.Files{name: fmt.Sprintf(`{"id": "edit-%d", "text": %q}`+"\n%s", i, text, rest)})
		e := n.measureEdit(text)
		t.Logf("edit %d: %+v", i, e)
		times = append(times, e.took)
		w := &worst
		if e.merged > 0 {
			w, merges = &worstMerge, merges+1
		}
		w.uploaded, w.fetched, w.merged = max(w.uploaded, e.uploaded), max(w.fetched, e.fetched), max(w.merged, e.merged)
	}
	board.add(slices.Max(times) <= most, "10 s", "from asking for a check to a hit at the gateway, of %d edits: median %.1f s, slowest %.1f s",
		edits, quantile(times, 0.5).Seconds(), slices.Max(times).Seconds())
	board.add(worst.uploaded > 0 && worst.uploaded < mostPercent, "under 1%", "most of the index's bytes that an edit with no merge uploaded: %.3f%%", worst.uploaded)
	board.add(worst.fetched > 0 && worst.fetched < mostPercent, "under 1%", "most that the running pod received, searches included: %.3f%%", worst.fetched)
	board.note("%d edits also merged segments, of up to %d passages: at most %.3f%% uploaded and %.3f%% received", merges, worstMerge.merged, worstMerge.uploaded, worstMerge.fetched)
}

func glossFile(i int) string { return fmt.Sprintf("%02d/%04d.jsonl", i/100, i) }

// glossFiles spreads the glosses over files of 100.
func glossFiles(t *testing.T) sourcetest.Files {
	zipped, err := os.Open(*glosses)
	require.NoError(t, err)
	defer zipped.Close()
	plain, err := gzip.NewReader(zipped)
	require.NoError(t, err)
	data, err := io.ReadAll(plain)
	require.NoError(t, err)
	files := sourcetest.Files{}
	for lines := range slices.Chunk(slices.Collect(strings.Lines(string(data))), 100) {
		files[glossFile(len(files))] = strings.Join(lines, "")
	}
	return files
}

// measureEdit has KnowledgeBase zoo checked, and searches until the text is found.
// It counts all that the store and the pod's network interface receive meanwhile.
func (n *tenant) measureEdit(text string) (e edit) {
	t := n.t
	received := func() (store, pod int) {
		interfaces, err := os.ReadFile(process(t, "unirvqa", "pod") + "/net/dev")
		require.NoError(t, err)
		metrics := scrape(t, pods(t, system, "app.kubernetes.io/component=store"), "metrics")
		return numberIn(t, metrics, `(?m)^unirvqa_store_received_bytes_total (\S+)`), numberIn(t, string(interfaces), `eth0:\s*(\d+)`)
	}
	query, err := json.Marshal(map[string]any{"query": text, "k": 10})
	require.NoError(t, err)
	storeBefore, podBefore := received()
	start := time.Now()
	n.checkNow("zoo", fmt.Sprint(start.UnixNano()))
	for ; e.took == 0; time.Sleep(100 * time.Millisecond) {
		status, reply, err := send(http.MethodPost, n.url()+"/v1/search", n.token, query)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, status, "%s", reply)
		var found struct{ Passages []struct{ Text string } }
		require.NoError(t, json.Unmarshal(reply, &found))
		if slices.ContainsFunc(found.Passages, func(p struct{ Text string }) bool { return p.Text == text }) {
			e.took = time.Since(start)
		}
		require.Less(t, time.Since(start), patience, "%q is not found", text)
	}
	n.waitFor("vqaep/zoo", v1alpha1.ConditionUpToDate, v1alpha1.ReasonSucceeded)
	n.kubectl("wait", "--for=condition=Complete", "job", "-l", jobsOf("build", "zoo"))
	store, pod := received()
	x := n.statusOf("zoo").Indexes[0]
	require.EqualValues(t, 1, x.Encoded)
	e.uploaded, e.fetched = 100*float64(store-storeBefore)/float64(x.Size), 100*float64(pod-podBefore)/float64(x.Size)
	e.merged = numberIn(t, n.kubectl("logs", "job/"+n.buildJob("zoo").Name), `"merged":(\d+)`)
	return e
}
