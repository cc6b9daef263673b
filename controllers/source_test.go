package controllers_test

import (
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// A page is a web server with one file, which says what cats eat.
type page struct {
	url string

	mu                sync.Mutex
	food, etag, token string
	downloads         int
}

func (w *world) startPage() *page {
	p := &page{food: "mice", etag: "1"}
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") != p.token {
			http.Error(rw, "", http.StatusForbidden)
			return
		}
		if p.etag != "" {
			rw.Header().Set("ETag", `"`+p.etag+`"`)
		}
		if r.Method == http.MethodGet {
			p.downloads++
		}
		if p.food != "" {
			_, _ = io.WriteString(rw, "Cats eat "+p.food+".")
		}
	}))
	w.t.Cleanup(server.Close)
	p.url = server.URL + "/cat.txt"
	return p
}

func (p *page) with(use func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	use()
}

func (p *page) set(food, etag string) { p.with(func() { p.food, p.etag = food, etag }) }

// servePage serves a knowledge base that is checked only on request.
func (w *world) servePage() (*page, *v1alpha1.Release) {
	p := w.startPage()
	w.apply(kb, fmt.Sprintf("spec: {interval: 24h, sources: [{name: web, http: {url: %q}}]}", p.url))
	w.applyUsual(tiny, ep)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	return p, w.endpoint().Status.Serving
}

func (w *world) knowledge() v1alpha1.KnowledgeBaseStatus {
	return get(w, kb.name, &v1alpha1.KnowledgeBase{}).Status
}

// checkNow returns once the status has the answers of a new check.
func (w *world) checkNow() {
	w.t.Helper()
	request := w.annotate(kb, v1alpha1.ReconcileAnnotation)
	w.until("the sources are checked", func() bool { c := w.knowledge().Check; return c != nil && c.Request == request })
}

func (w *world) served() string { return w.fedCats(w.endpoint().Status.Serving.Generations[0].Digest) }

func TestIntervalNoticesAChangeAndOtherwiseCostsOnlyACheck(t *testing.T) {
	w := newWorld(t)
	p, first := w.servePage()
	var downloads int
	p.with(func() { downloads = p.downloads })
	before, checks := w.knowledge(), w.node.runs("check")
	require.Equal(t, []v1alpha1.IndexedSource{{Name: "web", Revision: before.Sources[0].Revision, Files: 1, Documents: 1, Passages: 1}}, before.Indexes[0].Sources)
	w.until("the check's Job is gone", func() bool { return len(w.jobs("check")) == 0 })
	w.settle(kb, ep)
	require.Equal(t, checks, w.node.runs("check"))

	w.patch(kb, "spec: {interval: 10s}")
	time.Sleep(time.Second) // a condition that turned false meanwhile would show a later time
	w.until("three more checks have run", func() bool { return w.node.runs("check") >= checks+3 })
	after := w.knowledge()
	require.Equal(t, before.Indexes, after.Indexes)
	require.Equal(t, meta.FindStatusCondition(before.Conditions, "Ready").LastTransitionTime, meta.FindStatusCondition(after.Conditions, "Ready").LastTransitionTime)
	require.Equal(t, 1, w.node.runs("build"))
	p.with(func() { require.Equal(t, downloads, p.downloads) })

	p.set("fish", "2")
	w.next(first)
	require.Equal(t, "fish", w.served())
	require.NotEqual(t, before.Sources, w.knowledge().Sources)
}

func TestNewRevisionOfTheSameKnowledgeIsNoRelease(t *testing.T) {
	w := newWorld(t)
	p, release := w.servePage()
	before := w.indexes()[0]
	p.set("mice", "2")
	w.checkNow()
	w.expect(kb, healthy, v1alpha1.ReasonSucceeded)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
	after := w.indexes()[0]
	require.Equal(t, w.knowledge().Sources[0].Revision, after.Sources[0].Revision)
	require.NotEqual(t, before.Base, after.Base)
	require.Equal(t, before.Generation, after.Generation)
	require.Equal(t, release, w.endpoint().Status.Serving)
}

func TestStatusHasTheRevisionThatTheBuildRead(t *testing.T) {
	w := newWorld(t)
	p, _ := w.servePage()
	// overtake has a check see one revision, and its build read the next.
	overtake := func(checked, read string) {
		w.node.hold("build")
		p.set(checked, checked)
		w.checkNow()
		job := w.node.waiting("build", "")
		p.set(read, read)
		w.node.finish(job)
		w.node.resume("build")
		w.expect(kb, healthy, v1alpha1.ReasonSucceeded)
		require.Equal(t, read, w.fedCats(w.indexes()[0].Generation))
		require.NotEqual(t, w.knowledge().Sources[0].Revision, w.indexes()[0].Sources[0].Revision)
	}
	settled := func(food string, builds int) {
		t.Helper()
		w.checkNow()
		w.expect(kb, healthy, v1alpha1.ReasonSucceeded)
		require.Equal(t, []any{food, builds}, []any{w.fedCats(w.indexes()[0].Generation), w.node.runs("build")})
		require.Equal(t, w.knowledge().Sources[0].Revision, w.indexes()[0].Sources[0].Revision)
	}

	overtake("fish", "birds")
	settled("birds", 2)

	overtake("moths", "crickets")
	p.set("moths", "moths")
	settled("moths", 4)
	settled("moths", 4)

	p.set("voles", "") // the server can no longer tell
	settled("voles", 5)
	p.set("shrews", "")
	settled("shrews", 6)
}

