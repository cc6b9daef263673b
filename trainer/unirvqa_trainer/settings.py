"""The settings that every trainer has, and how settings are read."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt, ValidationError

from unirvqa_trainer.errors import UserError, explain


class Strict(BaseModel):
    """A misspelt setting is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class LoopSettings(Strict):
    """The defaults are the UniRVQA paper's, where it has one."""

    seed: NonNegativeInt = 0
    steps: PositiveInt = 3000
    batch: PositiveInt = 20
    learning_rate: float = Field(2e-4, gt=0)
    warmup: NonNegativeInt = 100
    weight_decay: NonNegativeFloat = 0.01
    clip: float = Field(1.0, gt=0)
    validation: float = Field(0.1, ge=0, lt=1)

    chunk: NonNegativeInt = 0
    checkpointing: bool = False
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    save_every: PositiveInt = 100

    def identity(self) -> dict[str, Any]:
        """Give what a resumed run must keep. The rest only fits the run to a machine."""
        return self.model_dump(mode="json", exclude={"chunk", "checkpointing", "precision", "save_every"})


def read_settings[Kind: Strict](kind: type[Kind], presets: Path, preset: str, changes: Sequence[str]) -> Kind:
    """Read a preset, or a TOML file, and apply changes of the form NAME=VALUE."""
    known = {path.stem: path for path in sorted(presets.glob("*.toml"))}
    path = known.get(preset, Path(preset))
    if not path.is_file():
        raise UserError(f"{preset!r} is neither a file nor a preset; the presets are: {', '.join(known)}")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    for change in changes:
        name, equals, value = change.partition("=")
        if not equals:
            raise UserError(f"--set {change}: write NAME=VALUE")
        *tables, key = name.split(".")
        table = values
        for part in tables:
            table = table.setdefault(part, {})
            if not isinstance(table, dict):
                raise UserError(f"--set {change}: {part} has no parts")
        table[key] = value  # pydantic reads numbers and truth values from text
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise UserError(f"settings: {explain(error)}") from None
