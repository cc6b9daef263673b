package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

var (
	fourBits = engine{name: "UniRVQA", args: []string{"-serve=4"}, sweep: []setting{{"exact": true}}}
	twoBits  = engine{name: "UniRVQA, 2 bits", args: []string{"-serve=2"}}

	peers = []engine{
		{name: "next-plaid", tool: "next-plaid", sweep: grid([]string{"n_ivf_probe", "n_full_scores", "centroid_score_threshold"}, [][]any{
			{2, 512, nil}, {2, 1024, nil}, {2, 2048, nil}, {4, 512, nil}, {4, 1024, nil}, {4, 1024, 0.4}, {4, 1536, nil}, {4, 2048, nil}, {4, 2048, 0.4},
			{4, 3072, nil}, {4, 4096, nil}, {8, 1024, nil}, {8, 2048, nil}, {8, 2048, 0.4}, {8, 3072, nil}, {8, 4096, nil}, {16, 4096, nil}, {16, 8192, nil}, {32, 16384, nil},
		})},
		{name: "TACHIOM", tool: "tachiom", args: []string{"hack/peers/run_tachiom.py"}, sweep: grid([]string{"k_centroids", "ef_search", "k_docs_to_score", "alpha"}, [][]any{
			{5, 8, 500, 0.45}, {10, 15, 200, 0.45}, {10, 15, 500, 0.45}, {10, 15, 1000, 0.45}, {20, 30, 200, 0.45}, {20, 30, 1000, 0.45},
			{20, 30, 1000, 0.6}, {20, 30, 500, nil}, {20, 30, 1000, nil}, {40, 60, 200, 0.45},
			{40, 60, 500, 0.45}, {40, 60, 1000, nil}, {80, 120, 500, 0.45}, {80, 120, 2000, nil}, {160, 240, 4000, nil},
		})},
		{name: "xtr-warp-rs", tool: "torch-peers", args: []string{"hack/peers/run_xtr_warp.py"}, sweep: grid([]string{"nprobe", "centroid_score_threshold", "t_prime"}, [][]any{
			{16, 0, nil}, {32, 0, nil}, {32, 0, 10_000}, {64, 0, 20_000}, {128, 0, 50_000},
		})},
		{name: "fast-plaid", tool: "torch-peers", args: []string{"hack/peers/run_fast_plaid.py"}, sweep: grid([]string{"n_ivf_probe", "n_full_scores"}, [][]any{
			{2, 512}, {4, 1024}, {8, 1024}, {8, 2048}, {16, 8192},
		})},
	}
)

func grid(names []string, rows [][]any) (settings []setting) {
	for _, values := range rows {
		s := setting{}
		for i, name := range names {
			s[name] = values[i]
		}
		settings = append(settings, s)
	}
	return settings
}

// peers measures our engine and each peer, and holds the figures against the targets.
func (b *bench) peers(ctx context.Context) error {
	d, err := b.dataset(ctx)
	if err != nil {
		return err
	}
	// Peers' builds and sweeps outlast a run that was stopped. Ours are always taken anew.
	oursDir, peersDir := filepath.Join(d.Dir, "ours"), filepath.Join(d.Dir, "peers")
	finished := filepath.Join(peersDir, "finished")
	stale := []string{oursDir}
	if _, err := os.Stat(finished); err == nil && !b.reuse {
		stale = append(stale, peersDir)
	}
	for _, dir := range stale {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	b.Note("against peers", "%d passages, %d vectors of width %d", len(d.Passages.Lengths), d.Passages.rows(), d.Passages.Width)
	var others []figures
	for _, peer := range peers {
		if b.only != "" && !strings.Contains(b.only, peer.name) {
			b.Note(peer.name, "left out by -only")
			continue
		}
		switch f, err := b.measure(ctx, peer, d, peersDir); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, errSlowBuild):
			b.Note(peer.name, "left out: its build takes over %v", b.buildLimit)
		case err != nil:
			b.Check(peer.name, err.Error(), "it runs", false)
		default:
			others = append(others, f)
		}
	}
	if len(others) == 0 {
		return errors.New("no peer ran")
	}
	four, err := b.measure(ctx, fourBits, d, oursDir)
	two, twoErr := b.measure(ctx, twoBits, d, oursDir)
	if err = errors.Join(err, twoErr); err != nil {
		return err
	}
	all := append([]figures{four, two}, others...)
	if err := finals(ctx, &all[0], all[2:]); err != nil {
		return err
	}
	b.describe(all)
	b.judge(all[0], two, all[2:])
	if err := b.stages(ctx, all[0]); err != nil {
		return err
	}
	plotPath := filepath.Join(b.work, fmt.Sprintf("%s-%d.svg", b.corpus, b.width))
	b.Note("plot", "%s", plotPath)
	return errors.Join(os.WriteFile(plotPath, plot(all), 0o666), os.WriteFile(finished, nil, 0o666))
}
