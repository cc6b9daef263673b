package concept

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/concept/internal/kernel"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// Layer is the weights of a relational graph convolution over R relations:
//
//	out[i] = x[i]·Root + Bias + Σ over types of mean(x[j] for j that send to i)·Weight[type]
//
// An edge of relation r sends from head to tail as type r, and back as type R+r.
// This is PyTorch Geometric's RGCNConv with its defaults.
type Layer struct {
	In, Out int
	// Weight is [2R][In][Out], and Root [In][Out].
	Weight, Root, Bias []float32
}

// RGCN is layers with a ReLU between each and the next.
type RGCN struct {
	kernel    *kernel.Set
	relations map[string]int32
	layers    []layer
}

type layer struct {
	in, out int
	weights []kernel.Matrix // of each type, and last the root's
	bias    []float32
}

// NewRGCN takes the names of the relations that the layers have weights for. One
// must be "", which stands for all others.
func NewRGCN(relations []string, layers ...Layer) (*RGCN, error) {
	search, err := plaid.Kernel()
	if err != nil {
		return nil, err
	}
	n := &RGCN{kernel: kernel.For(search), relations: map[string]int32{}}
	for i, name := range relations {
		n.relations[name] = int32(i)
	}
	switch {
	case len(n.relations) < len(relations):
		return nil, errors.New("the graph network names a relation twice")
	case !slices.Contains(relations, ""):
		return nil, errors.New(`the graph network has no relation named "", for those that it does not know`)
	case len(layers) == 0:
		return nil, errors.New("the graph network has no layer")
	}
	for i, l := range layers {
		size := l.In * l.Out
		if l.In < 1 || l.Out < 1 || len(l.Weight) != 2*len(relations)*size || len(l.Root) != size || len(l.Bias) != l.Out || i > 0 && l.In != layers[i-1].Out {
			return nil, fmt.Errorf("layer %d of the graph network does not fit its widths, %d and %d, its %d relations, or the layer before", i+1, l.In, l.Out, len(relations))
		}
		packed := layer{in: l.In, out: l.Out, bias: slices.Clone(l.Bias)}
		for weights := range slices.Chunk(l.Weight, size) {
			packed.weights = append(packed.weights, n.kernel.Pack(weights, l.In, l.Out))
		}
		packed.weights = append(packed.weights, n.kernel.Pack(l.Root, l.In, l.Out))
		n.layers = append(n.layers, packed)
	}
	return n, nil
}

// Kernel names the vector instructions in use.
func (n *RGCN) Kernel() string { return n.kernel.Name }

// Run takes a row for each node of a part of g, and gives one. Its cost follows
// the part's edges, and its result does not depend on the number of cores.
func (n *RGCN) Run(ctx context.Context, g *Graph, part Part, x []float32) ([]float32, error) {
	nodes, width := len(part.Nodes), n.layers[0].in
	if len(x) != nodes*width {
		return nil, fmt.Errorf("the graph network was given %d values for %d nodes of width %d", len(x), nodes, width)
	}
	shards, err := n.route(g, part)
	if err != nil {
		return nil, err
	}
	x = widened(x, width, kernel.Padded(width))
	for i := range n.layers {
		l := &n.layers[i]
		out := make([]float32, nodes*kernel.Padded(l.out))
		var group errgroup.Group
		for _, s := range shards {
			group.Go(func() error { return n.convolve(ctx, l, s, out, x, i+1 < len(n.layers)) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		x, width = out, l.out
	}
	return widened(x, kernel.Padded(width), width), nil
}

// widened returns rows padded with zeros, or cut, to another width.
func widened(rows []float32, from, to int) []float32 {
	if from == to {
		return rows
	}
	out := make([]float32, len(rows)/from*to)
	for i := range len(rows) / from {
		copy(out[i*to:][:to], rows[i*from:][:from])
	}
	return out
}

// convolve fills a shard's rows of out. It multiplies once for each node and
// type that has a message, where a dense layer would for every node and type.
func (n *RGCN) convolve(ctx context.Context, l *layer, s *shard, out, x []float32, relu bool) error {
	in, width := kernel.Padded(l.in), kernel.Padded(l.out)
	for node := s.first; node < s.end; node++ {
		copy(out[node*width:], l.bias)
	}
	means, unwanted := make([]float32, kernel.Tile*in), make([]float32, width)
	var targets, inputs [kernel.Tile][]float32
	for kind, weights := range l.weights {
		if err := ctx.Err(); err != nil {
			return err
		}
		from, to := s.messages(kind)
		for len(to) > 0 {
			for i := range kernel.Tile {
				if len(to) == 0 {
					targets[i], inputs[i] = unwanted, inputs[0]
					continue
				}
				count := 1
				for count < len(to) && to[count] == to[0] {
					count++
				}
				targets[i], inputs[i] = out[int(to[0])*width:][:width], x[int(from[0])*in:][:in]
				if count > 1 {
					inputs[i] = means[i*in:][:in]
					n.kernel.Mean(inputs[i], x, from[:count])
				}
				from, to = from[count:], to[count:]
			}
			n.kernel.MultiplyAdd(&targets, &inputs, weights)
		}
	}
	if own := out[s.first*width : s.end*width]; relu {
		for i, v := range own {
			own[i] = max(v, 0)
		}
	}
	return nil
}
