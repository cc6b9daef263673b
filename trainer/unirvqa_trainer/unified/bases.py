"""Builds the network from public checkpoints: BLIP-2, InstructBLIP, or T5 and SigLIP with a fresh Q-Former."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
import transformers as tf

from unirvqa_trainer.errors import UserError
from unirvqa_trainer.features import Pixels
from unirvqa_trainer.hub import fetch
from unirvqa_trainer.unified.network import Network
from unirvqa_trainer.unified.prompts import TOKENIZER, Prompter, Vocabulary
from unirvqa_trainer.unified.settings import Serving, Settings

SMALL, BLIP2, INSTRUCTBLIP = "siglip-t5", "blip-2", "instructblip"
PREPROCESSOR = "preprocessor_config.json"


@dataclass(frozen=True)
class Model:
    """A network, with how its inputs are made."""

    network: Network
    pixels: Pixels
    serving: Serving
    tokenizers: Path  # the folder that has them

    def prompter(self, passage_tokens: int | None = None) -> Prompter:
        serving = self.serving
        if passage_tokens and passage_tokens < serving.max_tokens.passage:
            limits = serving.max_tokens.model_copy(update={"passage": passage_tokens})
            serving = serving.model_copy(update={"max_tokens": limits})
        vectors = self.network.query_tokens.shape[1]
        return Prompter(self.tokenizers, serving, vectors, instructed=self.network.family == INSTRUCTBLIP)


def locate(name: str) -> Path:
    """Give a folder, or fetch a hub's repository, named as OWNER/NAME or OWNER/NAME@REVISION."""
    if Path(name).is_dir():
        return Path(name)
    repository, _, revision = name.partition("@")
    return fetch(repository, revision, ["*.json", "*.safetensors"])


def read_pixels(folder: Path, network: Network) -> Pixels:
    values = json.loads((folder / PREPROCESSOR).read_text())
    return Pixels(network.vision_model.config.image_size, values["image_mean"], values["image_std"])


def load_base(settings: Settings) -> Model:
    """Give the untrained model, in fp32. Its fresh parts follow from the seed."""
    torch.manual_seed(settings.seed)
    folder = pixels = locate(settings.base)
    config = tf.AutoConfig.from_pretrained(folder)
    if config.model_type == "t5" and settings.vision:
        pixels = locate(settings.vision)
        network = small(folder, pixels, settings)
    elif config.model_type in (BLIP2, INSTRUCTBLIP) and config.text_config.model_type == "t5" and not settings.vision:
        network = blip(folder, config, settings.dropout)
    else:
        raise UserError(
            f"{settings.base} is a {config.model_type} model; base is either BLIP-2 or InstructBLIP with Flan-T5 "
            "and no vision, or T5 with SigLIP as vision"
        )
    correct, incorrect = Vocabulary(folder / TOKENIZER).verdicts()
    serving = Serving(
        **settings.model_dump(include={"layouts", "lowercase", "words", "beams", "seed"}),
        maxTokens=settings.max_tokens,
        correct=correct,
        incorrect=incorrect,
        threshold=settings.threshold if "reflection" in settings.losses else 1,  # untaught, it trusts no guess
    )
    return Model(network, read_pixels(pixels, network), serving, folder)


def blip(folder: Path, config: tf.PreTrainedConfig, dropout: float) -> Network:
    config.text_config.dropout_rate = dropout
    config.qformer_config.hidden_dropout_prob = config.qformer_config.attention_probs_dropout_prob = dropout
    kind = tf.Blip2ForConditionalGeneration if config.model_type == BLIP2 else tf.InstructBlipForConditionalGeneration
    base = kind.from_pretrained(folder, config=config, dtype=torch.float32)
    network = Network(config.model_type, base.vision_model, base.qformer, config.num_query_tokens, base.language_model)
    network.query_tokens, network.language_projection = base.query_tokens, base.language_projection
    return network


def small(text: Path, vision: Path, settings: Settings) -> Network:
    if (kind := tf.AutoConfig.from_pretrained(vision).model_type) != "siglip":
        raise UserError(f"{settings.vision} is a {kind} model; vision must be SigLIP")
    t5 = tf.T5ForConditionalGeneration.from_pretrained(text, dropout_rate=settings.dropout, dtype=torch.float32)
    tower = tf.SiglipVisionModel.from_pretrained(vision, dtype=torch.float32)
    shape = settings.qformer
    config = tf.Blip2QFormerConfig(
        hidden_size=shape.width,
        intermediate_size=2 * shape.width,
        num_attention_heads=shape.width // 32,
        num_hidden_layers=shape.layers,
        encoder_hidden_size=tower.config.hidden_size,
        hidden_dropout_prob=settings.dropout,
        attention_probs_dropout_prob=settings.dropout,
    )
    network = Network(SMALL, tower, tf.Blip2QFormerModel(config), shape.queries, t5)
    # The image vectors start as copies of a token that means nothing, so T5 starts as good as it was.
    blank = Vocabulary(text / TOKENIZER).id("▁")
    with torch.no_grad():
        network.language_projection.weight.zero_()
        network.language_projection.bias.copy_(t5.shared.weight[blank])
    return network
