package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/server"
	"unirvqa.io/unirvqa/runtime/server/access"
	"unirvqa.io/unirvqa/runtime/server/listen"
	"unirvqa.io/unirvqa/runtime/server/observe"
)

type serveFlags struct {
	engineFlags
	manifests []string
	endpoint  string
	interval  time.Duration

	listen            string
	certFile, keyFile string
	apiKeyFile        string
	proxies           []string
	local             server.LocalOptions
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [-f MANIFESTS | --knowledge PATH... | --index DIR]",
		Short: "Answer questions over HTTP, with a playground and OpenAI's API",
		Example: `  unirvqa serve --knowledge notes/
  curl -F image=@cat.jpg -F question='What does it eat?' http://127.0.0.1:8080/v1/answer`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && len(f.knowledge) == 0 {
				return fmt.Errorf("%q follows no flag; give knowledge with --knowledge, and manifests with -f", args[0])
			}
			f.knowledge = append(f.knowledge, args...) // as in --knowledge notes/*.md
			return f.run(cmd.Context(), cmd.ErrOrStderr())
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.manifests, "filename", "f", nil, "a file or folder of manifests that hold an Endpoint; repeat it for more")
	flags.StringVar(&f.endpoint, "endpoint", "", "which Endpoint to serve, as NAME or NAMESPACE/NAME, if the manifests hold several")
	flags.DurationVar(&f.interval, "interval", 5*time.Minute, "how often remote sources are asked for changes; folders are followed at once")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "address to serve on")
	flags.StringVar(&f.certFile, "tls-cert-file", "", "PEM certificate chain; it may be replaced while serving")
	flags.StringVar(&f.keyFile, "tls-key-file", "", "PEM private key of the certificate")
	flags.StringVar(&f.apiKeyFile, "api-key-file", "", "file of API keys, one a line; it may be edited while serving")
	flags.BoolVar(&f.local.Anonymous, "anonymous", false, "let in anybody who can reach the address, with no key")
	flags.StringSliceVar((*[]string)(&f.local.Origins), "cors-origin", nil, "an origin whose web pages may call, or *")
	flags.IntVar(&f.local.Rate.PerMinute, "requests-per-minute", 0, "limit for each caller (default none)")
	flags.IntVar(&f.local.Rate.Burst, "burst", 10, "requests that a caller may send at once under that limit")
	flags.StringSliceVar(&f.proxies, "trusted-proxies", nil, "networks whose X-Forwarded-For names the caller")
	flags.IntVar(&f.local.Slots, "slots", server.DefaultSlots, "requests to run at once")
	flags.IntVar(&f.local.Queue.Requests, "max-queued-requests", 256, "most requests to hold, the running ones included")
	flags.Int64Var(&f.local.Queue.Bytes, "max-queued-bytes", 128<<20, "most bytes of requests to hold")
	flags.DurationVar(&f.local.HoldTimeout, "hold-timeout", 2*time.Minute, "how long a request waits for a slot")
	cmd.MarkFlagsMutuallyExclusive("filename", "knowledge")
	cmd.MarkFlagsMutuallyExclusive("filename", "index")
	cmd.MarkFlagsMutuallyExclusive("api-key-file", "anonymous")
	return cmd
}

// run checks all that it can, and takes the port, before it loads a model.
func (f *serveFlags) run(ctx context.Context, stderr io.Writer) error {
	log := slog.New(slog.NewTextHandler(stderr, nil))
	open, err := f.plan(log)
	if err != nil {
		return err
	}
	if err := f.setAccess(log); err != nil {
		return err
	}
	tlsConfig, err := listen.TLS(f.certFile, f.keyFile, log)
	if err != nil {
		return err
	}
	l, err := f.bind()
	if err != nil {
		return err
	}
	defer l.Close()
	stopTraces, err := observe.ExportTraces(ctx, "unirvqa", log)
	if err != nil {
		return err
	}
	defer stopTraces()

	s, err := open(ctx, stderr)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.model.Warm(ctx); err != nil {
		return err
	}
	scheme := "http"
	if tlsConfig != nil {
		scheme = "https"
	}
	fmt.Fprintf(stderr, "serving release %s at %s://%s\n", s.engine.Release(), scheme, l.Addr())
	fmt.Fprintln(stderr, "open that address in a browser for the playground")
	backend := server.NewLocal(s.engine, s.engine.Release(), s.settings, f.local)
	for _, fd := range s.feeds {
		fd.interval = cmp.Or(fd.interval, f.interval)
	}
	following, stop := context.WithCancel(ctx)
	var follower sync.WaitGroup
	follower.Go(func() { follow(following, s, backend, log) })
	defer follower.Wait()
	defer stop()
	// A request that has just been queued may wait, and then has to run.
	grace := f.local.HoldTimeout + time.Minute
	return listen.Serve(ctx, l, server.New(backend, observe.NewRegistry(), log), listen.Options{TLS: tlsConfig, Grace: grace, Log: log})
}

// plan returns what opens the engine, after taking any settings from manifests.
func (f *serveFlags) plan(log *slog.Logger) (func(context.Context, io.Writer) (*session, error), error) {
	if f.interval < time.Second {
		return nil, errors.New("--interval must be 1s or more")
	}
	if len(f.manifests) == 0 {
		if f.endpoint != "" {
			return nil, errors.New("--endpoint needs manifests, given with -f")
		}
		return f.open, nil
	}
	if !isZero(f.sourceFlags) || f.changed("interval") {
		return nil, errors.New("with -f, each KnowledgeBase says how and how often its sources are read")
	}
	e, err := loadEndpoint(f)
	if err != nil {
		return nil, err
	}
	f.local.Name = e.Name
	return e.open, e.setTraffic(log)
}

func (f *serveFlags) setAccess(log *slog.Logger) (err error) {
	o := &f.local
	if o.Slots < 1 || o.Queue.Requests < 1 || o.Queue.Bytes < 1 || o.HoldTimeout <= 0 || o.Rate.Burst < 1 || o.Rate.PerMinute < 0 {
		return errors.New("--slots, --max-queued-requests, --max-queued-bytes, --hold-timeout, --requests-per-minute and --burst must be above zero")
	}
	if err := o.Origins.Validate(); err != nil {
		return err
	}
	if o.Proxies, err = access.ParseProxies(f.proxies); err != nil {
		return err
	}
	if f.changed("api-key-file") { // even if empty, as from an unset variable
		o.Keys, err = access.WatchKeys(f.apiKeyFile, func(err error) { log.Warn("only the sound API keys work", "error", err) })
	}
	return err
}

func (f *serveFlags) bind() (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT: %w", err)
	}
	if !address.IP.IsLoopback() && f.local.Keys == nil && !f.local.Anonymous {
		return nil, fmt.Errorf("other machines could read the knowledge at %q; add --api-key-file, or --anonymous if anybody may", f.listen)
	}
	l, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return l, nil
}
