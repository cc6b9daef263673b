"""The folder that `unirvqa model import` reads. docs/kbcen.md lists its files."""

import json
import shutil
from pathlib import Path
from typing import Any

from safetensors.torch import load_file

from unirvqa_trainer.files import replacing
from unirvqa_trainer.kbcen.data import WORDS, GraphDataset, Part, Parts
from unirvqa_trainer.kbcen.frozen import FILES
from unirvqa_trainer.kbcen.network import Network
from unirvqa_trainer.kbcen.settings import Reasoning, Shape
from unirvqa_trainer.recipe import CONFIG, RECIPE, WEIGHTS, read_recipe, write_model


def write_checkpoint(network: Network, reasoning: Reasoning, shape: Shape, dataset: GraphDataset, folder: Path) -> None:
    """The frozen parts are named if they are in a repository, and otherwise copied."""
    recipe: dict[str, Any] = {"architecture": "kbcen"}
    with replacing(folder) as draft:
        draft.mkdir()
        for role, part in dataset.parts.items():
            recipe[role] = part.model_dump(exclude_defaults=True) if part.repo else {"path": role}
            if not part.repo:
                (draft / role).mkdir()
                for file in (Path(part.path, name) for name in FILES):
                    if file.exists():
                        shutil.copyfile(file, draft / role / file.name)
        shutil.copyfile(dataset.folder / WORDS, draft / WORDS)
        config = {"model_type": "kbcen", "shape": shape.model_dump()}
        weights = {name: weight.cpu().contiguous() for name, weight in network.state_dict().items()}
        write_model(draft, {RECIPE: recipe | {"kbcen": reasoning.model_dump()}, CONFIG: config}, weights)


def read_checkpoint(folder: Path) -> tuple[Network, Reasoning, dict[str, Part]]:
    recipe, weights = read_recipe(folder), load_file(folder / WEIGHTS)
    reasoning = Reasoning.model_validate(recipe["kbcen"])
    shape = Shape.model_validate(json.loads((folder / CONFIG).read_text())["shape"])
    network = Network(reasoning, shape, weights["text.weight"].shape[1], weights["regions.weight"].shape[1])
    network.load_state_dict(weights)
    return network.eval(), reasoning, Parts.validate_python({role: recipe[role] for role in ("detector", "encoder")})
