"""Score the preset base on the three test sets, and compare each figure with its target.

    python3 hack/evaluate.py DATA [int8]

Indexes and journals are kept in bin/evaluate, so a stopped run resumes. Each
precision encodes its own indexes. With "int8", the slower fp32 runs are left out.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

type Report = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "bin" / "evaluate"
FIGURES = ("exactMatch", "tokenF1", "prr", "retrievalRate", "calibrationError")
KNOWLEDGE = {"entities": "articles", "fvqa": "fvqa-facts.jsonl", "okvqa": "fvqa-facts.jsonl"}


def score(data: Path, name: str, options: dict[str, object]) -> Report:
    command = [
        str(ROOT / "bin" / "unirvqa"),
        "eval",
        str(data / "questions" / f"{name}-test.jsonl"),
        "--json",
        "--rows",
    ]
    command += [f"{flag}={value}" for flag, value in options.items()]
    report: Report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return report


def evaluate(data: Path, name: str, precision: str) -> Report:
    options = {
        "--knowledge": data / "knowledge" / KNOWLEDGE[name],
        "--index": WORK / f"{KNOWLEDGE[name]}.{precision}",
        "--journal": WORK / f"{name}.{precision}.jsonl",
        "--precision": precision,
        "--workers": os.cpu_count(),
    }
    report = score(data, name, options)
    figures = "  ".join(f"{key} {report[key]:.3f}" for key in FIGURES)
    print(f"{name:9}{precision:5}{report['questions']:4} questions  {figures}", flush=True)
    return report


def without_retrieval(data: Path, name: str, report: Report) -> Report:
    """Score a run's guesses, which are the answers of `--retrieval never`."""
    guesses = WORK / f"{name}.guesses.jsonl"
    lines = [json.dumps({"id": row["id"], "answer": row["result"]["guess"]["answer"]}) for row in report["rows"]]
    guesses.write_text("\n".join(lines))
    never = score(data, name, {"--predictions": guesses})
    print(f"{name:9}never exactMatch {never['exactMatch']:.3f}", flush=True)
    return never


def overall(reports: list[Report]) -> float:
    return float(sum(r["exactMatch"] * r["questions"] for r in reports) / sum(r["questions"] for r in reports))


def main(data: Path, *, with_fp32: bool) -> int:
    WORK.mkdir(parents=True, exist_ok=True)
    int8 = {name: evaluate(data, name, "int8") for name in KNOWLEDGE}
    never = without_retrieval(data, "okvqa", int8["okvqa"])
    floors = [
        ("fvqa-test exact match", int8["fvqa"]["exactMatch"], 0.72),
        ("fvqa-test, share that skips retrieval", 1 - int8["fvqa"]["retrievalRate"], 0.25),
        ("entities-test exact match", int8["entities"]["exactMatch"], 0.48),
        ("okvqa-test, adaptive less never", int8["okvqa"]["exactMatch"] - never["exactMatch"], -0.01),
    ]
    checks = [(f"{name}: {value:.3f} (target: at least {floor})", value >= floor) for name, value, floor in floors]
    for name, report in int8.items():
        error = report["calibrationError"]
        checks.append((f"{name}-test calibration error: {error:.3f} (target: under 0.1)", error < 0.1))
    if with_fp32:
        low, full = overall(list(int8.values())), overall([evaluate(data, name, "fp32") for name in KNOWLEDGE])
        checks.append(
            (f"all questions: int8 {low:.3f}, fp32 {full:.3f} (target: within 0.01)", abs(low - full) <= 0.01)
        )
    for text, met in checks:
        print(text, "ok" if met else "MISSED")
    missed = sum(not met for _, met in checks)
    print(f"{len(checks) - missed} of {len(checks)} targets met")
    return min(missed, 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), with_fp32=sys.argv[2:] != ["int8"]))
