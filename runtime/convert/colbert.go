package convert

import (
	"context"
	"fmt"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx/graph"
)

// ColBERT converts the retriever: BERT, a projection and a unit norm.
func (c *Converter) ColBERT(ctx context.Context, from *Checkpoint) error {
	config := bertDefaults
	if err := from.config("bert", &config); err != nil {
		return err
	}
	projection, err := from.tensor("linear.weight")
	if err != nil {
		return fmt.Errorf("not a ColBERT checkpoint: %w", err)
	}
	r := bundle.Retriever{
		Graph: "retriever", Width: projection.rows,
		QueryRows: 32, QueryMarker: "[unused0]", PassageMarker: "[unused1]",
	}
	if r.Part, err = c.part("retriever", from, config.Positions); err != nil {
		return err
	}
	if r.Digest, err = from.digest("colbert", config, r.QueryRows, r.QueryMarker, r.PassageMarker); err != nil {
		return err
	}
	c.manifest.Retriever = r
	return c.write(ctx, r.Graph, from, func(n *network) {
		ids, positions := n.text()
		mask := n.Input("mask", graph.Int32, graph.Batch, graph.Tokens)
		states := bert{n, config, "bert"}.run(bertInputs{ids: ids, positions: positions, mask: mask})
		n.Output("vectors", n.unit(n.projectFloat(states, projection)))
	})
}
