package remote_test

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"unirvqa.io/unirvqa/runtime/source"
	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

// overBoth runs a test over HTTPS and over SSH, each with a new repository.
func overBoth(t *testing.T, test func(t *testing.T, g *sourcetest.Git, at func(ref string) source.Source)) {
	for _, transport := range []string{"https", "ssh"} {
		t.Run(transport, func(t *testing.T) {
			g := sourcetest.StartGit(t, sourcetest.Loopback)
			test(t, g, func(ref string) source.Source {
				if transport == "ssh" {
					return open(t, g.SSHURL+ref, g.SSHSecret)
				}
				return open(t, g.URL+ref, g.Secret)
			})
		})
	}
}

func TestGitRefs(t *testing.T) {
	overBoth(t, func(t *testing.T, g *sourcetest.Git, at func(string) source.Source) {
		requireNoListing(t, at(""), lasting, "has no commits")
		untagged := g.Commit(files{"a.md": "0"})
		first := g.Commit(files{"a.md": "1"})
		g.Run("tag", "light")
		second := g.Commit(files{"a.md": "2"})
		g.Run("tag", "-am", "note", "v1+build")
		third := g.Commit(files{"a.md": "3"})
		g.Run("branch", "team/old")
		for range 17 { // more than is asked for at first
			g.Run("commit", "--allow-empty", "-m", "nothing")
		}
		last := g.Commit(files{"a.md": "4"})
		for ref, want := range map[string][2]string{
			"": {last, "4"}, "#main": {last, "4"}, "#branch=team/old": {third, "3"}, "#tag=light": {first, "1"}, "#tag=v1+build": {second, "2"},
			"#commit=" + second: {second, "2"}, "#commit=" + untagged: {untagged, "0"}, "#branch=main&commit=" + strings.ToUpper(untagged): {untagged, "0"},
		} {
			s := at(ref)
			assert.Equal(t, want[0], revision(t, s), ref)
			assert.Equal(t, files{"a.md": want[1]}, contents(t, s), ref)
		}
		assert.Equal(t, g.Run("rev-parse", "HEAD:a.md"), list(t, at(""))[0].Version)

		absent := "#commit=" + strings.Repeat("12", 20)
		for ref, text := range map[string]string{"#nope": `no branch "nope"`, "#tag=nope": `no tag "nope"`, "#light": "is a tag", "#tag=main": "is a branch", absent: "no commit 1212"} {
			requireNoListing(t, at(ref), lasting, text)
		}
		g.Run("config", "uploadpack.allowReachableSHA1InWant", "true") // as the forges do
		assert.Equal(t, files{"a.md": "0"}, contents(t, at("#commit="+untagged)))
		requireNoListing(t, at(absent), lasting, "no commit 1212")
	})
}

// Fault O9.
func TestAMovedBranchOrTagNeverChangesAPinnedSource(t *testing.T) {
	overBoth(t, func(t *testing.T, g *sourcetest.Git, at func(string) source.Source) {
		first := g.Commit(files{"a.md": "old"})
		g.Run("tag", "stable")
		branch, tag, rewritten := at("#main"), at("#tag=stable"), at("#main")
		require.Equal(t, []string{first, first, first}, []string{revision(t, branch), revision(t, tag), revision(t, rewritten)})
		second := g.Commit(files{"a.md": "new"})
		g.Run("tag", "--force", "stable")
		assert.Equal(t, files{"a.md": "old"}, contents(t, branch))
		assert.Equal(t, files{"a.md": "old"}, contents(t, tag))
		assert.Equal(t, second, revision(t, at("#tag=stable")))

		g.Run("tag", "--delete", "stable")
		g.Run("update-ref", "refs/heads/main", g.Run("commit-tree", "-m", "rewritten", "HEAD^{tree}"))
		_, err := rewritten.Files(t.Context())
		requireFailure(t, err, passing, "is gone")
		assert.ErrorIs(t, err, source.ErrChanged)
	})
}

func TestAGitCheckFetchesNothingAndAFetchNoHistory(t *testing.T) {
	g := sourcetest.StartGit(t, sourcetest.Loopback)
	g.Commit(files{"a.md": noise(1, 1<<20)})
	g.Commit(files{"a.md": "small"})
	revision(t, open(t, g.URL, g.Secret))
	assert.Zero(t, g.Fetches.Load())

	var sent atomic.Int64
	counting := serve(t, func(w http.ResponseWriter, r *http.Request) { sent.Add(int64(len(relay(w, r, g.Handler, nil)))) })
	assert.Equal(t, files{"a.md": "small"}, contents(t, open(t, counting+"/zoo.git", nil)))
	assert.Less(t, sent.Load(), int64(4000))
}

