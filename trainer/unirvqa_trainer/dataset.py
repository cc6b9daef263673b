"""The folder that `unirvqa dataset` writes: questions, passages and positives."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Protocol, Self

from pydantic import BaseModel, Field

from unirvqa_trainer.errors import UserError
from unirvqa_trainer.files import read_rows


class Question(BaseModel):
    id: str
    image: Path
    question: str = Field(min_length=1)
    answers: list[str] = Field(min_length=1)
    targets: list[str] = []  # the answers to train on, where some accepted ones are mere aliases
    positives: list[str] = []
    shows: list[str] = []


class Passage(BaseModel):
    id: str
    text: str


@dataclass(frozen=True)
class Dataset:
    folder: Path
    questions: list[Question]
    passages: dict[str, str]

    @classmethod
    def read(cls, folder: Path, questions: Path | None = None) -> Self:
        """Read a folder, with the questions of another file if one is given."""
        if not (folder / "passages.jsonl").is_file():
            raise UserError(f"{folder} has no passages.jsonl; write the folder with `unirvqa dataset`")
        passages = {row.id: row.text for _, row in read_rows(folder / "passages.jsonl", Passage)}
        path, rows = questions or folder / "questions.jsonl", []
        for line, row in read_rows(path, Question):
            row.image = (path.parent / row.image).absolute()
            if not row.image.is_file():
                raise UserError(f"{path}, line {line}: there is no photo at {row.image}")
            if unknown := [p for p in row.positives if p not in passages]:
                raise UserError(f"{path}, line {line}: passages.jsonl has no passage {unknown[0]!r}")
            rows.append(row)
        if not rows:
            raise UserError(f"{path} has no questions")
        return cls(folder, rows, passages)

    def digest(self) -> str:
        """Identify the content, wherever the photos' folder is mounted."""
        digest = hashlib.sha256()
        for q in self.questions:
            digest.update(repr((q.id, q.image.name, q.question, q.answers, q.targets, q.positives, q.shows)).encode())
        for passage in self.passages.items():
            digest.update(repr(passage).encode())
        return digest.hexdigest()

    def split(self, share: float) -> tuple[list[Question], list[Question]]:
        return split(self.questions, share)


class Pictured(Protocol):
    image: Path


def split[Row: Pictured](questions: Sequence[Row], share: float) -> tuple[list[Row], list[Row]]:
    """Hold out the questions of a share of the photos. The split does not depend on the seed."""
    photos = list(dict.fromkeys(q.image for q in questions))
    held = set(Random(0).sample(photos, min(round(share * len(photos)), len(photos) - 1)))
    return [q for q in questions if q.image not in held], [q for q in questions if q.image in held]


class Batches[Item]:
    """Goes through items in a new order each epoch. A batch depends on the seed and its step alone."""

    def __init__(self, items: Sequence[Item], size: int, seed: int) -> None:
        self.items, self.size, self.seed = items, min(size, len(items)), seed
        self.epoch, self.order = -1, list[Item]()

    def at(self, step: int) -> list[Item]:
        epoch, position = divmod(step, len(self.items) // self.size)
        if epoch != self.epoch:
            self.epoch, self.order = epoch, Random(f"{self.seed} {epoch}").sample(self.items, len(self.items))
        return self.order[position * self.size : (position + 1) * self.size]
