"""The files that every trained model's folder has."""

import json
import shutil
from pathlib import Path
from typing import Any

from unirvqa_trainer.errors import UserError

RECIPE, CONFIG, WEIGHTS = "unirvqa.json", "config.json", "model.safetensors"


def read_recipe(folder: Path) -> dict[str, Any]:
    if not (folder / RECIPE).is_file():
        raise UserError(f"{folder} has no {RECIPE}; name the folder `model` that training leaves")
    return json.loads((folder / RECIPE).read_text())


def write_model(folder: Path, documents: dict[str, Any], weights: dict[str, Any]) -> None:
    """Write the weights, and JSON files by name, one of which is CONFIG."""
    from safetensors.torch import save_file  # commands read a recipe before they import PyTorch

    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document, indent=2) + "\n")
    save_file(weights, folder / WEIGHTS)
    shutil.copymode(folder / CONFIG, folder / WEIGHTS)  # safetensors makes a file that only its owner can read