func noise(seed byte, size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return string(content)
}

// relay sends on what handler replies, after edit, and gives that body.
func relay(w http.ResponseWriter, r *http.Request, handler http.Handler, edit func([]byte) []byte) []byte {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, r)
	body := reply.Body.Bytes()
	if edit != nil {
		body = edit(body)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(body)
	return body
}

func TestWhatARepositoryHolds(t *testing.T) {
	g := sourcetest.StartGit(t, sourcetest.Loopback)
	want := files{"guides/größe 1.md": "g", "guides/deep/empty.txt": "", "README.md": "r", "vendor/guides/v.md": "v", "latin%E9.md": "l"}
	for i := range 30 { // alike, so that git sends deltas
		want[fmt.Sprintf("alike/%d.txt", i)] = noise(1, 5000+100*i) + fmt.Sprint(i)
	}
	sourcetest.Write(t, g.Dir, want)
	require.NoError(t, os.Rename(filepath.Join(g.Dir, "latin%E9.md"), filepath.Join(g.Dir, "latin\xe9.md")))
	for link, target := range map[string]string{"guides/alias.md": "../README.md", "out.md": "../../secret", "abs.md": "/etc/passwd", "folder": "guides"} {
		require.NoError(t, os.Symlink(target, filepath.Join(g.Dir, link)))
	}
	first := g.Commit(files{".github/ci.yml": "hidden", "big.pdf": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"})
	g.Run("update-index", "--add", "--cacheinfo", "160000,"+first+",vendor/lib")
	g.Run("commit", "-m", "submodule")
	want["out.md"], want["abs.md"] = "! a link that leaves the source's root", "! a link that leaves the source's root"
	want["folder"] = `! a link to "guides", which is not followed`
	want["big.pdf"] = "! a Git LFS pointer, whose content is not fetched"
	want["vendor/lib"] = "! a submodule, which is not fetched; add its repository as a source"
	assert.Equal(t, want, contents(t, open(t, g.URL, g.Secret)))

	// A server without offset deltas names bases by hash.
	plain := serve(t, func(w http.ResponseWriter, r *http.Request) {
		relay(w, r, g.Handler, func(body []byte) []byte { return bytes.Replace(body, []byte("ofs-delta"), []byte("xxx-xxxxx"), 1) })
	})
	assert.Equal(t, want, contents(t, open(t, plain+"/zoo.git", nil)))

	spec := parse(t, g.URL)
	spec.Git.Paths, spec.Exclude = []string{"guides"}, []string{"*.txt"}
	narrow := openSpec(t, spec, options(g.Secret))
	assert.Equal(t, files{"guides/größe 1.md": "g", "guides/alias.md": `! a link to "README.md", which is not followed`}, contents(t, narrow))
	assert.NotEqual(t, revision(t, open(t, g.URL, g.Secret)), revision(t, narrow), "new patterns must cause a sync")
	assert.Equal(t, g.Run("rev-parse", "HEAD"), source.Upstream(revision(t, narrow)))
}

func TestGitOverHTTPSCredentials(t *testing.T) {
	g := sourcetest.StartGit(t, sourcetest.Loopback)
	commit := g.Commit(files{"a.md": "a"})
	anonymous := with(g.Secret, "username", "", "password", "")
	assert.Equal(t, files{"a.md": "a"}, contents(t, open(t, g.URL, with(anonymous, "bearerToken", sourcetest.Token+"\n"))))
	requireNoListing(t, open(t, g.URL, with(g.Secret, "password", "hush")), lasting, "401 Unauthorized; check the credentials")
	requireNoListing(t, open(t, g.URL, with(g.Secret, "ca.crt", "")), lasting, "give its certificate as ca.crt")
	requireNoListing(t, open(t, strings.Replace(g.URL, "zoo", "typo", 1), g.Secret), lasting, "404")
	page := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") })
	requireNoListing(t, open(t, page+"/zoo.git", nil), lasting, "not a git repository")

	home := t.TempDir()
	t.Setenv("HOME", home)
	sourcetest.Write(t, home, files{".gitconfig": "[credential]\nhelper = store\n",
		".git-credentials": strings.Replace(g.URL, "//", "//"+sourcetest.User+":"+sourcetest.Password+"@", 1) + "\n"})
	requireNoListing(t, open(t, g.URL, anonymous), lasting, "no credentials were found: give username")
	own := options(anonymous)
	own.Ambient = true
	assert.Equal(t, commit, revision(t, openSpec(t, parse(t, g.URL), own)))
}

func TestGitOverSSHCredentials(t *testing.T) {
	g := sourcetest.StartGit(t, sourcetest.Loopback)
	commit := g.Commit(files{"a.md": "a"})
	stranger, strangersIdentity := sourcetest.SSHKey(t)
	host, _, _ := strings.Cut(string(g.SSHSecret["known_hosts"]), " ")
	strangersKey := string(ssh.MarshalAuthorizedKey(stranger.PublicKey()))
	key, err := ssh.ParseRawPrivateKey(g.SSHSecret["identity"])
	require.NoError(t, err)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("hush"))
	require.NoError(t, err)
	locked := with(g.SSHSecret, "identity", string(pem.EncodeToMemory(block)))
	hashed := strings.Replace(string(g.SSHSecret["known_hosts"]), host, knownhosts.HashHostname(host), 1)
	assert.Equal(t, commit, revision(t, open(t, g.SSHURL, with(locked, "password", "hush", "known_hosts", hashed))))

	// The user's own files and agent are all in order, and only Ambient may use them.
	home := t.TempDir()
	t.Setenv("HOME", home)
	sourcetest.Write(t, home, files{".ssh/known_hosts": string(g.SSHSecret["known_hosts"]), ".ssh/id_ed25519": string(g.SSHSecret["identity"])})
	t.Setenv("SSH_AUTH_SOCK", startAgent(t, key))
	for text, s := range map[string]secret{
		"SSH needs known_hosts":   with(g.SSHSecret, "known_hosts", ""),
		"key mismatch":            with(g.SSHSecret, "known_hosts", host+" "+strangersKey),
		"key is unknown":          with(g.SSHSecret, "known_hosts", "other.test "+strangersKey),
		"SSH needs a private key": with(g.SSHSecret, "identity", ""),
		"accepted no key":         with(g.SSHSecret, "identity", string(strangersIdentity)),
		"passphrase":              locked,
	} {
		requireNoListing(t, open(t, g.SSHURL, s), lasting, text)
	}
	requireNoListing(t, open(t, g.SSHURL+"'; echo '!", g.SSHSecret), lasting, `zoo.git'; echo '!' does not appear to be a git repository`)

	own := options(nil)
	own.Ambient = true
	require.NoError(t, os.Rename(home+"/.ssh/id_ed25519", home+"/away"))
	assert.Equal(t, commit, revision(t, openSpec(t, parse(t, g.SSHURL), own)), "by the agent")
	require.NoError(t, os.Rename(home+"/away", home+"/.ssh/id_ed25519"))
	t.Setenv("SSH_AUTH_SOCK", "")
	assert.Equal(t, commit, revision(t, openSpec(t, parse(t, g.SSHURL), own)), "by the file")
}

func startAgent(t *testing.T, key any) (socket string) {
	keys := agent.NewKeyring()
	require.NoError(t, keys.Add(agent.AddedKey{PrivateKey: key}))
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(keys, conn)
		}
	}()
	return listener.Addr().String()
}

