"""The folder that `unirvqa dataset --graph` writes."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from unirvqa_trainer.errors import UserError, explain
from unirvqa_trainer.files import read_rows
from unirvqa_trainer.kbcen.settings import Caption

PARTS, PHOTOS, QUESTIONS, WORDS = "parts.json", "photos.jsonl", "questions.jsonl", "words.jsonl"
DRILLS = "drills.jsonl"


class Part(BaseModel):
    """A checkpoint: in a hub repository, or else in a folder."""

    repo: str = ""
    revision: str = ""
    path: str = ""
    sha256: dict[str, str] = {}


Parts = TypeAdapter(dict[str, Part])


class View(BaseModel):
    """A caption, and the cut of the graph that goes with it. Edges are best first, and nodes in their order."""

    caption: str
    nodes: list[str]
    cues: list[float]
    heads: list[int]
    relations: list[str]
    tails: list[int]
    right: list[int]


class Question(BaseModel):
    id: str
    image: Path
    question: str = Field(min_length=1)
    answers: list[str] = Field(min_length=1)
    tags: str
    views: dict[Caption, View]

    def view(self, caption: Caption) -> View:
        return self.views.get(caption) or self.views["generated"]


class Photo(BaseModel):
    image: Path
    regions: list[list[float]] = Field(min_length=1)


@dataclass(frozen=True)
class GraphDataset:
    folder: Path
    parts: dict[str, Part]
    questions: list[Question]
    drills: list[Question]
    regions: dict[Path, list[list[float]]]

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / PARTS).is_file():
            raise UserError(f"{folder} has no {PARTS}; write the folder with `unirvqa dataset --graph`")
        try:
            parts = Parts.validate_json((folder / PARTS).read_bytes())
        except ValidationError as error:
            raise UserError(f"{folder / PARTS}: {explain(error)}") from None
        regions = {row.image: row.regions for _, row in read_rows(folder / PHOTOS, Photo)}

        def pictured(name: str) -> Iterator[Question]:
            for line, row in read_rows(folder / name, Question):
                if row.image not in regions:
                    raise UserError(f"{folder / name}, line {line}: {PHOTOS} has no photo {row.image}")
                yield row

        if not (questions := list(pictured(QUESTIONS))):
            raise UserError(f"{folder / QUESTIONS} has no questions")
        return cls(folder, parts, questions, list(pictured(DRILLS)), regions)

    def digest(self, *names: str) -> str:
        return hashlib.sha256(b"".join((self.folder / name).read_bytes() for name in names)).hexdigest()
