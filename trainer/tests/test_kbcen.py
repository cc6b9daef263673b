"""The kbcen model: its RGCN, its runs, and Go's answers against PyTorch's."""

import json
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import pytest
import tiny
import torch
from safetensors.torch import load_file
from unirvqa_trainer.errors import UserError
from unirvqa_trainer.kbcen import training
from unirvqa_trainer.kbcen.answering import predict
from unirvqa_trainer.kbcen.data import GraphDataset
from unirvqa_trainer.kbcen.network import RGCN
from unirvqa_trainer.kbcen.settings import Settings
from unirvqa_trainer.loop import Loop, Phase

TRIPLES = [
    ("cat", "eats", "meat"),
    ("cat", "hunts", "mice"),
    ("raccoon", "eats", "fruit"),
    ("raccoon", "is from", "America"),
    ("coffee", "is made from", "beans"),
    ("cup", "holds", "coffee"),
    ("rocket", "goes to", "space"),
    ("rocket", "burns", "fuel"),
    ("night", "AtLocation", "day"),
]


def short(**changes: Any) -> Settings:
    shape = {"width": 16, "heads": 2, "node_width": 16, "bases": 2}
    run = {"steps": 60, "warmup": 5, "learning_rate": 0.01, "precision": "fp32", "validation": 0.25, "dropout": 0}
    return Settings.model_validate({"layers": 2, "shape": shape, "answers": 3, "relations": 3} | run | changes)


@pytest.fixture(scope="module")
def cuts(unirvqa: Callable[..., str], tmp_path_factory: pytest.TempPathFactory) -> GraphDataset:
    folder = tmp_path_factory.mktemp("graph")
    (folder / "zoo.tsv").write_text("".join("\t".join(triple) + "\n" for triple in TRIPLES))
    captions = [{"image": str(photo), "caption": f"a {photo.stem}"} for photo in tiny.PHOTOS.iterdir()]
    flags = ["--captions", tiny.write_lines(folder / "captions.jsonl", captions), "--knowledge", folder / "zoo.tsv"]
    flags += ["--graph", "--model", tiny.ROOT / "testdata" / "kbcen", "--precision=fp32", "-o", folder / "dataset"]
    unirvqa("dataset", tiny.write_lines(folder / "questions.jsonl", tiny.questions()), *flags)
    return GraphDataset.read(folder / "dataset")


@pytest.mark.parametrize("seed", range(5))
def test_the_rgcn_takes_a_mean_for_each_relation_and_direction(seed: int) -> None:
    random, nodes, relations = Random(seed), 6, 3
    torch.manual_seed(seed)
    layer, x = RGCN(relations, 4, 2), torch.randn(nodes, 4)
    edges = [(random.randrange(nodes), random.randrange(relations), random.randrange(nodes)) for _ in range(4 * seed)]
    sent = edges + [(tail, relations + kind, head) for head, kind, tail in edges]
    want = x @ layer.root + layer.bias
    for node, kind in {(receiver, kind) for _, kind, receiver in sent}:
        senders = [sender for sender, *rest in sent if rest == [kind, node]]
        want[node] += x[senders].mean(0) @ torch.einsum("b,bio->io", layer.mixes[kind], layer.bases)
    torch.testing.assert_close(layer(x, torch.tensor(edges, dtype=torch.long).view(-1, 3).T), want)


@pytest.mark.parametrize("without", ["", "caption", "graph", "bert", "correlation"])
def test_go_answers_as_pytorch_does(
    without: str, cuts: GraphDataset, unirvqa: Callable[..., str], tmp_path: Path
) -> None:
    training.train(short(without=without), [cuts], tmp_path)
    curve = [sum(json.loads(line)["train"].values()) for line in (tmp_path / "curves.jsonl").read_text().splitlines()]
    assert sum(curve[-10:]) < 0.9 * sum(curve[:10])

    unirvqa("model", "import", tmp_path / "model", "--precision=fp32", "-o", tmp_path / "bundle")
    data = cuts.folder.parent
    flags = ["--model", tmp_path / "bundle", "--knowledge", data / "zoo.tsv", "--index", data / "index"]
    rows = json.loads(unirvqa("eval", data / "questions.jsonl", *flags, "--rows", "--json"))["rows"]
    for row, want in zip(rows, predict(tmp_path / "model", cuts), strict=True):
        trace = row["result"]["graph"]
        assert trace["top"][0] == {key: pytest.approx(want[key], abs=0.01) for key in ("answer", "score", "head")}
        assert bool(trace["caption"]) == (without != "caption")
        assert not row["result"]["passages"] or without != "graph"

    weights = load_file(tmp_path / "model" / "model.safetensors")
    zero = [name for name in ("text", "regions", "w_h", "w_p") if not weights[f"{name}.weight"].any()]
    assert zero == {"bert": ["text", "regions"], "correlation": ["w_h", "w_p"]}.get(without, [])


def test_a_question_does_not_depend_on_its_batch(cuts: GraphDataset) -> None:
    run = training.Run(short(validation=0), [cuts])
    run.network.eval()
    examples = [example.cut(i) for i, row in enumerate(run.sources[0].items) for example in row]
    alone = [torch.cat(heads) for heads in zip(*(run.surprises([example]) for example in examples), strict=True)]
    torch.testing.assert_close(list(run.surprises(examples)), alone, atol=1e-4, rtol=1e-4)


def test_calibration_makes_held_out_answers_less_surprising(cuts: GraphDataset) -> None:
    run = training.Run(short(), [cuts])
    run.network.eval()
    run.network.implicit_head[-1].bias.data += 9  # sure of answers that the held-out photo does not have
    before = run.validate(0)
    run.calibrate()
    after = run.validate(0)
    assert after["implicit"] < before["implicit"] / 2 and after["explicit"] <= before["explicit"] + 1e-5


def test_drills_teach_the_explicit_head_to_follow_a_new_triple(cuts: GraphDataset, tmp_path: Path) -> None:
    def surprise(drills: int) -> float:
        run = training.Run(short(drills=drills), [cuts])
        phase = Phase("kbcen", run.settings.steps, run.losses, run.validate)
        run.loop.run([phase], tmp_path / str(drills), {})
        run.network.eval()
        return float(run.surprises(training.Run(short(), [cuts]).drills.at(0))[1].detach().mean())

    assert surprise(8) < surprise(0) / 2


def test_a_stopped_run_resumes_and_another_is_refused(
    cuts: GraphDataset, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    settings, save = short(steps=8, save_every=4, dropout=0.2), Loop._save
    training.train(settings, [cuts, cuts], tmp_path / "whole")

    def save_and_stop(*args: Any) -> None:
        save(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Loop, "_save", save_and_stop)
        training.train(settings, [cuts, cuts], tmp_path / "stopped")
    training.train(settings, [cuts, cuts], tmp_path / "stopped")
    whole, resumed = (load_file(tmp_path / run / "model" / "model.safetensors") for run in ("whole", "stopped"))
    torch.testing.assert_close(resumed, whole, atol=1e-2 if torch.cuda.is_available() else 0, rtol=0)

    with pytest.raises(UserError, match="another dataset"):
        training.train(settings, [cuts], tmp_path / "whole")
    with pytest.raises(UserError, match="the encoder has 2"):
        training.train(short(layers=3), [cuts], tmp_path / "deep")
    with pytest.raises(UserError, match="dataset --graph"):
        GraphDataset.read(tmp_path)
