"""Loss curves, as rows and as a picture."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from unirvqa_trainer.files import replacing, write_rows

# A row has "step", "phase", and the losses by name under "train" and, now and then, "validation".
Curves = list[dict[str, Any]]


def write_curves(folder: Path, rows: Curves) -> None:
    write_rows(folder / "curves.jsonl", rows)
    names = list(dict.fromkeys(name for row in rows for name in row["train"]))
    if not names:
        return
    figure = Figure(figsize=(3.5 * len(names), 3), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        for split, style in (("train", "-"), ("validation", "o-")):
            if points := [(row["step"], row[split][name]) for row in rows if name in row.get(split, {})]:
                axes.plot(*zip(*points, strict=True), style, label=split, linewidth=0.8)
        axes.set(title=name, xlabel="step")
        axes.legend()
    with replacing(folder / "curves.png") as draft:
        figure.savefig(draft)
