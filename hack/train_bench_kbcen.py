"""Hold the model of `make train-kbcen` against its targets, on fvqa-test.

    python3 hack/train_bench_kbcen.py DATA RUNS

It trains each ablation, serves all from Go, sends the model other captions, and answers once more in PyTorch.
A step whose result is in RUNS is not taken again; remove RUNS/kbcen to start over.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from train_bench import ROOT, UNIRVQA, meets, run, trainer_tools

ABLATIONS = ["graph", "caption", "bert", "correlation"]
SMOLVLM_PHOTOS = 40  # each takes seconds on a CPU


def read_rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


class Bench:
    def __init__(self, data: Path, runs: Path) -> None:
        self.questions, self.cuts, self.runs = data / "questions", runs / "kbcen-data", runs / "kbcen"
        self.knowledge = [f"--knowledge={data}/knowledge/{name}.tsv" for name in ("fvqa-triples", "conceptnet")]
        self.tools = trainer_tools()
        self.trainer, self.test = self.tools / "unirvqa-train", self.questions / "fvqa-test.jsonl"

    def dataset(self, name: str, questions: Path, *flags: str | Path) -> Path:
        if not (self.cuts / name / "questions.jsonl").exists():
            words = f"--words-from={self.cuts}/fvqa-train/words.jsonl"
            run(UNIRVQA, "dataset", questions, "--graph", *self.knowledge, words, *flags, "-o", self.cuts / name)
        return self.cuts / name

    def train(self, name: str, dataset: Path, setting: str) -> None:
        if not (self.runs / name / "model").exists():
            run(self.trainer, "kbcen", dataset, self.cuts / "okvqa-train", "--set", setting, "-o", self.runs / name)

    def evaluate(self, label: str, name: str, questions: Path, precision: str = "int8") -> float:
        file = self.runs / name / f"{questions.stem}-{precision}.json"
        if not file.exists():
            model = ["--model", str(self.runs / name / "model"), "--precision", precision, "--keep-features"]
            file.write_text(run(UNIRVQA, "eval", questions, *model, *self.knowledge, "--rows", "--json"))
        report: dict[str, Any] = json.loads(file.read_text())
        top, three, error = report["exactMatch"], report["top3"], report["calibrationError"]
        print(f"{label}: top-1 {top:.3f}, top-3 {three:.3f}, calibration error {error:.3f}", flush=True)
        return float(top)

    def rows(self, count: int | None = None) -> list[dict[str, Any]]:
        """Give the test's questions on its first photos, with absolute paths."""
        rows = [row | {"image": str((self.questions / row["image"]).resolve())} for row in read_rows(self.test)]
        photos = sorted({row["image"] for row in rows})[:count]
        return [row for row in rows if row["image"] in photos]

    def smolvlm(self) -> Path:
        captions, questions = self.cuts / "smolvlm.jsonl", self.cuts / "smolvlm-photos.jsonl"
        write_rows(questions, self.rows(SMOLVLM_PHOTOS))
        run(self.tools / "python", ROOT / "hack" / "peers" / "caption_smolvlm.py", captions, questions)
        return captions

    def gain_over(self, name: str, captions: Path) -> float:
        """Hold the model's own captions against given ones, on the questions that have one."""
        given = {str((captions.parent / row["image"]).resolve()): row["caption"] for row in read_rows(captions)}
        rows = [row | {"caption": given[row["image"]]} for row in self.rows() if row["image"] in given]
        captioned, own = self.cuts / f"fvqa-test-{name}.jsonl", self.cuts / "own-answers.jsonl"
        write_rows(captioned, rows)
        theirs = self.evaluate(f"with {name}'s captions, on {len(rows)} questions", "full", captioned)
        report, ids = json.loads((self.runs / "full" / "fvqa-test-int8.json").read_text()), {row["id"] for row in rows}
        write_rows(own, [{"id": r["id"], "answer": r["result"]["answer"]} for r in report["rows"] if r["id"] in ids])
        return self.score("with its own, on those", captioned, own) - theirs

    def score(self, label: str, questions: Path, predictions: Path) -> float:
        top = json.loads(run(UNIRVQA, "eval", questions, "--predictions", predictions, "--json"))["exactMatch"]
        print(f"{label}: top-1 {top:.3f}", flush=True)
        return float(top)

    def untrained(self) -> None:
        """Answer with the head of each cut's best edge, which takes no trained weights."""
        rows = read_rows(self.dataset("fvqa-test", self.test, "--precision=fp32") / "questions.jsonl")
        predictions = self.runs / "untrained.jsonl"
        write_rows(
            predictions, [{"id": r["id"], "answer": "".join(r["views"]["generated"]["nodes"][:1])} for r in rows]
        )
        self.score("the head of the cut's best edge", self.test, predictions)

    def agrees(self) -> bool:
        self.evaluate("in fp32", "full", self.test, "fp32")
        full = self.runs / "full"
        if not (full / "predictions.jsonl").exists():
            test = self.dataset("fvqa-test", self.test, "--precision=fp32")
            run(self.trainer, "answer", full / "model", test, "-o", full / "predictions.jsonl")
        compared = subprocess.run([self.trainer, "compare", full / "predictions.jsonl", full / "fvqa-test-fp32.json"])
        return compared.returncode == 0


def main(bench: Bench) -> int:
    full, without = bench.evaluate("kbcen", "full", bench.test), {}
    for part in ABLATIONS:
        bench.train(f"no-{part}", bench.cuts / "fvqa-train", f"without={part}")
        without[part] = bench.evaluate(f"without {part}", f"no-{part}", bench.test)
    bench.untrained()
    bench.gain_over("VinVL", bench.questions / "vinvl-captions.jsonl")
    met = [
        meets("top-1", full, 0.35),
        meets("gain from the graph", full - without["graph"], 0.028),
        bench.agrees(),
        meets("gain over SmolVLM's captions", bench.gain_over("SmolVLM", bench.smolvlm()), 0),
    ]
    print(f"{sum(met)} of {len(met)} targets met")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(Bench(Path(sys.argv[1]), Path(sys.argv[2]))))
