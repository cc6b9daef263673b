"""Hold the model of `make train-unified` against its targets, on fvqa-test.

    python3 hack/train_bench.py DATA RUNS

It trains the same base with no retrieval, serves both from Go in fp32, and answers once more in PyTorch.
"""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UNIRVQA = ROOT / "bin" / "unirvqa"


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def trainer_tools() -> Path:
    return Path(run(ROOT / "hack" / "tool.sh", "trainer").strip())


def meets(name: str, value: float, floor: float) -> bool:
    print(f"{name}: {value:.3f} (target: at least {floor})", "ok" if value >= floor else "MISSED", flush=True)
    return value >= floor


def main(data: Path, runs: Path) -> int:
    trainer = trainer_tools() / "unirvqa-train"
    questions, facts = data / "questions" / "fvqa-test.jsonl", data / "knowledge" / "fvqa-facts.jsonl"
    train, test, model = runs / "fvqa-train", runs / "fvqa-test", runs / "unified" / "model"
    run(trainer, "unified", train, "--preset=small", "--set=losses=guess", "-o", runs / "no-retrieval")

    def evaluate(name: str, *flags: str | Path) -> dict[str, float]:
        text = run(UNIRVQA, "eval", questions, "--model", runs / name / "model", "--precision=fp32", "--json", *flags)
        (runs / name / "report.json").write_text(text)
        report: dict[str, float] = json.loads(text)
        print(
            f"{name}: exact match {report['exactMatch']:.3f}, retrieval rate {report['retrievalRate']:.3f}", flush=True
        )
        return report

    without = evaluate("no-retrieval", "--retrieval=never")
    unified = evaluate("unified", "--knowledge", facts, "--rows", "--plot", runs / "unified" / "retrieval.svg")
    gain = unified["exactMatch"] - without["exactMatch"]
    met = [meets("gain in exact match", gain, 0.075), meets("PRR@5", unified["prrAt5"], 0.70)]

    if not (test / "questions.jsonl").exists():
        run(UNIRVQA, "dataset", questions, "--knowledge", facts, "--words-from", train / "words.jsonl", "-o", test)
    predictions = runs / "unified" / "predictions.jsonl"
    run(trainer, "answer", model, test, "-o", predictions)
    met.append(subprocess.run([trainer, "compare", predictions, runs / "unified" / "report.json"]).returncode == 0)
    print(f"{sum(met)} of {len(met)} targets met")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
