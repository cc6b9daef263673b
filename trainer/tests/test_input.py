"""Bad input is refused with its cause."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import pytest
import tiny
from unirvqa_trainer import cli
from unirvqa_trainer.answers import accepted
from unirvqa_trainer.dataset import Dataset
from unirvqa_trainer.settings import read_settings
from unirvqa_trainer.unified.settings import PRESETS, Settings

Refusal = Callable[..., str]


@pytest.fixture
def refusal(monkeypatch: pytest.MonkeyPatch) -> Refusal:
    def run(*args: Any) -> str:
        monkeypatch.setattr(sys, "argv", ["unirvqa-train", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return str(stop.value)

    return run


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"answers": []}, "answers: List should have at least 1 item"),
        ({"question": None}, "question: Input should be a valid string"),
        ({"image": "gone.jpg"}, "there is no photo at"),
        ({"positives": ["nowhere"]}, "passages.jsonl has no passage 'nowhere'"),
        (None, "Invalid JSON"),
    ],
)
def test_a_bad_row_is_named_by_line(
    refusal: Refusal, dataset: Dataset, tmp_path: Path, change: dict[str, Any] | None, cause: str
) -> None:
    shutil.copy(dataset.folder / "passages.jsonl", tmp_path)
    good = dataset.questions[0].model_dump(mode="json")
    bad = json.dumps(good | change) if change else '{"id": '
    (tmp_path / "questions.jsonl").write_text(f"{json.dumps(good)}\n\n{bad}\n")
    assert f"questions.jsonl, line 3: {cause}" in refusal("unified", tmp_path, "--dry-run")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set=stepz=3"], "stepz: Extra inputs are not permitted"),
        (["--set=steps=0"], "steps: Input should be greater than 0"),
        (["--set=steps"], "write NAME=VALUE"),
        (["--set=losses=guess,hope"], "losses.1: Input should be"),
        (["--set=layouts.read={question}"], "read needs each of these"),
        (["--preset=large"], "the presets are: okvqa, small"),
        ([f"--set=base={tiny.TINY / 'colbert'}"], "is a bert model"),
        ([f"--set=base={tiny.TINY / 't5'}", f"--set=vision={tiny.TINY / 'blip'}"], "vision must be SigLIP"),
    ],
)
def test_a_bad_setting_is_named(refusal: Refusal, dataset: Dataset, flags: list[str], cause: str) -> None:
    assert cause in refusal("unified", dataset.folder, "--dry-run", "--set=precision=fp32", *flags)


def test_the_defaults_and_the_okvqa_preset_are_the_papers() -> None:
    paper = read_settings(Settings, PRESETS, "okvqa", [])
    assert paper == Settings(base=paper.base)
    assert (paper.steps, paper.batch, paper.learning_rate, paper.warmup, paper.validation) == (3000, 20, 2e-4, 100, 0.1)


def test_every_setting_is_documented() -> None:
    manual = (tiny.ROOT / "docs" / "training.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in manual and f"`{name}." not in manual] == []


def test_compare_fails_below_its_target(refusal: Refusal, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    pytorch = tiny.write_lines(tmp_path / "pytorch", [{"id": "1", "answer": "A cat"}, {"id": "2", "answer": "dog"}])
    rows = [{"id": name, "result": {"answer": "cat"}} for name in "12"]
    assert refusal("compare", pytorch, tiny.write_lines(tmp_path / "go", [{"rows": rows}])) == "1"
    assert "2: Go 'cat', PyTorch 'dog'\nthe same answer for 1 of 2" in capsys.readouterr().out
    assert "same questions" in refusal("compare", pytorch, tiny.write_lines(tmp_path / "go", [{"rows": rows[:1]}]))


def test_answers_are_accepted_as_go_accepts_them(unirvqa: Callable[..., str], tmp_path: Path) -> None:
    random = Random(0)
    marks = ["", " ", " ", ".", ",", "-", "'", "’", ":", "$", "€", "“", " the ", " An ", "\t"]
    pairs = []
    for _ in range(1000):
        words = random.choices([["1", "One"], ["000", "000"], ["cat", "Cat"], ["É", "é"], ["10", "ten"]], k=2)
        pairs.append(["".join(random.choice(word) + random.choice(marks) for word in words) for _ in range(2)])
    questions = [tiny.questions()[0] | {"id": str(i), "answers": [gold]} for i, (_, gold) in enumerate(pairs)]
    predictions = [{"id": str(i), "answer": answer} for i, (answer, _) in enumerate(pairs)]
    files = tiny.write_lines(tmp_path / "q.jsonl", questions), tiny.write_lines(tmp_path / "p.jsonl", predictions)
    rows = json.loads(unirvqa("eval", files[0], "--predictions", files[1], "--rows", "--json"))["rows"]
    ours = [accepted(answer, [gold]) for answer, gold in pairs]
    assert [row["correct"] for row in rows] == ours and 50 < sum(ours) < 950
