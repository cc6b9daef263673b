// Package sourcetest runs real servers for a test: git over HTTPS and SSH, MinIO
// and a registry. Each listens on a free port of a given IP address until the
// test ends, and has the Secret that reads it.
package sourcetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Loopback is the address for a test on one machine.
const Loopback = "127.0.0.1"

// The one account of each server.
const (
	User     = "tester"
	Password = "tester-password"
	Token    = "tester-token"
)

// Files gives contents by name.
type Files map[string]string

// Secret has a Secret's entries.
type Secret = map[string][]byte

// Write puts files under dir.
func Write(t testing.TB, dir string, files Files) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	}
}

// SecretDir writes a Secret as it is mounted, and gives the folder.
func SecretDir(t testing.TB, secret Secret) string {
	dir := t.TempDir()
	for key, value := range secret {
		Write(t, dir, Files{key: string(value)})
	}
	return dir
}

// TarGz packs files as Flux does.
func TarGz(t testing.TB, files Files) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	w := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := w.Write([]byte(files[name]))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	require.NoError(t, zipped.Close())
	return archive.Bytes()
}

// HTTPS serves handler, and gives the server and its certificate as ca.crt.
func HTTPS(t testing.TB, ip string, handler http.Handler) (*httptest.Server, []byte) {
	cert, key := Certificate(t, ip)
	pair, err := tls.X509KeyPair(cert, key)
	require.NoError(t, err)
	server := &httptest.Server{Listener: listen(t, ip), Config: &http.Server{Handler: handler}, TLS: &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, cert
}

// Certificate makes a self-signed one for an address, in PEM.
func Certificate(t testing.TB, ip string) (cert, key []byte) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.ParseIP(ip)}, IsCA: true, BasicConstraintsValid: true,
	}
	cert, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	require.NoError(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

func listen(t testing.TB, ip string) net.Listener {
	listener, err := net.Listen("tcp", net.JoinHostPort(ip, "0"))
	require.NoError(t, err)
	return listener
}

// Tool installs one of hack/tool.sh, once, and gives its path.
func Tool(t testing.TB, name string) string {
	_, file, _, _ := runtime.Caller(0)
	install := exec.Command(filepath.Join(filepath.Dir(file), "../../../hack/tool.sh"), name)
	install.Stderr, install.Env = t.Output(), startEnv
	path, err := install.Output()
	require.NoError(t, err, "installing %s", name)
	return strings.TrimSpace(string(path))
}

// startEnv is the environment from before any test changed it.
var startEnv = os.Environ()

// Serve runs the program that command makes for a free port, and gives the
// address once ready says so.
func Serve(t testing.TB, ip string, command func(address string) *exec.Cmd, ready func(address string) bool) string {
	listener := listen(t, ip)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())
	server := command(address)
	server.Stdout, server.Stderr = t.Output(), t.Output()
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	require.Eventually(t, func() bool { return ready(address) }, time.Minute, 50*time.Millisecond, "%s did not start", server.Path)
	return address
}

// Listening reports whether address accepts a connection.
func Listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
