"""A run from start to end: the dataset and the base in, merged weights out."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean

import torch
from torch import Tensor

from unirvqa_trainer.dataset import Batches, Dataset, Question
from unirvqa_trainer.devices import Devices
from unirvqa_trainer.errors import UserError
from unirvqa_trainer.features import FeatureCache
from unirvqa_trainer.files import write_rows
from unirvqa_trainer.loop import Loop, Phase, read_state
from unirvqa_trainer.unified import adapters
from unirvqa_trainer.unified.bases import load_base
from unirvqa_trainer.unified.checkpoint import WORDS, write_checkpoint
from unirvqa_trainer.unified.examples import Examples
from unirvqa_trainer.unified.head import start_head
from unirvqa_trainer.unified.losses import Losses
from unirvqa_trainer.unified.settings import Loss, Settings

HEAD_SAMPLE_TOKENS = 30_000


def train(settings: Settings, dataset: Dataset, folder: Path, features: Path) -> None:
    """Train, or go on training, in a folder, and leave the checkpoint in its subfolder `model`."""
    check(settings, dataset)
    identity = settings.identity() | {"dataset": dataset.digest()}
    fresh = read_state(folder, identity) is None
    run = Run(settings, dataset, features, *dataset.split(settings.validation))
    main = run.devices.rank == 0
    if fresh:
        run.start_head()
    if main:
        write_rows(folder / "validation.jsonl", (q.model_dump(mode="json") for q in run.validation))
    run.loop.run(run.phases(), folder, identity)
    run.devices.accelerator.end_training()
    if main:
        # The adapters are merged into the base as it was published, not into its copy in bf16.
        weights = {name: weight.detach().cpu() for name, weight in run.loop.weights.items()}
        del run
        model = load_base(settings)
        adapters.adapt(model.network, settings.rank, settings.alpha)
        model.network.load_state_dict(weights, strict=False)
        adapters.merge(model.network)
        write_checkpoint(model, dataset.folder, folder / "model")
        print(f"The weights are in {folder / 'model'}, and the loss curves in {folder / 'curves.png'}.")


def rehearse(settings: Settings, dataset: Dataset, features: Path) -> None:
    """Report memory and time, on a batch of the longest examples."""
    check(settings, dataset)

    def length(q: Question) -> int:
        return len(q.question) + max((len(dataset.passages[p]) for p in q.positives), default=0)

    longest = sorted(dataset.split(settings.validation)[0], key=length)[-settings.batch :]
    run = Run(settings, dataset, features, longest, [])
    run.loop.rehearse(run.phases())
    run.devices.accelerator.end_training()


def check(settings: Settings, dataset: Dataset) -> None:
    if settings.words and not (dataset.folder / WORDS).is_file():
        raise UserError(f"{dataset.folder} has no {WORDS}; write it with `unirvqa dataset --words`, or set words=0")
    training, _ = dataset.split(settings.validation)
    if {"retrieval", "reading"} & set(settings.losses) and not any(q.positives for q in training):
        raise UserError('no training question has a positive: give "relevant", or knowledge that has the answers')


class Run:
    """The network, ready to train, and the phases that it goes through."""

    def __init__(
        self, settings: Settings, dataset: Dataset, cache: Path, training: list[Question], validation: list[Question]
    ) -> None:
        self.settings, self.training, self.validation = settings, training, validation
        self.devices = Devices(settings.precision, settings.chunk)
        model = load_base(settings)
        network, photos = model.network, [q.image for q in training + validation]
        features = FeatureCache(cache, network.vision_model, model.pixels, photos, self.devices)
        del network.vision_model
        adapters.adapt(network, settings.rank, settings.alpha)
        adapters.quicken(network, self.devices.bf16)
        if settings.checkpointing:
            for part in (network.language_model, network.qformer):
                part.activation_checkpointing_enable({"use_reentrant": False})
        if self.devices.device.type == "cpu":  # where the fused kernel's backward pass is the slower
            for stack in (network.language_model.encoder, network.language_model.decoder):
                stack.set_attn_implementation("eager")
        adapters.measure(network.to(self.devices.device))
        self.examples = Examples(dataset, training, settings.words, settings.negatives)
        self.losses = Losses(network, model.prompter(settings.passage_tokens), features, self.devices)
        self.loop = Loop(network, settings, self.devices)

    @torch.no_grad()
    def start_head(self) -> None:
        network, texts = self.losses.network.eval(), self.examples.texts
        prompts, tokens = [], 0
        for text in Random(self.settings.seed).sample(texts, len(texts)):
            prompts.append(self.losses.prompter.passage(text))
            if (tokens := tokens + len(prompts[-1].ids)) > HEAD_SAMPLE_TOKENS:
                break
        prompts.sort(key=lambda prompt: len(prompt.ids))
        states, size = [], self.settings.chunk or 64
        for start in range(0, len(prompts), size):
            with self.devices.accelerator.autocast():
                encoded = network.encode(prompts[start : start + size], self.losses.features)
            states.append(encoded.states[encoded.mask.bool()].cpu())
        if states:
            start_head(network.head, torch.cat(states), torch.tensor([i for prompt in prompts for i in prompt.ids]))
            self.devices.agree(list(network.head.parameters()))

    def phases(self) -> list[Phase]:
        settings = self.settings
        phases = [self._on_knowledge()] if settings.knowledge_steps and "retrieval" in settings.losses else []
        if not settings.staged:
            return [*phases, self._on_questions("joint", settings.losses)]
        answering: list[Loss] = [loss for loss in settings.losses if loss != "retrieval"]
        return [*phases, self._on_questions("retriever", ["retrieval"]), self._on_questions("generator", answering)]

    def _on_knowledge(self) -> Phase:
        batches = Batches(self.examples.texts, self.settings.batch, self.settings.seed)

        def losses(step: int, random: Random) -> dict[str, Tensor]:
            return self.losses([self.examples.of_passage(text, random) for text in batches.at(step)], ["retrieval"])

        return Phase("knowledge", self.settings.knowledge_steps, losses, lambda _: self._validate(["retrieval"]))

    def _on_questions(self, name: str, wanted: Sequence[Loss]) -> Phase:
        settings = self.settings
        batches = Batches(self.training, settings.batch, settings.seed)

        def joined(step: int) -> list[Loss]:
            late = step >= int(settings.reflection_joins * settings.steps)
            return [loss for loss in wanted if late or loss != "reflection"]

        def losses(step: int, random: Random) -> dict[str, Tensor]:
            return self.losses([self.examples.of_question(q, random) for q in batches.at(step)], joined(step))

        return Phase(name, settings.steps, losses, lambda step: self._validate(joined(step)))

    def _validate(self, wanted: Sequence[Loss]) -> dict[str, float]:
        random, size = Random(0), self.settings.batch
        examples = [self.examples.of_question(q, random) for q in random.sample(self.validation, len(self.validation))]
        values: dict[str, list[float]] = defaultdict(list)
        for start in range(0, len(examples), size):
            batch = examples[start : start + size]
            for name, loss in self.losses(batch, wanted).items():
                values[name] += [loss.item()] * len(batch)
        return {name: fmean(each) for name, each in values.items()}
