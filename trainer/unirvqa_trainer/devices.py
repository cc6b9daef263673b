"""Spreads a batch over processes and chunks, with the gradient that the whole batch would give on one device."""

from collections.abc import Callable, Sequence

import torch
from accelerate import Accelerator
from accelerate.utils import AutocastKwargs, broadcast
from torch import Tensor
from torch.nn.functional import pad
from torch.utils.checkpoint import checkpoint


def has_bf16() -> bool:
    """Say whether the hardware has bf16 products. Emulated, they are several times slower than fp32."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Devices:
    """The processes of a run. Each draws the same batches and computes the same losses."""

    def __init__(self, precision: str, chunk: int) -> None:
        self.bf16 = has_bf16() if precision == "auto" else precision == "bf16"
        # A weight's cached cast, if made while generating, would carry no gradient afterwards.
        uncached = AutocastKwargs(cache_enabled=False)
        self.accelerator = Accelerator(mixed_precision="bf16" if self.bf16 else "no", kwargs_handlers=[uncached])
        self.device, self.chunk = self.accelerator.device, chunk
        self.rank: int = self.accelerator.process_index
        self.count: int = self.accelerator.num_processes

    def spread[Item](self, function: Callable[[list[Item]], tuple[Tensor, ...]], items: Sequence[Item]) -> list[Tensor]:
        """Apply a function to all items, and give its outputs with a row for each, padded with zeros.

        A process runs the function on its share, a chunk at a time; gradients flow into those rows only.
        With several chunks, only the outputs are kept. The backward pass finds their gradients, then runs
        each chunk again with the same dropout. That is gradient caching: a loss may compare all rows with
        each other, yet memory holds the activations of one chunk.
        """
        mine = list(range(self.rank, len(items), self.count))
        share = [items[i] for i in mine] or [items[0]]  # an idle process still needs the outputs' shapes
        size = self.chunk or len(share)
        chunks = [share[start : start + size] for start in range(0, len(share), size)]
        if len(chunks) > 1 and torch.is_grad_enabled():
            anchor = torch.empty(0, device=self.device)  # tells checkpoint which device's dropout to replay
            outputs = [checkpoint(lambda c, _: function(c), chunk, anchor, use_reentrant=False) for chunk in chunks]
        else:
            outputs = [function(chunk) for chunk in chunks]
        return [self._gather(join(parts), mine, len(items)) for parts in zip(*outputs, strict=True)]

    def _gather(self, rows: Tensor, mine: list[int], total: int) -> Tensor:
        if self.count == 1:
            return rows
        if rows.ndim > 1:
            rows = widen(rows, int(self.accelerator.gather(torch.tensor([rows.shape[1]], device=self.device)).max()))
        index = torch.tensor(mine, dtype=torch.long, device=self.device)
        own = rows.new_zeros(total, *rows.shape[1:]).index_copy(0, index, rows[: len(mine)])
        return self.accelerator.reduce(own.detach(), "sum").index_copy(0, index, rows[: len(mine)])

    def agree(self, weights: list[Tensor]) -> None:
        """Give every process the first one's values."""
        for weight in weights:
            weight.data.copy_(broadcast(weight.data))

    def sum_gradients(self, gradients: list[Tensor]) -> None:
        if self.count > 1:
            total = self.accelerator.reduce(torch.cat([g.flatten() for g in gradients]), "sum")
            for gradient, part in zip(gradients, total.split([g.numel() for g in gradients]), strict=True):
                gradient.copy_(part.view_as(gradient))


def widen(rows: Tensor, length: int) -> Tensor:
    """Pad the second dimension with zeros."""
    return pad(rows, [0, 0] * (rows.ndim - 2) + [0, length - rows.shape[1]])


def join(parts: Sequence[Tensor]) -> Tensor:
    """Concatenate batches whose second dimensions may differ."""
    if parts[0].ndim == 1:
        return torch.cat(list(parts))
    length = max(part.shape[1] for part in parts)
    return torch.cat([widen(part, length) for part in parts])
