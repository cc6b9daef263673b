"""From questions to a served model: train, import, serve, and hold Go against PyTorch."""

import base64
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import tiny
import torch
from unirvqa_trainer import cli
from unirvqa_trainer.answers import accepted
from unirvqa_trainer.dataset import Dataset, Question
from unirvqa_trainer.unified import training
from unirvqa_trainer.unified.answering import Runner, choose
from unirvqa_trainer.unified.checkpoint import read_checkpoint
from unirvqa_trainer.unified.examples import query_of
from unirvqa_trainer.unified.network import maxsim
from unirvqa_trainer.unified.settings import Settings


@dataclass
class Trained:
    run: Path
    checkpoint: Path
    bundle: Path


@pytest.fixture(scope="module", params=tiny.FAMILIES)
def trained(
    request: pytest.FixtureRequest,
    settings: Callable[..., Settings],
    dataset: Dataset,
    unirvqa: Callable[..., str],
    tmp_path_factory: pytest.TempPathFactory,
) -> Trained:
    run = tmp_path_factory.mktemp(request.param)
    changes = {"steps": 70, "validation": 0, "reflection_joins": 0.4, "lowercase": request.param == tiny.SMALL}
    training.train(settings(request.param, **changes), dataset, run, dataset.folder / "features")
    unirvqa("model", "import", run / "model", "--precision", "fp32", "-o", run / "bundle")
    return Trained(run, run / "model", run / "bundle")


@contextmanager
def serving(bundle: Path, facts: Path) -> Iterator[Callable[..., Any]]:
    flags = ["--model", bundle, "--knowledge", facts, "--index", bundle.parent / "index", "--listen", "127.0.0.1:0"]
    with subprocess.Popen([tiny.PROGRAM, "serve", *flags], stderr=subprocess.PIPE, text=True) as server:
        try:
            log = []
            while not (line := server.stderr.readline()).startswith("serving release "):
                assert line, "".join(log)
                log.append(line)

            def ask(question: Question, **fields: Any) -> Any:
                image = base64.b64encode(question.image.read_bytes()).decode()
                body = json.dumps({"image": image, "question": question.question, **fields}).encode()
                request = Request(f"{line.split()[4]}/v1/answer", body, {"Content-Type": "application/json"})
                with build_opener(ProxyHandler({})).open(request, timeout=120) as reply:
                    return json.load(reply)

            yield ask
        finally:
            server.terminate()


def test_each_loss_falls(trained: Trained) -> None:
    rows = [json.loads(line)["train"] for line in (trained.run / "curves.jsonl").read_text().splitlines()]
    for name in ("retrieval", "reading", "guess", "reflection"):
        values = [row[name] for row in rows if name in row]
        assert fmean(values[-5:]) < fmean(values[:3]) / 2, name


@torch.no_grad()
def test_the_server_computes_what_pytorch_does(trained: Trained, dataset: Dataset, facts: Path) -> None:
    """Go and Pillow decode a photo a little differently."""
    runner = Runner(read_checkpoint(trained.checkpoint))
    prompter, right = runner.prompter, 0
    with serving(trained.bundle, facts) as ask:
        for question in dataset.questions:
            query, reply = query_of(question), ask(question, retrieval="always", topK=3)
            ((guess, _),) = runner.write([prompter.query(query)])
            (confidence,) = runner.confidences([prompter.reflect(query, guess)])
            assert reply["guess"] == {"answer": guess, "confidence": pytest.approx(confidence, abs=0.01)}

            texts, scores = ([passage[key] for passage in reply["passages"]] for key in ("text", "score"))
            rows = runner.vectors([prompter.query(query)])
            exact = maxsim(rows, runner.vectors([prompter.passage(text) for text in texts]))[0].tolist()
            assert len(texts) == 3 and scores == pytest.approx(exact, abs=0.002 * rows.shape[1])

            readings = runner.write([prompter.read(query, text) for text in texts])
            assert reply["passages"][0]["answer"] == readings[0][0]
            assert reply["answer"] == choose(guess, readings, torch.tensor(scores).softmax(0).tolist())
            right += accepted(reply["answer"], question.answers)

        served = reply["guess"]["confidence"]
        assert [ask(question, threshold=t)["retrieved"] for t in (served / 2, 1)] == [False, served < 1]
    assert right >= len(dataset.questions) / 2


def test_the_commands_compare_go_with_pytorch_and_score_its_predictions(
    trained: Trained, dataset: Dataset, facts: Path, unirvqa: Callable[..., str], monkeypatch: pytest.MonkeyPatch
) -> None:
    questions, predictions, report = dataset.folder / "questions.jsonl", trained.run / "pytorch", trained.run / "go"
    flags = ["--knowledge", facts, "--index", trained.run / "index", "--exact", "--rows", "--json"]
    report.write_text(unirvqa("eval", questions, "--model", trained.bundle, *flags))
    for args in (
        ["answer", trained.checkpoint, dataset.folder, "--retriever", trained.checkpoint, "-o", predictions],
        ["compare", predictions, report],  # exits if an answer differs
    ):
        monkeypatch.setattr(sys, "argv", ["unirvqa-train", *map(str, args)])
        cli.main()
    scored = json.loads(unirvqa("eval", questions, "--predictions", predictions, "--json"))
    assert scored["exactMatch"] == json.loads(report.read_text())["exactMatch"] > 0
    assert scored["prrAt5"] >= 0.8
