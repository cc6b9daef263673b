package main

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"os/exec"
	"path"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/cmd/internal/cli"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/listen"
	"unirvqa.io/unirvqa/runtime/server/problem"
)

func openCommand(k *kubeFlags) *cobra.Command {
	var way routeFlags
	var port uint16
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "open ENDPOINT",
		Short: "Open an Endpoint's playground in a browser",
		Long: `Open an Endpoint's playground in a browser.

Until it is interrupted, it serves the Endpoint on this machine, under a path that
cannot be guessed, and adds your credential to each request.`,
		Args:              cli.Arguments(cobra.ExactArgs(1)),
		ValidArgsFunction: inTurn(k.names(&v1alpha1.EndpointList{})),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
			c, err := k.connect()
			if err != nil {
				return err
			}
			r, err := way.open(ctx, c, args[0])
			if err != nil {
				return err
			}
			defer r.close()
			l, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
			if err != nil {
				return err
			}
			prefix := "/" + rand.Text()
			page := "http://" + l.Addr().String() + prefix + "/"
			fmt.Fprintln(cmd.OutOrStdout(), page)
			fmt.Fprintln(stderr, "The playground is at that address until you press Ctrl-C.")
			if !noBrowser {
				if err := browse(page); err != nil {
					cli.Line(stderr, "Open it yourself, since no browser started: %v", err)
				}
			}
			return listen.Serve(ctx, l, r.proxy(prefix), listen.Options{Grace: time.Second, Log: slog.New(slog.DiscardHandler)})
		},
	}
	way.register(cmd)
	cmd.Flags().Uint16Var(&port, "port", 0, "the local port (default a free one)")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	return cmd
}

// proxy serves the Endpoint under prefix, to this machine's own pages and programs.
func (r *route) proxy(prefix string) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: r,
		Rewrite: func(p *httputil.ProxyRequest) {
			// Cleaned, so that no path leads to another Endpoint that the credential opens.
			p.Out.URL.Path, p.Out.URL.RawPath = path.Clean(strings.TrimPrefix(p.In.URL.Path, prefix)), ""
			p.SetURL(r.url)
			// The origin has been checked, and the gateway would take it for a stranger's.
			for _, name := range []string{"Origin", "Sec-Fetch-Site", "Referer", "Cookie"} {
				p.Out.Header.Del(name)
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			problem.Write(w, problem.New(http.StatusBadGateway, "kubectl unirvqa cannot reach the gateway: %v", err))
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch {
		case access.CheckLocalHost(req) != nil || access.Origins(nil).Check(w, req) != nil:
			problem.Write(w, problem.New(http.StatusForbidden, "only the playground's own page may call"))
		case !strings.HasPrefix(req.URL.Path, prefix+"/"):
			problem.Write(w, problem.New(http.StatusNotFound, "use the whole address that kubectl unirvqa open printed"))
		default:
			proxy.ServeHTTP(w, req)
		}
	})
}

func browse(page string) error {
	cmd := exec.Command("xdg-open", page)
	switch runtime.GOOS {
	case "darwin":
		cmd = exec.Command("open", page)
	case "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", page)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // some stay as long as the browser does
	return nil
}
