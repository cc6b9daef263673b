"""The four terms of the joint loss. Each is a mean over the batch."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from unirvqa_trainer.answers import accepted
from unirvqa_trainer.devices import Devices
from unirvqa_trainer.unified import adapters
from unirvqa_trainer.unified.examples import Example
from unirvqa_trainer.unified.network import Features, Network, maxsim
from unirvqa_trainer.unified.prompts import Prompt, Prompter
from unirvqa_trainer.unified.settings import Loss


def contrastive(scores: Tensor, batch: Sequence[Example], passages: list[str]) -> Tensor:
    """Give the cross-entropy of each example's passage among those of the batch, less its other positives."""
    spared = [[text in e.positives and text != e.passage for text in passages] for e in batch]
    targets = torch.tensor([passages.index(e.passage or "") for e in batch], device=scores.device)
    return cross_entropy(scores.masked_fill(torch.tensor(spared, device=scores.device), -torch.inf), targets)


class Losses:
    def __init__(self, network: Network, prompter: Prompter, features: Features, devices: Devices) -> None:
        self.network, self.prompter, self.features, self.spread = network, prompter, features, devices.spread

    def __call__(self, batch: Sequence[Example], wanted: Collection[Loss]) -> dict[str, Tensor]:
        """A question without a positive counts for the guess and reflection only."""
        adapters.measure(self.network)
        batch = sorted(batch, key=lambda e: len(e.query.question))  # so that chunks have little padding
        supported = [i for i, e in enumerate(batch) if e.passage]
        losses = {}
        if "retrieval" in wanted or "guess" in wanted:
            queries, *guess = self.spread(lambda chunk: self._ask(chunk, "guess" in wanted), batch)
            if "retrieval" in wanted and supported:
                losses["retrieval"] = self._retrieval(queries[supported], [batch[i] for i in supported])
            if guess:
                losses["guess"] = guess[0].mean()
        if "reading" in wanted and supported:
            readings = [
                (self.prompter.read(e.query, e.passage), self.prompter.target(e.target)) for e in batch if e.passage
            ]
            losses["reading"] = self._writing(readings)
        if "reflection" in wanted:
            losses["reflection"] = self._reflection(batch)
        return losses

    def _ask(self, chunk: list[Example], guess: bool) -> tuple[Tensor, ...]:
        """One pass of the encoder gives the query's vectors and the guess."""
        encoded = self.network.encode([self.prompter.query(e.query) for e in chunk], self.features)
        vectors = self.network.vectors(encoded)
        if not guess:
            return (vectors,)
        return vectors, self.network.surprise(encoded, [self.prompter.target(e.target) for e in chunk])

    def _retrieval(self, queries: Tensor, batch: list[Example]) -> Tensor:
        texts = {text for e in batch for text in [e.passage, *e.negatives] if text}
        passages = sorted(texts, key=lambda text: (len(text), text))
        (vectors,) = self.spread(
            lambda chunk: (self.network.vectors(self.network.encode(chunk, self.features)),),
            [self.prompter.passage(text) for text in passages],
        )
        return contrastive(maxsim(queries, vectors), batch, passages)

    def _reflection(self, batch: Sequence[Example]) -> Tensor:
        """Teach the model to say whether the guess that it would make now is right."""
        serving = self.prompter.serving
        return self._writing(
            [
                (
                    self.prompter.reflect(e.query, guess),
                    [serving.correct if accepted(guess, e.answers) else serving.incorrect],
                )
                for e, guess in zip(batch, self._guesses(batch), strict=True)
            ]
        )

    @torch.no_grad()
    def _guesses(self, batch: Sequence[Example]) -> list[str]:
        def guess(chunk: list[Prompt]) -> tuple[Tensor]:
            encoded = self.network.encode(chunk, self.features)
            return (self.network.generate(encoded, 1, self.prompter.serving.max_tokens.answer),)

        training = self.network.training
        self.network.eval()
        (tokens,) = self.spread(guess, [self.prompter.query(e.query) for e in batch])
        self.network.train(training)
        return [self.prompter.vocabulary.decode(row) for row in tokens.tolist()]

    def _writing(self, pairs: list[tuple[Prompt, list[int]]]) -> Tensor:
        def surprise(chunk: list[tuple[Prompt, list[int]]]) -> tuple[Tensor]:
            prompts, targets = zip(*chunk, strict=True)
            return (self.network.surprise(self.network.encode(prompts, self.features), targets),)

        return self.spread(surprise, sorted(pairs, key=lambda pair: len(pair[0].ids)))[0].mean()
