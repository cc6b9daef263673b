package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// gitSSH runs git-upload-pack over SSH.
type gitSSH struct {
	*session
	address *url.URL

	// These belong to one conversation.
	hangUp  context.CancelCauseFunc
	talking context.Context
	command *ssh.Session
	in      io.WriteCloser
	out     io.Reader
	stderr  io.Reader
	asked   bool
}

func (g *gitSSH) advertise(ctx context.Context) (io.Reader, error) {
	g.talking, g.hangUp = context.WithCancelCause(ctx)
	g.command, g.asked = nil, false
	client, err := g.connect(g.talking)
	if err != nil {
		return nil, err
	}
	command, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	// The pipes fail only when they are asked for twice, or late.
	g.in, _ = command.StdinPipe()
	g.out, _ = command.StdoutPipe()
	g.stderr, _ = command.StderrPipe()
	path := g.address.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	if err := command.Start("git-upload-pack '" + strings.ReplaceAll(path, "'", `'\''`) + "'"); err != nil {
		return nil, err
	}
	g.command = command
	return g, nil
}

// Read has a watch of its own, since SSH's keep-alives would hide a stall from the connection's.
func (g *gitSSH) Read(p []byte) (int, error) {
	hangUp := g.hangUp
	defer time.AfterFunc(g.Stall, func() { hangUp(stalled(g.Stall)) }).Stop()
	n, err := g.out.Read(p)
	if errors.Is(err, io.EOF) && !g.asked {
		err = cmp.Or(g.complaint(), err)
	}
	return n, err
}

// complaint gives the words of a server that ended before it had listed its refs.
func (g *gitSSH) complaint() error {
	words, _ := io.ReadAll(io.LimitReader(g.stderr, maxMessage))
	if len(words) > 0 && is[*ssh.ExitError](g.command.Wait()) {
		return permanentf("the server said: %s", words)
	}
	return nil
}

func (g *gitSSH) ask(_ context.Context, request []byte) (io.Reader, error) {
	g.asked = true
	_, err := g.in.Write(request)
	return g, err
}

func (g *gitSSH) end(err error) error {
	if err == nil && !g.asked {
		_, _ = io.WriteString(g.in, "0000") // wanting nothing, or the server logs an error
	}
	if err != nil {
		err = cmp.Or(context.Cause(g.talking), err)
	}
	g.hangUp(nil)
	return err
}

// connect gives a connection that lasts as long as ctx.
func (g *gitSSH) connect(ctx context.Context) (*ssh.Client, error) {
	hosts, err := g.knownHosts()
	if err != nil {
		return nil, err
	}
	keys, err := g.keys(ctx)
	if err != nil {
		return nil, err
	}
	host := net.JoinHostPort(g.address.Hostname(), cmp.Or(g.address.Port(), "22"))
	conn, err := g.dial(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	secure, channels, requests, err := ssh.NewClientConn(conn, host, &ssh.ClientConfig{
		User:              cmp.Or(g.address.User.Username(), "git"),
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(keys...)},
		HostKeyAlgorithms: hosts.HostKeyAlgorithms(host),
		HostKeyCallback: func(host string, remote net.Addr, key ssh.PublicKey) error {
			if err := hosts.HostKeyCallback()(host, remote, key); err != nil {
				return permanentf("known_hosts does not have the key %s for %s: %w", ssh.FingerprintSHA256(key), knownhosts.Normalize(host), err)
			}
			return nil
		},
	})
	switch {
	case err == nil:
		return ssh.NewClient(secure, channels, requests), nil
	case is[*ssh.AlgorithmNegotiationError](err):
		return nil, permanentf("%w; known_hosts may have a key that the server lacks", err)
	case strings.Contains(err.Error(), "unable to authenticate"):
		return nil, permanentf("the server accepted no key; check the identity, and the user in the URL")
	}
	return nil, err
}

// ownFiles gives those of the user's SSH files that exist, if they may be used.
func (g *gitSSH) ownFiles(names ...string) (paths []string) {
	home, err := os.UserHomeDir()
	if err != nil || !g.Ambient {
		return nil
	}
	for _, name := range names {
		if path := filepath.Join(home, ".ssh", name); exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (g *gitSSH) knownHosts() (*knownhosts.HostKeyDB, error) {
	paths := g.ownFiles("known_hosts")
	if given := g.secret("known_hosts"); given != "" {
		f, err := os.CreateTemp(g.Scratch, "known_hosts-") // the library reads only files
		if err != nil {
			return nil, err
		}
		defer os.Remove(f.Name())
		_, err = fmt.Fprintln(f, given)
		if err := errors.Join(err, f.Close()); err != nil {
			return nil, err
		}
		paths = []string{f.Name()}
	}
	if len(paths) == 0 {
		return nil, permanentf("SSH needs known_hosts, with the server's public key, among the credentials")
	}
	hosts, err := knownhosts.NewDB(paths...)
	if err != nil {
		return nil, permanentf("reading known_hosts: %w", err)
	}
	return hosts, nil
}

// keys gives the Secret's identity, or else the agent's keys and the user's that need no passphrase.
func (g *gitSSH) keys(ctx context.Context) (keys []ssh.Signer, err error) {
	if identity := g.Secret["identity"]; len(identity) > 0 {
		key, err := ssh.ParsePrivateKey(identity)
		if is[*ssh.PassphraseMissingError](err) && g.secret("password") != "" {
			key, err = ssh.ParsePrivateKeyWithPassphrase(identity, []byte(g.secret("password")))
		}
		if err != nil {
			return nil, permanentf("reading identity, with password as its passphrase: %w", err)
		}
		return []ssh.Signer{key}, nil
	}
	if socket := os.Getenv("SSH_AUTH_SOCK"); g.Ambient && socket != "" {
		if conn, err := net.Dial("unix", socket); err == nil {
			context.AfterFunc(ctx, func() { conn.Close() })
			keys, _ = agent.NewClient(conn).Signers() // as for ssh, a broken agent is none
		}
	}
	for _, path := range g.ownFiles("id_ed25519", "id_ecdsa", "id_rsa") {
		identity, _ := os.ReadFile(path)
		if key, err := ssh.ParsePrivateKey(identity); err == nil {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, permanentf("SSH needs a private key, as identity among the credentials")
	}
	return keys, nil
}