// Fault O8.
func TestADamagedPackIsFetchedAgain(t *testing.T) {
	g := sourcetest.StartGit(t, sourcetest.Loopback)
	want := files{"a.bin": noise(1, 20000)}
	g.Commit(want)
	for text, damage := range map[string]func([]byte) []byte{
		"unexpected EOF": func(b []byte) []byte { return b[:len(b)/2] },
		"checksum":       func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
	} {
		var bad atomic.Int64
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && bad.Add(-1) >= 0 {
				relay(w, r, g.Handler, damage)
			} else {
				g.Handler.ServeHTTP(w, r)
			}
		}) + "/zoo.git"
		bad.Store(2)
		assert.Equal(t, want, contents(t, open(t, url, nil)))
		bad.Store(99)
		requireNoListing(t, open(t, url, nil), passing, text)
	}
}

func TestASilentSSHServerTimesOut(t *testing.T) {
	g := sourcetest.StartGit(t, sourcetest.Loopback)
	silent, err := net.Listen("tcp", sourcetest.Loopback+":0")
	require.NoError(t, err)
	defer silent.Close()
	opts := options(g.SSHSecret)
	opts.Stall = 50 * time.Millisecond
	requireNoListing(t, openSpec(t, parse(t, "ssh://git@"+silent.Addr().String()+"/a.git"), opts), passing, "stalled")
}

func TestAMovedRepositoryGetsNoCredentials(t *testing.T) {
	g := sourcetest.StartGit(t, sourcetest.Loopback)
	g.Commit(files{"a.md": "a"})
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		g.Handler.ServeHTTP(w, r)
	})
	named := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.NotEmpty(t, r.Header.Get("Authorization"))
		http.Redirect(w, r, elsewhere+"/zoo.git/info/refs?"+r.URL.RawQuery, http.StatusMovedPermanently)
	})
	assert.Equal(t, files{"a.md": "a"}, contents(t, open(t, named+"/old.git", g.Secret)))
}
