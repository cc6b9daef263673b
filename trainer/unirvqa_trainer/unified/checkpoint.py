"""The folder that `unirvqa model import` reads. docs/training.md lists its files."""

import json
import shutil
from pathlib import Path
from typing import Any

import transformers as tf
from safetensors.torch import load_file
from transformers.initialization import no_init_weights

from unirvqa_trainer.files import replacing
from unirvqa_trainer.recipe import CONFIG, RECIPE, WEIGHTS, read_recipe, write_model
from unirvqa_trainer.unified.bases import BLIP2, INSTRUCTBLIP, PREPROCESSOR, SMALL, Model, read_pixels
from unirvqa_trainer.unified.network import Network
from unirvqa_trainer.unified.prompts import QFORMER_TOKENIZER, TOKENIZER
from unirvqa_trainer.unified.settings import Serving

WORDS = "words.jsonl"


def own_weights(network: Network) -> dict[str, Any]:
    """Give the weights without the second and third names of T5's embeddings."""
    return {name: w.contiguous() for name, w in network.state_dict().items() if ".embed_tokens." not in name}


def write_checkpoint(model: Model, dataset: Path, folder: Path) -> None:
    """Write a model whose adapters are merged."""
    network, pixels = model.network, model.pixels
    documents = {
        RECIPE: {"architecture": "unified", "unified": model.serving.model_dump(by_alias=True)},
        CONFIG: {
            "model_type": network.family,
            "num_query_tokens": network.query_tokens.shape[1],
            "vision_config": described(network.vision_model),
            "qformer_config": described(network.qformer),
            "text_config": described(network.language_model),
        },
        PREPROCESSOR: {
            "size": {"height": pixels.size, "width": pixels.size},
            "image_mean": pixels.mean,
            "image_std": pixels.std,
        },
    }
    with replacing(folder) as draft:
        for name in [TOKENIZER, *([QFORMER_TOKENIZER] if network.family == INSTRUCTBLIP else [])]:
            (draft / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(model.tokenizers / name, draft / name)
        if model.serving.words:
            shutil.copyfile(dataset / WORDS, draft / WORDS)
        write_model(draft, documents, own_weights(network))


def described(part: tf.PreTrainedModel) -> dict[str, Any]:
    return {key: value for key, value in part.config.to_dict().items() if not key.startswith("_")}


def read_checkpoint(folder: Path) -> Model:
    serving = Serving.model_validate(read_recipe(folder)["unified"])
    config = json.loads((folder / CONFIG).read_text())
    tower, qformer = {
        SMALL: (tf.SiglipVisionModel, tf.Blip2QFormerModel),
        BLIP2: (tf.Blip2VisionModel, tf.Blip2QFormerModel),
        INSTRUCTBLIP: (tf.InstructBlipVisionModel, tf.InstructBlipQFormerModel),
    }[config["model_type"]]

    def build(kind: Any, key: str) -> Any:
        return kind(kind.config_class.from_dict(config[key]))

    with no_init_weights():
        parts = build(tower, "vision_config"), build(qformer, "qformer_config")
        t5 = build(tf.T5ForConditionalGeneration, "text_config")
    network = Network(config["model_type"], *parts, config["num_query_tokens"], t5)
    weights = load_file(folder / WEIGHTS)
    for stack in ("encoder", "decoder"):
        weights[f"language_model.{stack}.embed_tokens.weight"] = weights["language_model.shared.weight"]
    network.load_state_dict(weights, assign=True)
    return Model(network.eval(), read_pixels(folder, network), serving, folder)
