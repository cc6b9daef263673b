package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/api/manifest"
	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/limits"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/job"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/server/access"
)

// localEndpoint is an Endpoint from manifests, served with no cluster. A flag
// that was given wins over the manifests.
type localEndpoint struct {
	*v1alpha1.Endpoint
	flags *serveFlags
	set   *manifest.Set
}

func loadEndpoint(f *serveFlags) (*localEndpoint, error) {
	set, err := manifest.Load(f.manifests...)
	if err != nil {
		return nil, err
	}
	var names []string
	var chosen []*v1alpha1.Endpoint
	for _, e := range set.Endpoints {
		name := cmp.Or(e.Namespace, "default") + "/" + e.Name
		names = append(names, name)
		if f.endpoint == "" || f.endpoint == e.Name || f.endpoint == name {
			chosen = append(chosen, e)
		}
	}
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("there is no Endpoint in %s", strings.Join(f.manifests, ", "))
	case len(chosen) != 1:
		return nil, fmt.Errorf("choose an Endpoint with --endpoint; the manifests hold %s", strings.Join(names, ", "))
	}
	return &localEndpoint{Endpoint: chosen[0], flags: f, set: set}, nil
}

// unlessGiven sets a flag's variable from the manifests.
func unlessGiven[T any](f *serveFlags, flag string, variable *T, value T) {
	if !f.changed(flag) {
		*variable = value
	}
}

// setTraffic takes the Endpoint's keys and limits. Its auth.anonymous opens
// nothing here: what is safe inside a cluster may not be on a laptop.
func (e *localEndpoint) setTraffic(log *slog.Logger) (err error) {
	f, o, traffic, auth := e.flags, &e.flags.local, &e.Spec.Traffic, &e.Spec.Auth
	queue, rate := limits.Queue(traffic), limits.Rate(traffic)
	unlessGiven(f, "max-queued-requests", &o.Queue.Requests, queue.Requests)
	unlessGiven(f, "max-queued-bytes", &o.Queue.Bytes, queue.Bytes)
	unlessGiven(f, "hold-timeout", &o.HoldTimeout, traffic.HoldTimeout.Duration)
	unlessGiven(f, "requests-per-minute", &o.Rate.PerMinute, rate.PerMinute)
	unlessGiven(f, "burst", &o.Rate.Burst, cmp.Or(rate.Burst, o.Rate.Burst))

	chosen := f.changed("api-key-file") || o.Anonymous
	if !chosen && auth.APIKeySecretRef != nil && !auth.Anonymous {
		if o.Keys, err = e.keys(auth.APIKeySecretRef.Name); err != nil {
			return fmt.Errorf("reading the Endpoint's API keys: %w; mend that, or give --api-key-file or --anonymous", err)
		}
	}
	if auth.OIDC != nil {
		log.Warn("OIDC tokens work only at a cluster's gateway")
	}
	origins := traffic.CORSOrigins
	if i := slices.Index(origins, "*"); i >= 0 && !chosen && o.Keys == nil {
		log.Warn("not letting every web page call a server that has no key; --cors-origin '*' does")
		origins = slices.Delete(origins, i, i+1)
	}
	unlessGiven(f, "cors-origin", &o.Origins, origins)
	return nil
}

func (e *localEndpoint) keys(secret string) (*access.Keys, error) {
	entries, err := e.set.Secret(e.Namespace, secret)
	if err != nil {
		return nil, err
	}
	return access.FixedKeys(entries)
}

func (e *localEndpoint) open(ctx context.Context, stderr io.Writer) (*session, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	feeds := make([]*feed, len(e.Spec.KnowledgeBaseRefs))
	for i, ref := range e.Spec.KnowledgeBaseRefs {
		if feeds[i], err = e.feed(ref.Name, stderr); err != nil {
			return nil, err
		}
	}
	s, err := openSession(ctx, feeds, stderr, func() (*model.Model, error) { return e.openModel(ctx, stderr) })
	if err == nil {
		s.settings = settings
	}
	return s, err
}

func (e *localEndpoint) settings() (answer.Settings, error) {
	f, r := e.flags, e.Spec.Retrieval
	given := answer.Settings{Mode: answer.Mode(f.retrieval), TopK: f.topK, Threshold: &f.threshold, MinConfidence: f.minConfidence, GroundedOnly: f.groundedOnly}
	unlessGiven(f, "retrieval", &given.Mode, answer.Mode(r.Mode))
	unlessGiven(f, "top-k", &given.TopK, int(r.TopK))
	unlessGiven(f, "threshold", &given.Threshold, r.Threshold)
	unlessGiven(f, "min-confidence", &given.MinConfidence, r.MinConfidence)
	unlessGiven(f, "grounded-only", &given.GroundedOnly, r.GroundedOnly)
	return given.Resolved()
}

func (e *localEndpoint) openModel(ctx context.Context, stderr io.Writer) (*model.Model, error) {
	f := e.flags
	unlessGiven(f, "device", &f.options.Device, e.Spec.Pod.Device())
	if !f.changed("model") {
		m, err := e.set.Model(e.Namespace, e.Spec.ModelRef.Name)
		if err != nil {
			return nil, err
		}
		if m.Spec.Source != nil && m.Spec.Source.Volume != nil {
			return nil, errors.New("the model is on a cluster's volume; name a copy of it with --model")
		}
		work := m.Spec.ToImport("")
		unlessGiven(f, "precision", &f.options.Precision, work.Precision)
		f.options.Progress = stderr
		source := job.ModelSource(&work)
		if files := m.Spec.Source.Files(); files != nil {
			spec, _ := files.Spec("")
			opts, err := e.access(e.set, files, stderr)
			if err == nil {
				source.Dir, err = downloadModel(ctx, spec, opts)
			}
			if err != nil {
				return nil, err
			}
		}
		if f.name, err = model.Resolve(ctx, source, model.Answering, f.options); err != nil {
			return nil, err
		}
	}
	return f.modelFlags.open(ctx, model.Answering, stderr)
}
