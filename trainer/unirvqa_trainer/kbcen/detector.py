"""DETR in PyTorch, to hold Go's regions against. Training takes its regions from the dataset."""

import json
import re
from pathlib import Path

import torch
import transformers as tf
from safetensors.torch import load_file
from torch import Tensor
from transformers.initialization import no_init_weights

from unirvqa_trainer.features import Pixels

SIZE = 384
BACKBONE = "model.backbone.conv_encoder.model."


def renamed(name: str) -> str:
    """Give transformers' name for a published weight. Its own ResNet takes the place of timm's."""
    if not name.startswith(BACKBONE):
        return re.sub(r"\.(fc\d)\.", r".mlp.\1.", name.replace("out_proj", "o_proj"))
    *place, kind, field = name.removeprefix(BACKBONE).replace("downsample.", "downsample").split(".")
    layer = "convolution" if kind.startswith("conv") or kind == "downsample0" else "normalization"
    block = "embedder.embedder"
    if place:
        block = f"encoder.stages.{int(place[0][-1]) - 1}.layers.{place[1]}."
        block += "shortcut" if kind.startswith("downsample") else f"layer.{int(kind[-1]) - 1}"
    return f"model.backbone.model.{block}.{layer}.{field}"


class Detector:
    def __init__(self, folder: Path) -> None:
        config, weights = json.loads((folder / "config.json").read_text()), load_file(folder / "model.safetensors")
        last = [re.fullmatch(r".*layer(\d)\.(\d+)\.bn3\.bias", name) for name in weights]
        stages = sorted({m[1] for m in last if m})
        config["backbone_config"] = tf.ResNetConfig(
            embedding_size=len(weights[BACKBONE + "bn1.bias"]),
            hidden_sizes=[len(weights[f"{BACKBONE}layer{stage}.0.bn3.bias"]) for stage in stages],
            depths=[sum(bool(m and m[1] == stage) for m in last) for stage in stages],
            out_features=[f"stage{stages[-1]}"],
        )
        with no_init_weights():
            self.model = tf.DetrForObjectDetection(tf.DetrConfig(**config)).eval()
        self.model.load_state_dict({renamed(name): w for name, w in weights.items() if "num_batches" not in name})
        self.unused = [int(i) for i, label in config["id2label"].items() if label == "N/A"]
        colours = json.loads((folder / "preprocessor_config.json").read_text())
        self.pixels = Pixels(config.get("image_size", SIZE), colours["image_mean"], colours["image_std"])

    @torch.no_grad()
    def regions(self, photo: Path, count: int) -> Tensor:
        """Give the features, the box and the score of the surest queries."""
        out = self.model(pixel_values=self.pixels.of(photo)[None])
        chances = out.logits[0].softmax(-1)[:, :-1]
        chances[:, self.unused] = 0
        scores = chances.amax(-1, keepdim=True)
        return torch.cat([out.last_hidden_state[0], out.pred_boxes[0], scores], -1)[scores[:, 0].topk(count).indices]
