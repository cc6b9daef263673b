"""A run from start to end: datasets in, calibrated weights out."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from unirvqa_trainer.answers import accepted, normalize
from unirvqa_trainer.dataset import Batches, split
from unirvqa_trainer.devices import Devices
from unirvqa_trainer.errors import UserError
from unirvqa_trainer.kbcen.answering import choose
from unirvqa_trainer.kbcen.checkpoint import write_checkpoint
from unirvqa_trainer.kbcen.data import DRILLS, PARTS, PHOTOS, QUESTIONS, WORDS, GraphDataset, Question
from unirvqa_trainer.kbcen.examples import Example, Examples
from unirvqa_trainer.kbcen.frozen import Bert, folder_of
from unirvqa_trainer.kbcen.network import NEVER, Network
from unirvqa_trainer.kbcen.settings import Caption, Reasoning, Settings
from unirvqa_trainer.loop import Loop, Phase, describe, read_state


def train(settings: Settings, datasets: Sequence[GraphDataset], folder: Path) -> None:
    """Train, or go on training, in a folder, and leave the checkpoint in its subfolder `model`."""
    first = datasets[0]
    for other in datasets[1:]:
        if other.digest(PARTS, WORDS) != first.digest(PARTS, WORDS):
            raise UserError(f"{other.folder} has other parts or words than {first.folder}; use --words-from")
    identity = settings.identity() | {"dataset": [d.digest(PARTS, PHOTOS, QUESTIONS, DRILLS) for d in datasets]}
    read_state(folder, identity)  # refuses another run's folder before BERT is loaded
    run = Run(settings, datasets)
    run.loop.run([Phase("kbcen", settings.steps, run.losses, run.validate)], folder, identity)
    run.devices.accelerator.end_training()
    if run.devices.rank == 0:
        run.network.eval()
        if run.validation:
            run.calibrate()
            print(f"On {len(run.validation)} held-out questions, calibrated: {describe(run.validate(0))}")
        write_checkpoint(run.network, run.reasoning, settings.shape, first, folder / "model")
        print(f"The weights are in {folder / 'model'}, and the loss curves in {folder / 'curves.png'}.")


def reasoning_of(settings: Settings, questions: Sequence[Question]) -> Reasoning:
    """Choose the commonest answers and relations."""
    answers = Counter(answer for q in questions for answer in sorted(set(map(normalize, q.answers))) if answer)
    relations = Counter(name for q in questions for name in q.views["generated"].relations if name)
    return Reasoning(
        without=settings.without,
        layers=settings.layers,
        heads=settings.shape.heads,
        relations=["", *(name for name, _ in relations.most_common(settings.relations))],
        answers=[answer for answer, _ in answers.most_common(settings.answers)],
        seed=settings.seed,
    )


def surprise(logits: Tensor, rights: Sequence[list[int]]) -> Tensor:
    """Give, for each row, minus the logarithm of the chance of any right answer."""
    places = pad_sequence([torch.tensor(row) for row in rights], True, -1).to(logits.device)
    chances = logits.log_softmax(-1).gather(-1, places.clamp(min=0).expand(*logits.shape[:-1], -1))
    return -chances.masked_fill(places < 0, NEVER).logsumexp(-1)


class Run:
    """Each dataset gives the same share of a batch. Photos of the first are held out."""

    def __init__(self, settings: Settings, datasets: Sequence[GraphDataset]) -> None:
        self.settings, self.devices = settings, Devices(settings.precision, settings.chunk)
        held = {q.image for q in split(datasets[0].questions, settings.validation)[1]}
        self.reasoning = reasoning_of(settings, [q for d in datasets for q in d.questions if q.image not in held])
        bert = Bert(folder_of(datasets[0].parts["encoder"]), settings.layers, self.devices.device)
        captions: list[Caption] = ["none"] if settings.without == "caption" else ["generated", "given"]
        drills = [d.drills if settings.drills else [] for d in datasets]
        asked = [q for d, own in zip(datasets, drills, strict=True) for q in d.questions + own]
        self.examples = Examples(bert, self.reasoning, [q.view(caption) for q in asked for caption in captions])

        # A question is a list of examples: the one that is served by default, then that with a given caption.
        self.sources: list[Batches[list[Example]]] = []
        self.validation: list[Example] = []
        drilled: list[Example] = []
        for dataset, own in zip(datasets, drills, strict=True):
            posed = self.pose(bert, dataset, dataset.questions, captions)
            if training := [row for row in posed if row[0].question.image not in held]:
                self.sources.append(Batches(training, max(settings.batch // len(datasets), 1), settings.seed))
            self.validation += [row[-1 if settings.given == 1 else 0] for row in posed if row[0].question.image in held]
            drilled += [row[0] for row in self.pose(bert, dataset, own, captions)]
        self.held_drills = [e for e in drilled if e.question.image in held and e.view.right]
        self.drills = Batches([e for e in drilled if e.question.image not in held], settings.drills, settings.seed)

        torch.manual_seed(settings.seed)
        regions = posed[0][0].regions.shape[1]
        dropouts = settings.dropout, settings.name_dropout
        self.network = Network(self.reasoning, settings.shape, bert.width, regions, *dropouts)
        self.loop = Loop(self.network.to(self.devices.device), settings, self.devices)

    def pose(
        self, bert: Bert, dataset: GraphDataset, questions: Sequence[Question], captions: Sequence[Caption]
    ) -> list[list[Example]]:
        regions = {photo: torch.tensor(rows) for photo, rows in dataset.regions.items()}
        posed: list[list[Example]] = [[] for _ in questions]
        for caption in captions:
            having = [(i, q, q.views[caption]) for i, q in enumerate(questions) if caption in q.views]
            with self.devices.accelerator.main_process_first():
                states = bert.cached([bert.row(q, view) for _, q, view in having], dataset.folder / "features")
            for (i, q, view), state in zip(having, states, strict=True):
                posed[i].append(self.examples.make(q, view, state, regions[q.image]))
        return posed

    def surprises(self, examples: list[Example]) -> tuple[Tensor, ...]:
        rights = zip(*(example.rights() for example in examples), strict=True)
        return tuple(surprise(*head) for head in zip(self.network(self.examples.batch(examples)), rights, strict=True))

    def losses(self, step: int, random: Random) -> dict[str, Tensor]:
        rows = [row for source in self.sources for row in source.at(step)]
        unlisted = self.examples.relations[""]
        examples = [row[-1 if random.random() < self.settings.given else 0].varied(random, unlisted) for row in rows]
        names = len(self.examples.names)
        drills = [e.renamed(random, names) for e in self.drills.at(step)] if self.drills.items else []
        implicit, explicit = self.devices.spread(self.surprises, examples + drills)
        return {"implicit": implicit[: len(examples)].mean(), "explicit": explicit.mean()}

    @torch.no_grad()
    def logits(self, examples: Sequence[Example]) -> list[Tensor]:
        rows: list[tuple[Tensor, ...]] = []
        for start in range(0, len(examples), self.settings.batch):
            rows += zip(*self.network(self.examples.batch(examples[start : start + self.settings.batch])), strict=True)
        return [pad_sequence(list(head), True, NEVER) for head in zip(*rows, strict=True)]

    def top1(self, examples: Sequence[Example], logits: list[Tensor]) -> float:
        return fmean(
            accepted(choose(e, self.reasoning.answers, *heads)["answer"], e.question.answers)
            for e, *heads in zip(examples, *logits, strict=True)
        )

    def validate(self, _: int) -> dict[str, float]:
        if not self.validation:
            return {}
        logits, rights = self.logits(self.validation), zip(*(e.rights() for e in self.validation), strict=True)
        implicit, explicit = (float(surprise(*head).mean()) for head in zip(logits, rights, strict=True))
        scores = {"implicit": implicit, "explicit": explicit, "top-1": self.top1(self.validation, logits)}
        if self.held_drills:
            scores["drills"] = self.top1(self.held_drills, self.logits(self.held_drills))
        return scores

    @torch.no_grad()
    def calibrate(self) -> None:
        """Fit each head's temperature, and its offset from "none of these", and fold them into its last layer.

        The two heads' scores are compared, so each must be a chance on questions that it has not seen.
        """
        layers = self.network.implicit_head[-1], self.network.explicit_head[-1]
        all_rights = zip(*(e.rights() for e in self.validation), strict=True)
        for layer, logits, rights in zip(layers, self.logits(self.validation), all_rights, strict=True):
            offsets = torch.linspace(-4, 4, 33, device=logits.device)
            moved = offsets[:, None, None] * (torch.arange(logits.shape[1], device=logits.device) > 0)
            scales = torch.logspace(-2, 1, 25, base=2)
            costs = torch.stack([surprise(scale * logits + moved, rights).mean(-1) for scale in scales])
            row, column = divmod(int(costs.argmin()), len(offsets))
            layer.weight.mul_(scales[row])
            layer.bias.mul_(scales[row]).add_(offsets[column])
