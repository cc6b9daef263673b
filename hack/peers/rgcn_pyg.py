"""Runs two layers of PyTorch Geometric's RGCNConv for hack/bench-graph: rgcn_pyg.py FOLDER THREADS.

The folder holds the edges, the inputs and the weights as bare little-endian arrays. The first line printed lists the
variants. Each line read names one: its result is written to a file of that name, and its nanoseconds are printed.
Sorting the edges and building sparse matrices are not timed.

With pyg-lib, RGCNConv takes one mean over all relations, so its result differs; its time counts all the same.
FastRGCNConv is left out: it copies a weight matrix for each message, which here is 50 GB.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch_geometric
from torch_geometric.nn import RGCNConv


def main(folder: Path, threads: int) -> None:
    torch.set_num_threads(threads)
    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")

    def array(name: str, kind: str = "<f4") -> Any:
        return torch.from_numpy(np.fromfile(folder / name, kind))

    width = len(array("bias0"))
    x = array("x").view(-1, width)
    types = len(array("weight0")) // width**2
    layers = [RGCNConv(width, width, types, is_sorted=True).eval() for _ in range(2)]
    for i, layer in enumerate(layers):
        layer.load_state_dict({name: array(f"{name}{i}").view_as(old) for name, old in layer.state_dict().items()})

    head, relation, tail = array("edges", "<i4").long().view(-1, 3).T
    kinds, order = torch.cat([relation, relation + types // 2]).sort(stable=True)
    edges = torch.stack([torch.cat([head, tail]), torch.cat([tail, head])])[:, order].contiguous()

    variants: dict[str, tuple[Any, ...]] = {"RGCNConv": (edges, kinds)}
    if torch_geometric.typing.WITH_TORCH_SPARSE:
        sparse = torch_geometric.typing.SparseTensor
        variants["with torch-sparse"] = (sparse(row=edges[1], col=edges[0], value=kinds, sparse_sizes=(len(x),) * 2),)
    if torch_geometric.typing.WITH_SEGMM:
        variants["with pyg-lib"] = (edges, kinds)
    print(json.dumps({"version": f"PyG {torch_geometric.__version__}", "variants": list(variants)}), flush=True)

    for line in sys.stdin:
        variant = line.strip()
        torch_geometric.backend.use_segment_matmul = variant == "with pyg-lib"
        with torch.inference_mode():
            start = time.perf_counter_ns()
            result = layers[1](layers[0](x, *variants[variant]).relu(), *variants[variant])
            took = time.perf_counter_ns() - start
        result.numpy().tofile(folder / variant)
        print(took, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
