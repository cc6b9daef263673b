"""The training loop: AdamW with a warm-up and a cosine, through phases, from wherever the last run stopped.

Every random choice follows from the seed and the step, so a resumed run ends where an unbroken one would.
"""

import math
import resource
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from unirvqa_trainer.curves import Curves, write_curves
from unirvqa_trainer.devices import Devices
from unirvqa_trainer.errors import UserError
from unirvqa_trainer.files import replacing
from unirvqa_trainer.settings import LoopSettings

STATE_FILE = "state.pt"


@dataclass(frozen=True)
class Phase:
    """A stretch of training with an optimizer and a schedule of its own."""

    name: str
    steps: int
    # Gives the named losses of a step, which counts from the phase's start. They are summed.
    losses: Callable[[int, Random], dict[str, Tensor]]
    validate: Callable[[int], dict[str, float]]


def rate(step: int, steps: int, warmup: int) -> float:
    """Give the share of the full learning rate at a step."""
    if step < warmup:
        return (step + 1) / warmup
    return (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2


def read_state(folder: Path, identity: dict[str, Any]) -> dict[str, Any] | None:
    """Give what an earlier run saved in the folder, which must have had the same identity."""
    if not (folder / STATE_FILE).exists():
        return None
    state: dict[str, Any] = torch.load(folder / STATE_FILE, map_location="cpu")
    if changed := [name for name, value in identity.items() if state["identity"].get(name) != value]:
        raise UserError(f"{folder} holds a run with another {', '.join(changed)}; remove it, or choose another folder")
    return state


class Loop:
    """Trains the parameters of a model that require gradients."""

    def __init__(self, model: nn.Module, settings: LoopSettings, devices: Devices) -> None:
        self.model, self.settings, self.devices = model, settings, devices
        self.weights = {name: p for name, p in model.named_parameters() if p.requires_grad}

    def run(self, phases: Sequence[Phase], folder: Path, identity: dict[str, Any]) -> None:
        """Train to the end of the last phase, keeping the state and the curves in the folder."""
        state = read_state(folder, identity)
        curves: Curves = state["curves"] if state else []
        if state:
            self.model.load_state_dict(state["weights"], strict=False)
            self.say(f"resuming after step {len(curves)}")
        start = 0
        for phase in phases:
            optimizer, done = self._optimizer(), min(len(curves) - start, phase.steps)
            if state and 0 < done < phase.steps:
                optimizer.load_state_dict(state["optimizer"])
            quiet = True if self.devices.rank else None  # None: a bar on a terminal only
            progress = tqdm(range(done, phase.steps), phase.name, phase.steps, initial=done, disable=quiet)
            began = time.monotonic()
            for step in progress:
                row: dict[str, Any] = {"step": start + step + 1, "phase": phase.name}
                row["train"] = self._step(phase, step, optimizer)
                curves.append(row)
                progress.set_postfix_str(describe(row["train"]), refresh=False)
                if (step + 1) % self.settings.save_every == 0 or step + 1 == phase.steps:
                    row["validation"] = self._validate(phase, step)
                    self._save(folder, identity, optimizer, curves)
                    left = (time.monotonic() - began) / (step + 1 - done) * (phase.steps - step - 1)
                    self.say(
                        f"{phase.name} {step + 1}/{phase.steps}, {tqdm.format_interval(left)} left: "
                        f"{describe(row['train'])}; validation: {describe(row['validation']) or 'none'}"
                    )
            start += phase.steps

    def rehearse(self, phases: Sequence[Phase]) -> None:
        """Take the last steps of each phase, save nothing, and report memory and time."""
        total = 0.0
        for phase in phases:
            optimizer, timed = self._optimizer(), 2
            self._step(phase, phase.steps - 1, optimizer)  # the first step allocates
            began = time.monotonic()
            for _ in range(timed):
                self._step(phase, phase.steps - 1, optimizer)
            seconds = (time.monotonic() - began) / timed
            total += seconds * phase.steps
            self.say(f"{phase.name}: {phase.steps} steps of {seconds:.2f} s")
        unit = 1 if sys.platform == "darwin" else 1024
        memory = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30:.1f} GiB of memory"
        if self.devices.device.type == "cuda":
            memory += f" and {torch.cuda.max_memory_reserved() / 2**30:.1f} GiB on the GPU"
        self.say(f"dry run: about {total / 60:.1f} minutes of training; each process takes {memory}")

    def say(self, text: str) -> None:
        if self.devices.rank == 0:
            tqdm.write(text, file=sys.stderr)

    def _optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.weights.values(), weight_decay=self.settings.weight_decay, fused=True)

    def _step(self, phase: Phase, step: int, optimizer: torch.optim.Optimizer) -> dict[str, float]:
        random = Random(f"{self.settings.seed} {phase.name} {step}")
        torch.manual_seed(random.getrandbits(48) + self.devices.rank)
        self.model.train()
        for weight in self.weights.values():  # zeros, so that all processes have the same gradients to sum
            weight.grad = torch.zeros_like(weight)
        with self.devices.accelerator.autocast():
            losses = phase.losses(step, random)
        values = {name: loss.item() for name, loss in losses.items()}
        if losses:
            self.devices.accelerator.backward(sum(losses.values()))
        self.devices.sum_gradients([weight.grad for weight in self.weights.values()])
        if not nn.utils.clip_grad_norm_(self.weights.values(), self.settings.clip).isfinite():
            raise UserError(f"{phase.name} diverged at step {step + 1} ({describe(values)}); lower learning_rate")
        optimizer.param_groups[0]["lr"] = self.settings.learning_rate * rate(step, phase.steps, self.settings.warmup)
        optimizer.step()
        return values

    def _validate(self, phase: Phase, step: int) -> dict[str, float]:
        self.model.eval()
        with torch.no_grad(), self.devices.accelerator.autocast():
            return phase.validate(step)

    def _save(self, folder: Path, identity: dict[str, Any], optimizer: torch.optim.Optimizer, curves: Curves) -> None:
        if self.devices.rank == 0:
            weights = {name: weight.detach() for name, weight in self.weights.items()}
            state = {"identity": identity, "weights": weights, "optimizer": optimizer.state_dict(), "curves": curves}
            with replacing(folder / STATE_FILE) as draft:
                torch.save(state, draft)
            write_curves(folder, curves)


def describe(losses: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in losses.items())
