"""What is trained: the fusion of BERT's states with the regions, the RGCN, the mutual correlation and two heads."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from unirvqa_trainer.kbcen.settings import Reasoning, Shape

CUES = 16  # grounding.NodeCues in Go
NEVER = -1e9


@dataclass
class Batch:
    """Rows are padded. Edges hold places among all the batch's nodes, padding included."""

    states: Tensor  # [questions, tokens, BERT's width]
    tokens: Tensor  # which of those are real
    regions: Tensor  # [questions, regions, values]
    names: Tensor  # [distinct names, BERT's width]
    nodes: Tensor  # [questions, nodes]: a row of names, or -1
    cues: Tensor  # [questions, nodes, CUES]
    edges: Tensor  # [3, edges]: head, relation, tail


class RGCN(nn.Module):
    """One layer. Each relation and direction has a matrix, which is a sum of a few bases, and takes a mean."""

    def __init__(self, relations: int, width: int, bases: int) -> None:
        super().__init__()
        self.bases = nn.Parameter(torch.randn(bases, width, width) / width**0.5)
        self.mixes = nn.Parameter(torch.randn(2 * relations, bases) * 0.1)
        self.root = nn.Parameter(torch.eye(width))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        (heads, relations, tails), types = edges, len(self.mixes)
        senders, receivers = torch.cat([heads, tails]), torch.cat([tails, heads])
        kinds = torch.cat([relations, relations + types // 2])
        _, group, sizes = (receivers * types + kinds).unique(return_inverse=True, return_counts=True)
        shares = self.mixes.index_select(0, kinds) / sizes[group, None]
        sent = shares[:, :, None] * x.index_select(0, senders)[:, None]
        received = sent.new_zeros(len(x), *sent.shape[1:]).index_add(0, receivers, sent)
        return x @ self.root + self.bias + received.flatten(1) @ self.bases.flatten(0, 1)


def head(width: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, outputs))


def mean(rows: Tensor, real: Tensor) -> Tensor:
    return (rows * real[..., None]).sum(1, keepdim=True) / real.sum(1).clamp(min=1)[:, None, None]


class Network(nn.Module):
    """The weights of the mutual correlation have the paper's names."""

    def __init__(
        self, reasoning: Reasoning, shape: Shape, text: int, regions: int, dropout: float = 0, name_dropout: float = 0
    ) -> None:
        super().__init__()
        width, node_width = shape.width, shape.node_width
        self.dropout, self.name_dropout = nn.Dropout(dropout), nn.Dropout1d(name_dropout)
        self.text, self.regions = nn.Linear(text, width), nn.Linear(regions, width)
        self.fusion = nn.TransformerEncoderLayer(width, shape.heads, 2 * width, 0, batch_first=True)
        self.names, self.cues = nn.Linear(text, node_width), nn.Linear(CUES, node_width)
        self.rgcn = nn.ModuleList(RGCN(len(reasoning.relations), node_width, shape.bases) for _ in range(2))
        self.w_s, self.w_h = nn.Linear(node_width, node_width), nn.Linear(width, node_width)
        self.w_z, self.w_p = nn.Linear(width, width), nn.Linear(node_width, width, bias=False)
        self.w_a = nn.Linear(width, 1, bias=False)
        self.implicit_head = head(width, len(reasoning.answers), dropout)
        self.explicit_head = head(node_width, 1, dropout)
        nn.init.ones_(self.w_h.bias)
        # These ablations are weights that stay zero, so they are served as any other model is.
        cut = {"bert": [self.text, self.regions], "correlation": [self.w_h, self.w_p]}
        for layer in cut.get(reasoning.without, []):
            nn.init.zeros_(layer.weight).requires_grad_(False)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Give the logits of the answers and of the nodes. The first of each is that of "none of these": zero."""
        implicit = self.dropout(torch.cat([self.text(batch.states), self.regions(batch.regions)], 1))
        real = pad(batch.tokens, (0, batch.regions.shape[1]), value=True)
        implicit = self.fusion(implicit, src_key_padding_mask=~real)

        present = batch.nodes >= 0
        names = self.dropout(self.name_dropout(pad(self.names(batch.names), (0, 0, 1, 0))))
        names = names.index_select(0, batch.nodes.flatten() + 1)
        explicit = relu(names + self.cues(batch.cues.flatten(0, 1)))
        for layer in self.rgcn:
            explicit = relu(layer(explicit, batch.edges))
        explicit = explicit.unflatten(0, batch.nodes.shape)

        m = torch.tanh(self.w_z(implicit) + self.w_p(mean(explicit, present)))
        alpha = self.w_a(m).squeeze(-1).masked_fill(~real, NEVER).softmax(-1)
        answers = self.implicit_head((alpha[..., None] * implicit).sum(1))
        nodes = self.explicit_head(self.w_s(explicit) * self.w_h(mean(implicit, real))).squeeze(-1)
        return pad(answers.float(), (1, 0)), pad(nodes.float().masked_fill(~present, NEVER), (1, 0))
