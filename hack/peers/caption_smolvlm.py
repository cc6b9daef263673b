"""Caption photos with SmolVLM, to hold a kbcen model's own captions against.

    python hack/peers/caption_smolvlm.py CAPTIONS.jsonl QUESTIONS.jsonl...

It appends a row for each photo that CAPTIONS.jsonl lacks, and needs the trainer's packages.
"""

import json
import sys
from pathlib import Path

import torch
import transformers as tf
from unirvqa_trainer.devices import has_bf16
from unirvqa_trainer.features import Pixels
from unirvqa_trainer.hub import fetch

MODEL, REVISION = "HuggingFaceTB/SmolVLM-256M-Instruct", "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"
# Its chat template, for one photo that is not split into tiles.
IMAGE = "<fake_token_around_image><global-img>" + 64 * "<image>" + "<fake_token_around_image>"
PROMPT = f"<|im_start|>User:{IMAGE}Describe the image in one short sentence.<end_of_utterance>\nAssistant:"
BATCH = 8


def photos_in(path: Path) -> list[Path]:
    lines = path.read_text().splitlines() if path.exists() else []
    return [(path.parent / json.loads(line)["image"]).resolve() for line in lines]


def main(captions: Path, questions: list[Path]) -> None:
    photos = sorted({photo for path in questions for photo in photos_in(path)} - set(photos_in(captions)))
    if not photos:
        return
    dtype, pixels = torch.bfloat16 if has_bf16() else torch.float32, Pixels(512, [0.5] * 3, [0.5] * 3)
    folder = fetch(MODEL, REVISION, ["*.json", "*.safetensors"])
    model = tf.AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype)
    tokenizer = tf.AutoTokenizer.from_pretrained(folder)
    for start in range(0, len(photos), BATCH):
        batch = photos[start : start + BATCH]
        text = tokenizer([PROMPT] * len(batch), add_special_tokens=False, return_tensors="pt")
        images = torch.stack([pixels.of(photo) for photo in batch])[:, None].to(dtype)
        written = model.generate(**text, pixel_values=images, max_new_tokens=30, do_sample=False)
        texts = tokenizer.batch_decode(written[:, text["input_ids"].shape[1] :], skip_special_tokens=True)
        with captions.open("a") as out:
            for photo, caption in zip(batch, texts, strict=True):
                out.write(json.dumps({"image": str(photo), "caption": caption.strip()}) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
