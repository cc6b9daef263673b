"""DoRA adapters, from PEFT, and which other parts are trained in full."""

from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from peft.tuners.lora.variants import DoraLinearVariant
from torch import Tensor, nn
from torch.nn.functional import linear

from unirvqa_trainer.unified.bases import SMALL
from unirvqa_trainer.unified.network import Network

ADAPTER = "default"


class QuickDora(DoraLinearVariant):
    """PEFT's DoRA, which would build each adapted matrix at every call only to take its rows' norms.

    This one takes the norms that `measure` left, so call that whenever the adapters have changed.
    """

    @staticmethod
    def forward(module: Any, active_adapter: str, x: Tensor, result: Tensor, **kwargs: Any) -> Tensor:
        bias = module.get_base_layer().bias
        low = linear(x, module.lora_A[ADAPTER].weight) * module.scaling[ADAPTER]
        adapted = linear(low, module.lora_B[ADAPTER].weight).add_(result)
        scale = (module.lora_magnitude_vector[ADAPTER].weight / module.norms).to(result.dtype)
        return adapted * scale if bias is None else (adapted - bias) * scale + bias


@torch.no_grad()  # DoRA treats the norms as constants
def measure(network: Network) -> None:
    """Find the norm of each adapted row.

    For rows w of the frozen matrix and b of B, |w + bA|² = |w|² + b·(2wAᵀ + bAAᵀ).
    """
    for layer in network.modules():
        if isinstance(layer, LoraLayer):
            w, a = layer.get_base_layer().weight, layer.lora_A[ADAPTER].weight
            b = layer.lora_B[ADAPTER].weight * layer.scaling[ADAPTER]
            layer.norms = (layer.squares + (b * (2 * linear(w, a.to(w.dtype)) + b @ linear(a, a))).sum(1)).sqrt()


def adapt(network: Network, rank: int, alpha: int) -> None:
    """Freeze what was pre-trained, and put an adapter on each linear layer of it but the vision tower's."""
    fresh = network.family == SMALL
    adapted = ("language_model.",) if fresh else ("language_model.", "qformer.")
    targets = [name for name, m in network.named_modules() if isinstance(m, nn.Linear) and name.startswith(adapted)]
    inject_adapter_in_model(
        LoraConfig(r=rank, lora_alpha=alpha, use_dora=True, target_modules=targets), network, ADAPTER
    )
    for part in [
        network.head,
        network.language_projection,
        *([network.qformer, network.query_tokens] if fresh else []),
    ]:
        part.requires_grad_(True)


def quicken(network: Network, bf16: bool) -> None:
    """Ready the adapted layers for training. With bf16, their frozen matrices are held in it."""
    for layer in network.modules():
        if isinstance(layer, LoraLayer):
            weight = layer.get_base_layer().weight
            layer.register_buffer("squares", weight.square().sum(1), persistent=False)
            layer.lora_variant[ADAPTER], layer.cast_input_dtype_enabled = QuickDora(), False
            if bf16:
                weight.data = weight.data.bfloat16()


def merge(network: Network) -> None:
    """Fold the adapters into the weights, and remove them."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, LoraLayer):
            layer.merge()
            network.set_submodule(name, layer.get_base_layer())