func TestFailingOrEmptySourceDeletesNothing(t *testing.T) {
	w := newWorld(t)
	p, release := w.servePage()
	const token = "opensesame"
	p.with(func() { p.token = token })
	w.checkNow()
	require.Regexp(t, "^source web .*403", w.expect(kb, failed, jobspec.ReasonSourceFailed))
	require.Contains(t, w.knowledge().Sources[0].Error, "403")
	require.Contains(t, w.expect(ep, failed, v1alpha1.ReasonDependencyFailed), "source web")

	const withSecret = "spec: {sources: [{name: web, allowEmpty: %v, http: {url: %q, secretRef: {name: key}}}]}"
	w.patch(kb, withSecret, false, p.url)
	require.Contains(t, w.expect(kb, progressing, v1alpha1.ReasonMissingReference), `Secret "key"`)
	w.apply(ref{"Secret", "key"}, "stringData: {bearerToken: wrong}")
	w.expect(kb, failed, jobspec.ReasonSourceFailed)
	w.apply(ref{"Secret", "key"}, "stringData: {bearerToken: "+token+"}")
	w.expect(kb, healthy, v1alpha1.ReasonSucceeded)
	w.expect(ep, healthy, v1alpha1.ReasonServing)

	p.set("", "2")
	w.checkNow()
	require.Regexp(t, "failed: a source has turned up empty: source web .*allowEmpty", w.expect(kb, failed, jobspec.ReasonEmptySource))
	require.Equal(t, release, w.endpoint().Status.Serving)
	require.Equal(t, "mice", w.fedCats(w.indexes()[0].Generation))
	written, err := json.Marshal([]any{w.jobs(""), w.knowledge()})
	require.NoError(t, err)
	require.NotContains(t, string(written), token)

	w.store.Lose() // and with it, the index that knew the source had knowledge
	w.until("the index is found lost", func() bool { return len(w.indexes()) == 0 })
	w.checkNow()
	w.expect(kb, failed, jobspec.ReasonEmptySource)
	require.Empty(t, w.indexes())

	w.patch(kb, withSecret, true, p.url)
	w.next(release)
	require.Zero(t, w.indexes()[0].Passages)

	w.patch(kb, "spec: {sources: [{name: web, exclude: ['[a'], http: {url: %q}}]}", p.url)
	require.Regexp(t, `source web: pattern "\[a"`, w.expect(kb, failed, v1alpha1.ReasonInvalidSource))
	w.patch(kb, "spec: {sources: [{name: notes, inline: [{name: a.txt, text: a}], metadata: {a: %s}}]}", strings.Repeat("a", jobspec.MaxSpecBytes))
	require.Contains(t, w.expect(kb, failed, v1alpha1.ReasonInvalidSource), "over 120 KiB")
}

func TestVolumeIsReadWithItsPatternsAndTables(t *testing.T) {
	w := newWorld(t)
	sourcetest.Write(t, w.node.onClaim("files", "guides"), map[string]string{
		"cat.txt": "Cats eat mice.", "draft.txt": "Cats eat stones.", "stock.csv": "No,Note,Value\n7,Cats eat fish.,100\n",
	})
	sourcetest.Write(t, w.node.onClaim("files", "private"), map[string]string{"cat.txt": "Cats eat secrets."})
	require.NoError(t, os.Symlink("../private/cat.txt", w.node.onClaim("files", "guides/link.txt")))
	w.applyUsual(tiny, notes)
	w.apply(kb, `spec: {modelRef: {name: tiny}, sources: [
  {name: disk, volume: {claimName: files, path: guides}, exclude: [draft*], tables: [{files: ["*.csv"], id: "No", text: [Note]}]},
  {name: notes, configMap: {name: notes}, include: [owl.txt]}, {name: typo, configMap: {name: notes}, include: [olw.txt]}]}`)
	require.Contains(t, w.expect(kb, healthy, v1alpha1.ReasonSucceeded), "source typo has no files; 1 skipped, first disk/link.txt")
	x := w.indexes()[0]
	require.Equal(t, []int64{2, 1}, []int64{x.Sources[0].Passages, x.Sources[1].Passages})
	require.NotRegexp(t, "stones|secrets|100", w.fedCats(x.Generation))
	for i, s := range w.knowledge().Sources {
		require.Equal(t, s.Revision, x.Sources[i].Revision)
	}
}

func TestGateReadsItsQuestionsFromAVolume(t *testing.T) {
	w := newWorld(t)
	w.applyUsual(tiny)
	var photo strings.Builder
	require.NoError(t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 32, 32))))
	golden := func(answer string) {
		row := fmt.Sprintf(`{"id": "diet", "image": "photo.png", "question": "What does it eat?", "answers": [%q]}`, answer)
		sourcetest.Write(t, w.node.onClaim("files", "golden"), map[string]string{"zoo.jsonl": row, "photo.png": photo.String()})
	}
	golden("no model says this")
	w.apply(ep, "spec: {modelRef: {name: tiny}, gate: {volume: {claimName: files}, questions: golden/zoo.jsonl, minScore: 1}}")
	w.expect(ep, failed, v1alpha1.ReasonGateFailed)
	golden(w.endpoint().Status.Trial.Gate.Worse[0].Now)
	w.reconcileNow(ep)
	w.expect(ep, healthy, v1alpha1.ReasonServing)
}
