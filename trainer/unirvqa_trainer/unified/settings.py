"""The unified model's settings. docs/training.md describes each."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from unirvqa_trainer.settings import LoopSettings, Strict

PRESETS = Path(__file__).parent / "presets"
FIELD = re.compile(r"\{(image|shows|question|passage|answer)\}")

Loss = Literal["retrieval", "reading", "guess", "reflection"]


class Layouts(Strict):
    """The encoder's four inputs. The guess is decoded from the query's."""

    query: str = "query: {image} {shows} question: {question}"
    passage: str = "passage: {passage}"
    read: str = "{passage} photo: {image} {shows} question: {question}"
    reflect: str = "photo: {image} {shows} question: {question} answer: {answer} correct or incorrect?"

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        asked = {"image", "shows", "question"}
        allowed = {"query": asked, "passage": {"passage"}, "read": asked | {"passage"}, "reflect": asked | {"answer"}}
        for name, fields in allowed.items():
            if sorted(re.findall(r"\{(\w*)\}", getattr(self, name))) != sorted(fields):
                raise ValueError(
                    f"{name} needs each of these in braces once, and no other: {', '.join(sorted(fields))}"
                )
        return self


class MaxTokens(Strict):
    question: PositiveInt = 64
    shows: PositiveInt = 48
    passage: PositiveInt = 512
    answer: PositiveInt = 16


class Serving(Strict):
    """What serving must know besides the weights: the part "unified" of a checkpoint's unirvqa.json."""

    layouts: Layouts
    max_tokens: MaxTokens = Field(alias="maxTokens")
    lowercase: bool
    words: int
    beams: int
    correct: int
    incorrect: int
    threshold: float
    seed: int


class FreshQFormer(Strict):
    queries: PositiveInt = 4
    layers: PositiveInt = 2
    width: int = Field(128, gt=0, multiple_of=32)


class Settings(LoopSettings):
    base: str
    vision: str = ""
    qformer: FreshQFormer = FreshQFormer()
    words: int = Field(0, ge=0, le=10)
    lowercase: bool = False
    layouts: Layouts = Layouts()
    max_tokens: MaxTokens = MaxTokens()
    passage_tokens: PositiveInt = 256

    rank: PositiveInt = 8
    alpha: PositiveInt = 32
    dropout: float = Field(0.1, ge=0, lt=1)

    losses: list[Loss] = Field(["retrieval", "reading", "guess", "reflection"], min_length=1)
    reflection_joins: float = Field(0.5, ge=0, lt=1)
    staged: bool = False
    negatives: NonNegativeInt = 0
    knowledge_steps: NonNegativeInt = 0

    beams: int = Field(3, ge=1, le=16)
    threshold: float = Field(0.5, ge=0, le=1)

    @field_validator("losses", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.split(",") if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.words and not self.vision:
            raise ValueError("words needs a SigLIP tower, named by vision")
        if self.staged and ("retrieval" not in self.losses or len(set(self.losses)) == 1):
            raise ValueError("staged needs the retrieval loss and another")
        return self

    def identity(self) -> dict[str, Any]:
        return {name: value for name, value in super().identity().items() if name not in ("beams", "threshold")}
