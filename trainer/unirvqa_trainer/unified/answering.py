"""The answering procedure in PyTorch, in fp32 and with exact search.

Serving does not use it. It is what Go is held against, and it lets two separately trained models answer together.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

import torch
from pydantic import BaseModel
from torch import Tensor
from tqdm import tqdm

from unirvqa_trainer.answers import normalize
from unirvqa_trainer.dataset import Question
from unirvqa_trainer.features import look
from unirvqa_trainer.unified.bases import Model
from unirvqa_trainer.unified.examples import query_of
from unirvqa_trainer.unified.network import Encoded, maxsim
from unirvqa_trainer.unified.prompts import Prompt

Mode = Literal["adaptive", "always", "never"]
PASSAGES_A_RUN = 64
QUESTIONS_A_RUN = 8
# Enough for PRR@10.
LISTED = 10


class Prediction(BaseModel):
    """A row of what `unirvqa eval --predictions` reads. The passages are listed even if none was read."""

    id: str
    answer: str
    guess: str
    confidence: float
    retrieved: bool
    passages: list[str]


class Runner:
    """A merged model, on the best device there is."""

    def __init__(self, model: Model) -> None:
        self.network = model.network.to("cuda" if torch.cuda.is_available() else "cpu")
        self.prompter, self.serving = model.prompter(), model.serving
        self.features = lru_cache(2 * QUESTIONS_A_RUN)(
            lambda photo: look(model.network.vision_model, model.pixels, photo)
        )

    def encode(self, prompts: Sequence[Prompt]) -> Encoded:
        return self.network.encode(prompts, self.features)

    def vectors(self, prompts: Sequence[Prompt]) -> Tensor:
        return self.network.vectors(self.encode(prompts))

    def write(self, prompts: Sequence[Prompt]) -> list[tuple[str, float]]:
        """Give each prompt's answer and its probability."""
        encoded, end = self.encode(prompts), self.prompter.end
        rows = self.network.generate(encoded, self.serving.beams, self.serving.max_tokens.answer).tolist()
        rows = [row[: row.index(end) + 1] if end in row else row for row in rows]
        surprises = self.network.surprise(encoded, rows).tolist()
        return [(self.prompter.vocabulary.decode(row), math.exp(-s)) for row, s in zip(rows, surprises, strict=True)]

    def confidences(self, prompts: Sequence[Prompt]) -> list[float]:
        logits = self.network.first_logits(self.encode(prompts))
        return list(logits[:, [self.serving.correct, self.serving.incorrect]].softmax(1)[:, 0].tolist())


def choose(guess: str, readings: Sequence[tuple[str, float]], weights: Sequence[float]) -> str:
    """Pool the joint probabilities of equal answers. The guess stands only if nothing was read."""
    votes: dict[str, float] = {}
    spelling: dict[str, str] = {}
    for (text, probability), weight in zip(readings, weights, strict=True):
        if (key := normalize(text)) not in ("", "unanswerable"):  # Flan's word for a passage without the answer
            votes[key] = votes.get(key, 0) + weight * probability
            spelling.setdefault(key, text)
    return spelling[max(votes, key=votes.__getitem__)] if votes else guess


@torch.no_grad()
def predict(
    reader: Runner, retriever: Runner, questions: Sequence[Question], passages: Sequence[str], mode: Mode, k: int
) -> Iterator[Prediction]:
    texts = sorted(passages, key=len)
    index = [
        retriever.vectors([retriever.prompter.passage(text) for text in texts[start : start + PASSAGES_A_RUN]])
        for start in tqdm(range(0, len(texts), PASSAGES_A_RUN), "passages", disable=None)
    ]
    questions = sorted(questions, key=lambda q: q.image)  # so that a photo's features are seldom made twice
    for start in tqdm(range(0, len(questions), QUESTIONS_A_RUN), "questions", disable=None):
        batch = questions[start : start + QUESTIONS_A_RUN]
        queries = [query_of(q) for q in batch]
        guesses = [text for text, _ in reader.write([reader.prompter.query(q) for q in queries])]
        confidences = reader.confidences(
            [reader.prompter.reflect(*pair) for pair in zip(queries, guesses, strict=True)]
        )
        vectors = retriever.vectors([retriever.prompter.query(q) for q in queries])
        scores = torch.cat([vectors.new_zeros(len(batch), 0), *(maxsim(vectors, part) for part in index)], 1)
        best = scores.topk(min(max(k, LISTED), len(texts)))
        hits = [[texts[i] for i in row] for row in best.indices.tolist()]
        unsure = [mode == "always" or mode == "adaptive" and c < reader.serving.threshold for c in confidences]
        prompts = [reader.prompter.read(q, text) for i, q in enumerate(queries) if unsure[i] for text in hits[i][:k]]
        readings = iter(reader.write(prompts) if prompts else [])
        for i, question in enumerate(batch):
            weights = best.values[i, :k].softmax(0).tolist() if unsure[i] else []
            answer = choose(guesses[i], [next(readings) for _ in weights], weights)
            yield Prediction(
                id=question.id,
                answer=answer,
                guess=guesses[i],
                confidence=confidences[i],
                retrieved=unsure[i],
                passages=hits[i],
            )
