"""Answers in PyTorch, as Go gives them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from unirvqa_trainer.kbcen.checkpoint import read_checkpoint
from unirvqa_trainer.kbcen.data import GraphDataset
from unirvqa_trainer.kbcen.detector import Detector
from unirvqa_trainer.kbcen.examples import Example, Examples
from unirvqa_trainer.kbcen.frozen import Bert, folder_of
from unirvqa_trainer.recipe import read_recipe


def choose(example: Example, answers: Sequence[str], implicit: Tensor, explicit: Tensor) -> dict[str, Any]:
    """Give the answer with the larger score of the two heads, from their logits."""
    heads = [("explicit", example.view.nodes[: len(example.nodes)], explicit), ("implicit", answers, implicit)]
    choices = []
    for head, names, logits in heads:
        if names:
            score, place = logits.softmax(-1)[1 : len(names) + 1].max(-1)
            choices.append({"answer": names[int(place)], "score": score.item(), "head": head})
    return max(choices, key=lambda choice: choice["score"])


@torch.no_grad()
def logits(checkpoint: Path, dataset: GraphDataset) -> Iterator[tuple[Example, Tensor, Tensor]]:
    """Run every network in fp32. The dataset gives only the tags, the captions and the cuts."""
    network, reasoning, parts = read_checkpoint(checkpoint)
    bert = Bert(folder_of(parts["encoder"], checkpoint), reasoning.layers, torch.device("cpu"))
    detector = Detector(folder_of(parts["detector"], checkpoint))
    regions = {photo: detector.regions(photo, len(rows)) for photo, rows in dataset.regions.items()}
    views = [q.view("none" if reasoning.without == "caption" else "generated") for q in dataset.questions]
    states = bert.states([bert.row(q, view) for q, view in zip(dataset.questions, views, strict=True)])
    examples = Examples(bert, reasoning, views)
    for q, view, state in zip(dataset.questions, views, states, strict=True):
        example = examples.make(q, view, state, regions[q.image])
        implicit, explicit = network(examples.batch([example]))
        yield example, implicit[0], explicit[0]


def predict(checkpoint: Path, dataset: GraphDataset) -> Iterator[dict[str, Any]]:
    answers = read_recipe(checkpoint)["kbcen"]["answers"]
    for example, implicit, explicit in logits(checkpoint, dataset):
        yield {"id": example.question.id} | choose(example, answers, implicit, explicit)
