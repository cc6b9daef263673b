"""Hold the model of `make train-kbcen` against its targets, on fvqa-test.

    python3 hack/train_bench_kbcen.py DATA RUNS

It trains each ablation, and a model on SmolVLM's captions, serves all from Go, and answers once more in PyTorch.
A step whose result is in RUNS is not taken again; remove RUNS/kbcen to start over.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from train_bench import ROOT, UNIRVQA, meets, run, trainer_tools

ABLATIONS = ["graph", "caption", "bert", "correlation"]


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

    def with_smolvlm(self) -> float:
        """Train and test with SmolVLM's captions of FVQA's photos in place of the model's own."""
        captions, train = self.cuts / "smolvlm.jsonl", self.questions / "fvqa-train.jsonl"
        run(self.tools / "python", ROOT / "hack" / "peers" / "caption_smolvlm.py", captions, train, self.test)
        self.train("smolvlm", self.dataset("fvqa-train-smolvlm", train, "--captions", captions), "given=1")
        by_photo = {row["image"]: row["caption"] for row in map(json.loads, captions.read_text().splitlines())}
        captioned = self.cuts / "fvqa-test-smolvlm.jsonl"
        with captioned.open("w") as out:
            for row in map(json.loads, self.test.read_text().splitlines()):
                photo = str((self.questions / row["image"]).resolve())
                out.write(json.dumps(row | {"image": photo, "caption": by_photo[photo]}) + "\n")
        return self.evaluate("with SmolVLM's captions", "smolvlm", captioned)

    def untrained(self) -> None:
        """Answer with the head of each cut's best edge, which takes no trained weights."""
        lines = (self.dataset("fvqa-test", self.test, "--precision=fp32") / "questions.jsonl").read_text().splitlines()
        predictions = self.runs / "untrained.jsonl"
        with predictions.open("w") as out:
            for row in map(json.loads, lines):
                nodes = row["views"]["generated"]["nodes"]
                out.write(json.dumps({"id": row["id"], "answer": nodes[0] if nodes else ""}) + "\n")
        report = json.loads(run(UNIRVQA, "eval", self.test, "--predictions", predictions, "--json"))
        print(f"the head of the cut's best edge: top-1 {report['exactMatch']:.3f}", flush=True)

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
    met = [
        meets("top-1", full, 0.35),
        meets("gain from the graph", full - without["graph"], 0.028),
        bench.agrees(),
        meets("gain over SmolVLM's captions", full - bench.with_smolvlm(), 0),
    ]
    print(f"{sum(met)} of {len(met)} targets met")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(Bench(Path(sys.argv[1]), Path(sys.argv[2]))))
