"""Whole runs: seeds, resuming, processes and the ablations."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import torch
from safetensors.torch import load_file
from unirvqa_trainer import features, loop
from unirvqa_trainer.dataset import Batches, Dataset
from unirvqa_trainer.errors import UserError
from unirvqa_trainer.unified import training
from unirvqa_trainer.unified.settings import Settings

Make = Callable[..., Settings]
Train = Callable[..., Path]
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


@pytest.fixture
def train(settings: Make, dataset: Dataset, tmp_path: Path) -> Train:
    def run(name: str, **changes: Any) -> Path:
        training.train(settings(**changes), dataset, tmp_path / name, dataset.folder / "features")
        return tmp_path / name

    return run


def curves(run: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (run / "curves.jsonl").read_text().splitlines()]


def same_weights(a: Path, b: Path) -> bool:
    first, second = (load_file(run / "model" / "model.safetensors") for run in (a, b))
    return all(torch.equal(first[name], second[name]) for name in first)


def flags(settings: Settings) -> list[str]:
    found = []
    for name, value in settings.model_dump(exclude_defaults=True).items():
        parts = {f"{name}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {name: value}
        found += [f"--set={key}={part}" for key, part in parts.items()]
    return found


def test_a_run_stopped_twice_ends_where_an_unbroken_one_does(train: Train, monkeypatch: pytest.MonkeyPatch) -> None:
    changes = {"knowledge_steps": 2, "save_every": 2, "batch": 3, "dropout": 0.1, "negatives": 1}
    whole, rate, calls = train("whole", **changes), loop.rate, []

    def stopping(step: int, steps: int, warmup: int) -> float:
        calls.append(step)
        if len(calls) in (3, 7):  # at the start of the second phase, and inside it
            raise KeyboardInterrupt
        return rate(step, steps, warmup)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "rate", stopping)
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                train("broken", **changes)
        broken = train("broken", **changes)
    assert calls == [0, 1, 0, 0, 1, 2, 3, 2, 3]
    assert same_weights(whole, broken) and curves(whole) == curves(broken)
    assert not same_weights(whole, train("other", seed=1, **changes))
    with pytest.raises(UserError, match="a run with another seed"):
        train("whole", seed=1, **changes)


def test_two_processes_learn_what_one_does(train: Train, settings: Make, dataset: Dataset, tmp_path: Path) -> None:
    changes = {"knowledge_steps": 1, "batch": 5, "chunk": 2, "negatives": 1, "learning_rate": 0.003}
    launch = ["torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    command = ["--local-addr=127.0.0.1", "-m", "unirvqa_trainer", "unified", dataset.folder, "-o", tmp_path / "two"]
    (tmp_path / "none.toml").touch()
    subprocess.run(
        [sys.executable, "-m", *launch, *command, f"--preset={tmp_path / 'none.toml'}", *flags(settings(**changes))],
        env=os.environ | {"ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": LOOPBACK},
        check=True,
        timeout=600,
    )
    one, two = curves(train("one", **changes)), curves(tmp_path / "two")
    assert [row["train"] for row in two] == [pytest.approx(row["train"], rel=2e-3) for row in one]
    assert two[-1]["validation"] == pytest.approx(one[-1]["validation"], rel=2e-3)


def test_the_command_trains_in_bf16(train: Train, settings: Make, dataset: Dataset, tmp_path: Path) -> None:
    (tmp_path / "none.toml").touch()
    command = [sys.executable, "-m", "unirvqa_trainer", "unified", dataset.folder, "-o", tmp_path / "bf16"]
    command += [f"--preset={tmp_path / 'none.toml'}", *flags(settings(precision="bf16", learning_rate=0.003))]
    subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True, timeout=600)
    full, half = (
        curves(run)[-1]["train"]["reading"] for run in (train("fp32", learning_rate=0.003), tmp_path / "bf16")
    )
    assert half != full and half == pytest.approx(full, rel=0.1)
    assert {w.dtype for w in load_file(tmp_path / "bf16" / "model" / "model.safetensors").values()} == {torch.float32}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ["retrieval", "guess reading retrieval", "guess reading reflection retrieval"]),
        ({"losses": "guess"}, ["guess", "guess"]),
        ({"losses": "retrieval"}, ["retrieval", "retrieval", "retrieval"]),
        ({"losses": "reading,guess,reflection"}, ["guess reading", "guess reading reflection"]),
        ({"losses": "retrieval,reading,guess"}, ["retrieval", "guess reading retrieval", "guess reading retrieval"]),
        ({"staged": True}, ["retrieval", "retrieval", "retrieval", "guess reading", "guess reading reflection"]),
    ],
)
def test_each_step_has_the_losses_of_its_ablation(train: Train, changes: dict[str, Any], expected: list[str]) -> None:
    run = train("run", steps=2, knowledge_steps=1, **changes)
    assert [" ".join(sorted(row["train"])) for row in curves(run)] == expected
    assert curves(run)[-1]["validation"].keys() == curves(run)[-1]["train"].keys()
    assert (run / "curves.png").read_bytes().startswith(b"\x89PNG")
    threshold = json.loads((run / "model" / "unirvqa.json").read_text())["unified"]["threshold"]
    assert threshold == (0.5 if "reflection" in expected[-1] else 1)


def test_a_dry_run_reports_and_features_are_made_once(
    settings: Make,
    dataset: Dataset,
    tmp_path: Path,
    capsys: pytest.CaptureFixture[str],
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    training.rehearse(settings(), dataset, tmp_path)
    assert "minutes of training; each process takes" in capsys.readouterr().err
    assert len(list(tmp_path.glob("*/*.safetensors"))) == 3
    monkeypatch.delattr(features, "look")
    training.rehearse(settings(), dataset, tmp_path)


def test_the_rate_warms_up_and_then_follows_a_cosine() -> None:
    assert [loop.rate(step, 300, 100) for step in (0, 49, 99, 100, 200, 300)] == pytest.approx(
        [0.01, 0.5, 1, 1, 0.5, 0]
    )


def test_validation_shares_no_photo_with_training(dataset: Dataset) -> None:
    for share, photos in ((0, 0), (0.25, 1), (0.5, 2), (0.99, 3)):
        kept, held = dataset.split(share)
        assert len(kept) + len(held) == len(dataset.questions)
        assert len({q.image for q in held} - {q.image for q in kept}) == len({q.image for q in held}) == photos


def test_an_epoch_repeats_nothing_and_the_next_has_another_order() -> None:
    batches = Batches(range(12), 4, seed=0)
    first, second = ([item for step in steps for item in batches.at(step)] for steps in (range(3), range(3, 6)))
    assert first != second and sorted(first) == sorted(second) == list(range(12))
