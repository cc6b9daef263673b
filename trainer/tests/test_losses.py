from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

import pytest
import torch
from torch.testing import assert_close
from unirvqa_trainer import devices
from unirvqa_trainer.dataset import Dataset
from unirvqa_trainer.unified.examples import Example, Examples
from unirvqa_trainer.unified.losses import contrastive
from unirvqa_trainer.unified.prompts import Query
from unirvqa_trainer.unified.settings import Settings
from unirvqa_trainer.unified.training import Run

Start = Callable[..., tuple[Run, list[Example]]]


@pytest.fixture
def start(settings: Callable[..., Settings], dataset: Dataset) -> Start:
    def make(**changes: Any) -> tuple[Run, list[Example]]:
        run = Run(settings(negatives=1, **changes), dataset, dataset.folder / "features", dataset.questions, [])
        run.losses.network.train()
        return run, [run.examples.of_question(q, Random(0)) for q in dataset.questions]

    return make


def gradient(run: Run, batch: list[Example]) -> tuple[torch.Tensor, int]:
    """Give the joint loss's gradient, and how many values the forward pass kept for it."""
    kept = []
    torch.manual_seed(0)
    with torch.autograd.graph.saved_tensors_hooks(lambda t: (kept.append(t.numel()), t)[1], lambda t: t):
        loss = sum(run.losses(batch, run.settings.losses).values())
    loss.backward()
    return torch.cat([w.grad.flatten() for w in run.loop.weights.values() if w.grad is not None]), sum(kept)


def test_questions_that_share_a_passage_are_not_each_others_negatives() -> None:
    def example(passage: str, *others: str) -> Example:
        return Example(Query("?", None, []), passage, frozenset([passage, *others]), [])

    scores = torch.tensor([[0.0, 50, 0], [0, 0, 0]])
    loss = contrastive(scores, [example("a", "b"), example("b")], ["a", "b", "c"])
    assert_close(loss, torch.tensor([2.0, 3]).log().mean())


def test_a_batch_about_one_passage_has_no_negatives(start: Start) -> None:
    run, batch = start()
    same = [replace(e, passage="A cat", positives=frozenset(["A cat"]), negatives=[]) for e in batch]
    assert run.losses(same, ["retrieval"])["retrieval"] == 0


@pytest.mark.parametrize("saving", [{"chunk": 3}, {"checkpointing": True}, {"chunk": 3, "checkpointing": True}])
def test_saving_memory_keeps_the_whole_batchs_gradient(start: Start, saving: dict[str, Any]) -> None:
    (expected, whole), (got, kept) = gradient(*start()), gradient(*start(**saving))
    assert (got - expected).norm() < 1e-4 * expected.norm()
    assert kept < whole / 3


def test_a_chunk_is_run_again_with_the_same_dropout(start: Start, monkeypatch: pytest.MonkeyPatch) -> None:
    cached, _ = gradient(*start(chunk=3, dropout=0.3))
    monkeypatch.setattr(devices, "checkpoint", lambda function, *args, **_: function(*args))
    plain, _ = gradient(*start(chunk=3, dropout=0.3))
    assert (cached - plain).norm() < 1e-4 * plain.norm()


def test_reflection_is_labelled_by_the_models_own_guess(start: Start) -> None:
    run, (example, *_) = start()
    network, prompter, features = run.losses.network, run.losses.prompter, run.losses.features
    tokens = network.generate(network.encode([prompter.query(example.query)], features), 1, 10)
    guess = prompter.vocabulary.decode(tokens[0].tolist())
    surprises = -network.first_logits(network.encode([prompter.reflect(example.query, guess)], features)).log_softmax(1)
    for answer, verdict in ((f"The {guess}!", prompter.serving.correct), ("xyzzy", prompter.serving.incorrect)):
        loss = run.losses([replace(example, answers=["other", answer])], ["reflection"])["reflection"]
        assert_close(loss, surprises[0, verdict])


def test_a_question_without_a_positive_still_teaches_the_guess(start: Start) -> None:
    run, batch = start()
    losses = run.losses([replace(batch[0], passage=None)], run.settings.losses)
    assert set(losses) == {"guess", "reflection"}


def test_draws_cover_the_answers_and_never_make_a_positive_a_negative(dataset: Dataset) -> None:
    examples, random = Examples(dataset, dataset.questions, words=2, negatives=3), Random(0)
    ids = {text: name for name, text in dataset.passages.items()}
    positives = [ids["A cat hunts mice"], ids["The cat eats meat"]]
    question = dataset.questions[0].model_copy(update={"answers": ["meat", "fish"], "positives": positives})
    drawn = [examples.of_question(question, random) for _ in range(30)]
    assert {(e.target, e.passage) for e in drawn} == {("meat", "The cat eats meat"), ("fish", "The cat eats meat")}
    assert examples.of_question(question.model_copy(update={"targets": ["flesh"]}), random).target == "flesh"

    pairs = [examples.of_passage(text, random) for text in examples.texts * 10]
    assert any(e.negatives for e in pairs)
    for e in pairs:
        assert e.passage and e.query.question.rstrip("?").split()[-1] in e.passage
    for e in drawn + pairs:
        assert not e.positives & set(e.negatives)
