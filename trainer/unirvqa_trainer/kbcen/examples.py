"""Questions as tensors, and batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from unirvqa_trainer.answers import normalize
from unirvqa_trainer.kbcen.data import Question, View
from unirvqa_trainer.kbcen.frozen import Bert
from unirvqa_trainer.kbcen.network import CUES, Batch
from unirvqa_trainer.kbcen.settings import Reasoning


@dataclass(frozen=True)
class Example:
    question: Question
    view: View
    states: Tensor
    regions: Tensor
    nodes: Tensor
    cues: Tensor
    edges: Tensor
    answers: list[int]  # the accepted ones, among those of the implicit head

    def cut(self, edges: int) -> Self:
        """Keep the best edges, and their nodes."""
        kept = self.edges[:, :edges]
        nodes = int(kept[::2].max()) + 1 if kept.numel() else 0
        return replace(self, nodes=self.nodes[:nodes], cues=self.cues[:nodes], edges=kept)

    def varied(self, random: Random, unlisted: int) -> Self:
        """Now and then, stand for what serving meets: no graph, a small one, and relations that are new."""
        draw = random.random()
        example = self.cut(0) if draw < 0.1 else self.cut(int(2 ** random.uniform(0, 6))) if draw < 0.35 else self
        if random.random() < 0.15:
            example = replace(example, edges=example.edges.clone())
            example.edges[1] = unlisted
        return example

    def renamed(self, random: Random, names: int) -> Self:
        """Give each node a name at random, so that no name is learnt by heart."""
        return replace(self, nodes=torch.tensor(random.choices(range(names), k=len(self.nodes)), dtype=torch.long))

    def rights(self) -> tuple[list[int], list[int]]:
        """Give the places of the right logits of each head."""
        nodes = [node + 1 for node in self.view.right if node < len(self.nodes)]
        return [answer + 1 for answer in self.answers] or [0], nodes or [0]


class Examples:
    """Makes examples, and keeps the vectors of their nodes' names."""

    def __init__(self, bert: Bert, reasoning: Reasoning, views: Sequence[View]) -> None:
        self.graph, self.device = reasoning.without != "graph", bert.device
        names = dict.fromkeys(name for view in views if self.graph for name in view.nodes)
        self.names, self.vectors = {name: i for i, name in enumerate(names)}, bert.names(list(names))
        self.relations = {name: i for i, name in enumerate(reasoning.relations)}
        self.answers = {answer: i for i, answer in enumerate(reasoning.answers)}

    def make(self, question: Question, view: View, states: Tensor, regions: Tensor) -> Example:
        if not self.graph:
            view = View(caption=view.caption, nodes=[], cues=[], heads=[], relations=[], tails=[], right=[])
        relations = [self.relations.get(name, self.relations[""]) for name in view.relations]
        nodes = torch.tensor([self.names[name] for name in view.nodes], dtype=torch.long)
        edges = torch.tensor([view.heads, relations, view.tails], dtype=torch.long)
        answers = sorted({self.answers[a] for a in map(normalize, question.answers) if a in self.answers})
        cues = torch.tensor(view.cues).view(len(nodes), CUES)
        return Example(question, view, states, regions, nodes, cues, edges, answers)

    def batch(self, examples: Sequence[Example]) -> Batch:
        nodes = pad_sequence([e.nodes for e in examples], True, -1)
        used, places = nodes[nodes >= 0].unique(return_inverse=True)
        nodes[nodes >= 0] = places
        ends = torch.tensor([[1], [0], [1]]) * nodes.shape[1]
        tensors = (
            pad_sequence([e.states for e in examples], True).float(),
            pad_sequence([torch.ones(len(e.states), dtype=torch.bool) for e in examples], True),
            torch.stack([e.regions for e in examples]),
            self.vectors[used],
            nodes,
            pad_sequence([e.cues for e in examples], True),
            torch.cat([e.edges + i * ends for i, e in enumerate(examples)], 1),
        )
        return Batch(*(tensor.to(self.device) for tensor in tensors))
