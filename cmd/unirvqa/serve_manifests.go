package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/api/manifest"
	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/gateway/limits"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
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

func (e *localEndpoint) open(ctx context.Context, stderr io.Writer) (_ *session, err error) {
	s := new(session)
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	if s.settings, err = e.settings(); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "unirvqa-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// A missing reference is found before a model is downloaded.
	for _, ref := range e.Spec.KnowledgeBaseRefs {
		if err := e.writeSources(ref.Name, filepath.Join(scratch, ref.Name)); err != nil {
			return nil, err
		}
	}
	if s.model, err = e.openModel(ctx, stderr); err != nil {
		return nil, err
	}
	for _, ref := range e.Spec.KnowledgeBaseRefs {
		// The index is kept under the manifests' path, so an edit encodes only what changed.
		dir, err := cachedIndex([]string{filepath.Join(e.flags.manifests[0], e.Namespace, ref.Name)}, s.model.Manifest())
		if err == nil {
			_, err = syncIndex(ctx, s.model, dir, []string{filepath.Join(scratch, ref.Name)}, knowledge.SyncOptions{}, stderr)
		}
		if err == nil {
			err = s.addIndex(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("KnowledgeBase %s: %w", ref.Name, err)
		}
	}
	s.engine, err = answer.New(ctx, s.model, s.indexes)
	return s, err
}

func (e *localEndpoint) settings() (answer.Settings, error) {
	f, r := e.flags, e.Spec.Retrieval
	given := answer.Settings{Mode: answer.Mode(f.retrieval), TopK: f.topK, Threshold: &f.threshold}
	unlessGiven(f, "retrieval", &given.Mode, answer.Mode(r.Mode))
	unlessGiven(f, "top-k", &given.TopK, int(r.TopK))
	unlessGiven(f, "threshold", &given.Threshold, r.Threshold)
	return given.Resolved()
}

// writeSources writes each source of a KnowledgeBase to a folder of its name
// under dir, as a build Job does, so that passages get the same sources and ids.
func (e *localEndpoint) writeSources(name, dir string) error {
	kb, err := e.set.KnowledgeBase(e.Namespace, name)
	if err != nil {
		return err
	}
	for _, source := range kb.Spec.Sources {
		files, err := e.set.Files(e.Namespace, &source.Files)
		if err != nil {
			return fmt.Errorf("KnowledgeBase %s, source %s: %w", name, source.Name, err)
		}
		folder := filepath.Join(dir, source.Name)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		for file, data := range files {
			if err := os.WriteFile(filepath.Join(folder, file), data, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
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
		source := model.Source{Preset: work.Preset, Repo: work.Repo, Revision: work.Revision}
		if f.name, err = model.Resolve(ctx, source, model.Answering, f.options); err != nil {
			return nil, err
		}
	}
	return f.modelFlags.open(ctx, model.Answering, stderr)
}
