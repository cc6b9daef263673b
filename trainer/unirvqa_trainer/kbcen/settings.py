"""What a run may set, and what its model tells the programs that serve it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from unirvqa_trainer.settings import LoopSettings, Strict

PRESETS = Path(__file__).parent / "presets"

Ablation = Literal["", "caption", "graph", "bert", "correlation"]
Caption = Literal["generated", "given", "none"]


class Shape(Strict):
    """The sizes of what is trained."""

    width: PositiveInt = 128
    heads: PositiveInt = 4
    node_width: PositiveInt = 64
    bases: PositiveInt = 4

    @model_validator(mode="after")
    def divisible(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class Settings(LoopSettings):
    without: Ablation = ""
    layers: PositiveInt = 8
    shape: Shape = Shape()
    answers: PositiveInt = 500
    relations: PositiveInt = 32
    dropout: float = Field(0.2, ge=0, lt=1)
    # The share of nodes whose names a step hides, so that the explicit head goes by the edges.
    name_dropout: float = Field(0.8, ge=0, lt=1)
    # The share of steps at which a question has its given caption, if it has one.
    given: float = Field(0.5, ge=0, le=1)
    # The drills that a step has beside its batch. They train only the explicit head.
    drills: NonNegativeInt = 8


class Reasoning(Strict):
    """The object `kbcen` of unirvqa.json: bundle.Reasoning in Go."""

    without: Ablation
    layers: int
    heads: int
    relations: list[str]
    answers: list[str]
    seed: int
