"""A frozen vision tower's features of photos, computed once and kept on disk."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image, ImageOps
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from unirvqa_trainer.devices import Devices
from unirvqa_trainer.errors import UserError
from unirvqa_trainer.files import replacing


@dataclass(frozen=True)
class Pixels:
    """How a photo becomes a tower's input. It follows the Go package runtime/photo."""

    size: int
    mean: list[float]
    std: list[float]

    def of(self, path: Path) -> Tensor:
        try:
            with Image.open(path) as file:
                upright = ImageOps.exif_transpose(file)
                if upright.mode == "I;16":  # Pillow would clip it to 8 bits, not scale it
                    upright = upright.point(lambda level: level / 257)
                photo = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
        except (OSError, Image.DecompressionBombError) as error:
            raise UserError(f"reading the photo {path}: {error}") from None
        square = photo.convert("RGB").resize((self.size, self.size), Image.Resampling.BICUBIC)
        levels = torch.frombuffer(bytearray(square.tobytes()), dtype=torch.uint8).view(self.size, self.size, 3)
        return ((levels / 255 - torch.tensor(self.mean)) / torch.tensor(self.std)).permute(2, 0, 1)


@torch.no_grad()
def look(tower: nn.Module, pixels: Pixels, photo: Path) -> Tensor:
    """Give a vector for each patch of a photo."""
    device = next(tower.parameters()).device
    return tower(pixel_values=pixels.of(photo)[None].to(device)).last_hidden_state[0]


class FeatureCache:
    """Files are named by the tower's weights and the photo's bytes, so runs may share a folder."""

    def __init__(
        self, folder: Path, tower: nn.Module, pixels: Pixels, photos: Iterable[Path], devices: Devices
    ) -> None:
        digest = hashlib.sha256(repr(pixels).encode())
        for weight in tower.state_dict().values():
            digest.update(weight.contiguous().numpy().data)
        folder /= digest.hexdigest()[:16]
        self.files = {p: folder / f"{hashlib.sha256(p.read_bytes()).hexdigest()}.safetensors" for p in set(photos)}
        share = sorted(self.files)[devices.rank :: devices.count]
        if missing := [photo for photo in share if not self.files[photo].exists()]:
            tower.to(devices.device).eval()
            for photo in tqdm(missing, "image features", disable=True if devices.rank else None):
                with replacing(self.files[photo]) as draft:
                    save_file({"features": look(tower, pixels, photo).bfloat16().contiguous()}, draft)
            tower.cpu()
        devices.accelerator.wait_for_everyone()

    def __call__(self, photo: Path) -> Tensor:
        return load_file(self.files[photo])["features"].float()
