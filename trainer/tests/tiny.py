"""Tiny bases of the three families, and a small dataset about the photos in examples/zoo."""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
import transformers as tf
from unirvqa_trainer.unified.bases import BLIP2, INSTRUCTBLIP, SMALL

ROOT = Path(__file__).resolve().parents[2]
TINY, PHOTOS = ROOT / "testdata" / "tiny", ROOT / "examples" / "zoo" / "photos"
PROGRAM = ROOT / "bin" / "unirvqa"
FAMILIES = [SMALL, BLIP2, INSTRUCTBLIP]

# The photo, the question, its answer, and the fact that supports it.
ROWS = [
    ("cat.png", "What does this animal eat?", "meat", "The cat eats meat"),
    ("cat.png", "What does this animal hunt?", "mice", "A cat hunts mice"),
    ("cat.png", "When does it sleep?", "day", "The cat sleeps in the day"),
    ("raccoon.jpg", "What does this animal eat?", "fruit", "The raccoon eats fruit"),
    ("raccoon.jpg", "Where is it from?", "America", "The raccoon is from America"),
    ("raccoon.jpg", "When is it awake?", "night", "A raccoon is awake at night"),
    ("coffee.png", "What is it made from?", "beans", "Coffee is made from beans"),
    ("coffee.png", "What is in the cup?", "coffee", "A cup holds coffee"),
    ("rocket.jpg", "Where does it go?", "space", "A rocket goes to space"),
    ("rocket.jpg", "What does it burn?", "fuel", "The rocket burns fuel"),
]
OTHER_FACTS = ["The giraffe eats leaves", "A penguin eats fish", "The penguin is a bird", "A giraffe is tall"]


def write_lines(path: Path, rows: list[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def questions() -> list[dict[str, Any]]:
    return [
        {"id": f"q{i}", "image": str(PHOTOS / photo), "question": question, "answers": [answer], "relevant": [f"f{i}"]}
        for i, (photo, question, answer, _) in enumerate(ROWS)
    ]


def facts() -> list[dict[str, Any]]:
    return [{"id": f"f{i}", "text": text} for i, text in enumerate([row[3] for row in ROWS] + OTHER_FACTS)]


def base(family: str, folder: Path) -> dict[str, Any]:
    """Give the settings that name a family's base, which is written under the folder if need be."""
    if family == SMALL:
        return {"base": str(TINY / "t5"), "vision": str(TINY / "siglip"), "words": 2, "qformer": {"width": 32}}
    torch.manual_seed(0)
    t5 = tf.T5ForConditionalGeneration.from_pretrained(TINY / "t5")
    stack = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
    words = len(json.loads((TINY / "colbert" / "tokenizer.json").read_text())["model"]["vocab"])
    kind = tf.Blip2ForConditionalGeneration if family == BLIP2 else tf.InstructBlipForConditionalGeneration
    config = kind.config_class(
        vision_config={**stack, "image_size": 32, "patch_size": 8},
        qformer_config={**stack, "vocab_size": words},
        text_config=t5.config,
        num_query_tokens=4,
    )
    model = kind(config)
    model.language_model.load_state_dict(t5.state_dict())
    # As in Flan-T5, the output head is not the embeddings.
    model.language_model.lm_head.weight = torch.nn.Parameter(t5.shared.weight.detach().clone())
    with torch.no_grad():
        for parameter in model.parameters():  # off their initial values, so that a misplaced bias or gain shows
            parameter.add_(0.05 * torch.randn_like(parameter))
    folder /= family
    model.save_pretrained(folder)
    (folder / "qformer_tokenizer").mkdir()
    shutil.copy(TINY / "colbert" / "tokenizer.json", folder / "qformer_tokenizer")
    shutil.copy(TINY / "t5" / "tokenizer.json", folder)
    shutil.copy(TINY / "siglip" / "preprocessor_config.json", folder)
    return {"base": str(folder)}
