"""The network: image vectors and text through T5's encoder, then the compression head or the decoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig
from transformers.modeling_outputs import BaseModelOutput

from unirvqa_trainer.unified.prompts import IMAGE, Prompt

WIDTH = 32
IGNORED = -100

Features = Callable[[Path], Tensor]


@dataclass(frozen=True)
class Encoded:
    states: Tensor
    mask: Tensor

    def for_decoder(self) -> dict[str, Any]:
        return {"encoder_outputs": BaseModelOutput(last_hidden_state=self.states), "attention_mask": self.mask}


class Network(nn.Module):
    """Its parts have the names that they have in transformers' BLIP-2, which are those of the checkpoint."""

    def __init__(self, family: str, vision_model: nn.Module, qformer: nn.Module, queries: int, t5: nn.Module) -> None:
        super().__init__()
        width = t5.config.d_model
        self.family = family
        self.vision_model = vision_model
        self.query_tokens = nn.Parameter(0.02 * torch.randn(1, queries, qformer.config.hidden_size))
        self.qformer = qformer
        self.language_projection = nn.Linear(qformer.config.hidden_size, width)
        self.language_model = t5
        self.head = nn.Sequential(nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, WIDTH))

        # Adapting the output head must leave the embeddings as they are.
        if t5.lm_head.weight is t5.shared.weight:
            t5.lm_head.weight = nn.Parameter(t5.shared.weight.detach().clone())
        t5.set_input_embeddings(t5.shared)
        if t5.config.dense_act_fn == "gelu_new":  # the same function, in one kernel for eight
            for block in [*t5.encoder.block, *t5.decoder.block]:
                block.layer[-1].DenseReluDense.act = nn.GELU("tanh")

    def encode(self, prompts: Sequence[Prompt], features: Features) -> Encoded:
        ids, mask = self._padded([p.ids for p in prompts], 0)
        inputs = self.language_model.shared(ids.clamp(min=0))
        if pictured := [p for p in prompts if p.photo]:
            vectors = self._image_vectors(pictured, torch.stack([features(p.photo) for p in pictured if p.photo]))
            inputs = inputs.masked_scatter((ids == IMAGE)[..., None], vectors.to(inputs.dtype))
        return Encoded(self.language_model.encoder(inputs_embeds=inputs, attention_mask=mask).last_hidden_state, mask)

    def _image_vectors(self, prompts: list[Prompt], features: Tensor) -> Tensor:
        queries, text = self.query_tokens.expand(len(prompts), -1, -1), {}
        if instructions := [p.instruction for p in prompts if p.instruction]:
            ids, mask = self._padded(instructions, 0)
            text = {"input_ids": ids, "attention_mask": torch.cat([mask.new_ones(queries.shape[:2]), mask], 1)}
        states = self.qformer(query_embeds=queries, encoder_hidden_states=features.to(queries.device), **text)[0]
        return self.language_projection(states[:, : queries.shape[1]])

    def vectors(self, encoded: Encoded) -> Tensor:
        """Give a unit vector for each token, and zeros for padding."""
        with torch.autocast(encoded.states.device.type, enabled=False):
            return normalize(self.head(encoded.states.float()), dim=-1) * encoded.mask[..., None]

    def surprise(self, encoded: Encoded, targets: Sequence[list[int]]) -> Tensor:
        """Give each target's negative log-probability."""
        labels, _ = self._padded(targets, IGNORED)
        before = self.language_model.prepare_decoder_input_ids_from_labels(labels)
        logits = self.language_model(**encoded.for_decoder(), decoder_input_ids=before, use_cache=False).logits
        losses = cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), ignore_index=IGNORED, reduction="none")
        return losses.view_as(labels).sum(1)

    def first_logits(self, encoded: Encoded) -> Tensor:
        start = torch.full_like(encoded.mask[:, :1], self.language_model.config.decoder_start_token_id)
        return self.language_model(**encoded.for_decoder(), decoder_input_ids=start, use_cache=False).logits[:, 0]

    def generate(self, encoded: Encoded, beams: int, max_tokens: int) -> Tensor:
        """Give the tokens of each likeliest answer, with no length penalty, padded with zeros."""
        t5 = self.language_model.config
        config = GenerationConfig(
            decoder_start_token_id=t5.decoder_start_token_id,
            eos_token_id=t5.eos_token_id,
            pad_token_id=0,
            max_new_tokens=max_tokens,
            **({"num_beams": beams, "length_penalty": 0.0} if beams > 1 else {}),
        )
        return self.language_model.generate(**encoded.for_decoder(), generation_config=config)[:, 1:]

    def _padded(self, rows: Sequence[list[int]], value: int) -> tuple[Tensor, Tensor]:
        ids = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        return ids.to(self.query_tokens.device), mask.long().to(self.query_tokens.device)


def maxsim(queries: Tensor, passages: Tensor) -> Tensor:
    """Score every query against every passage: the sum, over the query's rows, of each one's best match."""
    with torch.autocast(queries.device.type, enabled=False):
        similarity = torch.einsum("qid,pjd->qipj", queries, passages)
        return similarity.masked_fill(~passages.any(-1), -torch.inf).max(-1).values.sum(1)
