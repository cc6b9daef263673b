package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"
)

// gitHTTP is git's smart HTTP.
type gitHTTP struct {
	*session
	named         *url.URL
	moved         url.URL // where the refs were found, after redirects
	authorization string
	body          io.Closer
}

// gitAgent begins as servers expect of a git client.
const gitAgent = "git/2 (unirvqa)"

func (g *gitHTTP) advertise(ctx context.Context) (io.Reader, error) {
	address := strings.TrimSuffix(g.named.String(), "/") + "/info/refs?service=git-upload-pack"
	//nolint:bodyclose // end closes it
	resp, err := g.send(ctx, http.MethodGet, address, nil, "Authorization", g.authorization, "User-Agent", gitAgent)
	if hasStatus(err, http.StatusUnauthorized) && g.Ambient && g.authorization == "" {
		if g.authorization = storedCredentials(ctx, g.named); g.authorization != "" {
			return g.advertise(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	g.body, g.moved = resp.Body, *resp.Request.URL
	if kind := mediaType(resp.Header); kind != "application/x-git-upload-pack-advertisement" {
		return nil, permanentf("it is not a git repository, or it wants a login: the server sent %q", kind)
	}
	return resp.Body, nil
}

func (g *gitHTTP) ask(ctx context.Context, request []byte) (io.Reader, error) {
	_ = g.end(nil)
	address := url.URL{Scheme: g.moved.Scheme, Host: g.moved.Host, Path: strings.TrimSuffix(g.moved.Path, "/info/refs") + "/git-upload-pack"}
	authorization := g.authorization
	if !trusted(g.named, &address) {
		authorization = ""
	}
	//nolint:bodyclose // end closes it
	resp, err := g.send(ctx, http.MethodPost, address.String(), bytes.NewReader(request), "Authorization", authorization, "User-Agent", gitAgent,
		"Content-Type", "application/x-git-upload-pack-request", "Accept", "application/x-git-upload-pack-result")
	if err != nil {
		return nil, err
	}
	g.body = resp.Body
	return resp.Body, nil
}

func (g *gitHTTP) end(err error) error {
	if g.body != nil {
		g.body.Close()
		g.body = nil
	}
	return withKeys(err, g.authorization == "", "username and password (or a token as the password), or bearerToken")
}

// storedCredentials asks the user's git, if there is one, for what its helpers hold. Nobody is prompted.
func storedCredentials(ctx context.Context, address *url.URL) string {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "-c", "credential.interactive=false", "credential", "fill")
	git.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=")
	git.Stdin = strings.NewReader(fmt.Sprintf("url=%s\n", address))
	reply, err := git.Output()
	if err != nil {
		return ""
	}
	fields := map[string]string{}
	for line := range strings.Lines(string(reply)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		fields[key] = value
	}
	return basic(fields["username"], fields["password"])
}
