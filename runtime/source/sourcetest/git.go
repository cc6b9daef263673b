package sourcetest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Git is one repository, with the branch "main", behind git's own server programs.
type Git struct {
	// Dir is its working tree.
	Dir string
	// URL takes Secret, or Token as bearerToken. SSHURL takes SSHSecret.
	URL, SSHURL       string
	Secret, SSHSecret Secret
	// Handler is the server of URL, with no login.
	Handler http.Handler
	// Fetches counts the requests for content at URL.
	Fetches atomic.Int64

	t testing.TB
}

var gitEnv = []string{
	"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null",
	"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.org", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.org",
}

// StartGit serves a repository that has no commit yet.
func StartGit(t testing.TB, ip string) *Git {
	root := t.TempDir()
	g := &Git{Dir: filepath.Join(root, "zoo.git"), t: t}
	require.NoError(t, os.Mkdir(g.Dir, 0o777))
	g.Run("init", "--initial-branch=main")
	g.Run("config", "gc.auto", "0")
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	g.Handler = &cgi.Handler{Path: git, Args: []string{"http-backend"}, Stderr: io.Discard, Env: append([]string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}, gitEnv...)}
	server, ca := HTTPS(t, ip, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); (user != User || password != Password) && r.Header.Get("Authorization") != "Bearer "+Token {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		if r.Method == http.MethodPost {
			g.Fetches.Add(1)
		}
		g.Handler.ServeHTTP(w, r)
	}))
	g.URL, g.Secret = server.URL+"/zoo.git", Secret{"ca.crt": ca, "username": []byte(User), "password": []byte(Password)}
	g.startSSH(ip)
	return g
}

// Run runs git in the repository, and gives its output.
func (g *Git) Run(args ...string) string {
	git := exec.Command("git", args...)
	git.Dir, git.Env = g.Dir, gitEnv
	out, err := git.CombinedOutput()
	require.NoError(g.t, err, "git %v: %s", args, out)
	return strings.TrimSpace(string(out))
}

// Commit writes files, commits the whole working tree, and gives the hash.
func (g *Git) Commit(files Files) string {
	Write(g.t, g.Dir, files)
	g.Run("add", "--all")
	g.Run("commit", "--quiet", "--allow-empty", "--message=edit")
	return g.Run("rev-parse", "HEAD")
}

// SSHKey makes a key, and gives it as an identity too.
func SSHKey(t testing.TB) (ssh.Signer, []byte) {
	_, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	require.NoError(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	require.NoError(t, err)
	return signer, pem.EncodeToMemory(block)
}

func (g *Git) startSSH(ip string) {
	host, _ := SSHKey(g.t)
	user, identity := SSHKey(g.t)
	config := &ssh.ServerConfig{PublicKeyCallback: func(c ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if c.User() != "git" || !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, os.ErrPermission
		}
		return nil, nil
	}}
	config.AddHostKey(host)
	// As sshd does, it has a second key, which clients prefer and known_hosts lacks.
	_, key := Certificate(g.t, ip)
	second, err := ssh.ParsePrivateKey(key)
	require.NoError(g.t, err)
	config.AddHostKey(second)
	listener := listen(g.t, ip)
	g.t.Cleanup(func() { listener.Close() })
	address := listener.Addr().String()
	g.SSHURL = "ssh://git@" + address + "/~/zoo.git"
	g.SSHSecret = Secret{"identity": identity, "known_hosts": []byte(knownhosts.Line([]string{address}, host.PublicKey()))}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go g.serveSSH(conn, config)
		}
	}()
}

// serveSSH hands each command to git-shell, as sshd does for a git account.
func (g *Git) serveSSH(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, global, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var payload struct{ Command string }
			ok := request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil
			if _ = request.Reply(ok, nil); ok {
				_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{g.shell(payload.Command, channel)}))
				channel.Close()
			}
		}
	}
}

func (g *Git) shell(command string, channel ssh.Channel) (status uint32) {
	home := filepath.Dir(g.Dir)
	shell := exec.Command("git", "shell", "-c", command)
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = home, append([]string{"HOME=" + home}, gitEnv...), channel, channel.Stderr()
	in, err := shell.StdinPipe()
	if err != nil {
		return 1
	}
	go func() {
		_, _ = io.Copy(in, channel)
		in.Close()
	}()
	if shell.Run() != nil {
		return 1
	}
	return 0
}
