// Command bench-graph times the graph network that serving uses against PyTorch
// Geometric's, on graphs of the size of the KBCEN paper's. Both have all cores,
// and take turns.
package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"unirvqa.io/unirvqa/hack/internal/scorecard"
	"unirvqa.io/unirvqa/runtime/concept"
)

var (
	nodes  = flag.Int("nodes", 8500, "the graph's nodes")
	edges  = flag.Int("edges", 380_000, "the graph's edges, each of which sends both ways")
	rounds = flag.Int("rounds", 7, "timed runs of each network, of which the median counts")
)

const (
	maxShare      = 0.5
	maxDifference = 1e-4
)

func main() {
	flag.Parse()
	var card scorecard.Card
	err := compare(&card, "skewed", true)
	if err == nil {
		err = compare(&card, "even", false)
	}
	card.Exit(err)
}

func compare(card *scorecard.Card, name string, skewed bool) error {
	if *rounds < 1 || *nodes < 2 || *edges < *nodes || *edges > *nodes*(*nodes-1) {
		return fmt.Errorf("%d rounds on %d nodes with %d edges cannot be run", *rounds, *nodes, *edges)
	}
	r := rand.New(rand.NewPCG(8, 5))
	triples := randomTriples(r, skewed)
	start := time.Now()
	g := concept.Merge(triples)
	card.Note(name+": merging the triples", "%d nodes, %d edges, %d relations in %s", len(g.Nodes), len(g.Edges), len(g.Relations), ms(time.Since(start)))

	// The last relation stands in for the one that takes all unknown ones.
	names := append(slices.Clone(g.Relations[:len(g.Relations)-1]), "")
	layers, x := []concept.Layer{randomLayer(r, len(names)), randomLayer(r, len(names))}, noise(r, len(g.Nodes)*width, 1)
	network, err := concept.NewRGCN(names, layers...)
	if err != nil {
		return err
	}
	p, err := startPeer(g, layers, x)
	if err != nil {
		return err
	}
	defer p.stop()

	var ours []time.Duration
	var result []float32
	theirs := map[string][]time.Duration{}
	for range 1 + *rounds {
		start := time.Now()
		if result, err = network.Run(context.Background(), g, g.Whole(), x); err != nil {
			return err
		}
		ours = append(ours, time.Since(start))
		for _, variant := range p.Variants {
			took, err := p.run(variant)
			if err != nil {
				return err
			}
			theirs[variant] = append(theirs[variant], took)
		}
	}

	fastest, reference := time.Duration(math.MaxInt64), 0.0
	for i, variant := range p.Variants {
		values, err := p.result(variant, len(result))
		if err != nil {
			return err
		}
		apart := difference(result, values)
		if fastest = min(fastest, median(theirs[variant])); i == 0 {
			reference = apart
		}
		card.Note(fmt.Sprintf("%s: %s, %s", name, p.Version, variant), "%s, differing by %.1e", ms(median(theirs[variant])), apart)
	}
	share := median(ours).Seconds() / fastest.Seconds()
	card.Check(fmt.Sprintf("%s: our time (%s) over the fastest of those", name, network.Kernel()),
		fmt.Sprintf("%.3f (%s)", share, ms(median(ours))), fmt.Sprint("at most ", maxShare), share <= maxShare)
	card.Check(name+": difference from RGCNConv, over its largest value",
		fmt.Sprintf("%.1e", reference), fmt.Sprintf("at most %.0e", maxDifference), reference <= maxDifference)
	return nil
}

// median leaves out the first run, which warms up.
func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times[1:]))
	return sorted[len(sorted)/2]
}

func ms(d time.Duration) string { return fmt.Sprintf("%.0f ms", d.Seconds()*1000) }

// difference is the largest one, as a share of want's largest value.
func difference(got, want []float32) float64 {
	var apart, largest float64
	for i, w := range want {
		apart, largest = max(apart, math.Abs(float64(got[i]-w))), max(largest, math.Abs(float64(w)))
	}
	return apart / largest
}
