import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import tiny
import torch
from unirvqa_trainer.dataset import Dataset
from unirvqa_trainer.unified.settings import Settings

# Tiny tensors gain nothing from threads, which spin when the machine is busy.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def unirvqa() -> Callable[..., str]:
    """Run bin/unirvqa, which `make test-trainer` builds, and give what it prints."""

    def run(*args: Any) -> str:
        done = subprocess.run([tiny.PROGRAM, *map(str, args)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def facts(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tiny.write_lines(tmp_path_factory.mktemp("knowledge") / "facts.jsonl", tiny.facts())


@pytest.fixture(scope="session")
def dataset(unirvqa: Callable[..., str], facts: Path, tmp_path_factory: pytest.TempPathFactory) -> Dataset:
    folder = tmp_path_factory.mktemp("data")
    questions = tiny.write_lines(folder / "questions.jsonl", tiny.questions())
    unirvqa("dataset", questions, "--knowledge", facts, "--words", "--model", tiny.TINY, "-o", folder / "dataset")
    return Dataset.read(folder / "dataset")


@pytest.fixture(scope="session")
def settings(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Settings]:
    """Make the settings of a short run on a tiny base."""
    folder = tmp_path_factory.mktemp("bases")
    bases = {family: tiny.base(family, folder) for family in tiny.FAMILIES}
    short = {"steps": 4, "warmup": 2, "learning_rate": 0.01, "precision": "fp32", "validation": 0.25, "dropout": 0}

    def make(family: str = tiny.SMALL, **changes: Any) -> Settings:
        return Settings(**bases[family] | short | {"max_tokens": {"answer": 10}} | changes)

    return make
