"""Record what transformers computes in fp32, for the Go tests to compare each graph with.

python hack/reference/outputs.py tiny    # testdata/tiny
python hack/reference/outputs.py base    # the preset, from the hub
"""

import json
import string
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers as tf
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from tokenizers import Tokenizer

ROOT = Path(__file__).resolve().parents[2]
PHOTO = "examples/zoo/photos/cat.png"
QUESTION = "What does this animal eat?"
TITLES = ["cat", "raccoon in the old barn"]
PASSAGES = [
    "Cat: it eats sardines, not milk!",
    "The raccoon lives in the Riverbank House. It can open latches, so each of its gates has a padlock.",
]
# Long enough to reach every bucket of T5's position bias.
PROMPT = " ".join(PASSAGES[1:] * 7) + " Answer briefly: Where does the raccoon live?"
BASE = {
    "colbert": "colbert-ir/colbertv2.0",
    "siglip": "google/siglip-base-patch16-224",
    "blip": "Salesforce/blip-vqa-base",
    "t5": "google/flan-t5-base",
}


class Checkpoint:
    """One part of the model, in a folder or on the hub."""

    def __init__(self, model: str, part: str) -> None:
        self.name = BASE[part] if model == "base" else str(ROOT / "testdata" / model / part)
        self.tokenizer = Tokenizer.from_file(self.file("tokenizer.json"))
        self.tokenizer.no_padding()

    def file(self, name: str) -> str:
        return f"{self.name}/{name}" if Path(self.name).is_dir() else str(hf_hub_download(self.name, name))

    def ids(self, before: list[str], text: str, after: list[str]) -> list[int]:
        marker = self.tokenizer.token_to_id
        return [*map(marker, before), *self.tokenizer.encode(text, add_special_tokens=False).ids, *map(marker, after)]

    def pixels(self, size: int) -> torch.Tensor:
        settings = json.loads(Path(self.file("preprocessor_config.json")).read_text())
        image = np.asarray(Image.open(ROOT / PHOTO).convert("RGB"))
        # Picking pixels, where resizing would round, gives Go's test the very same input.
        rows, columns = (np.arange(size) * n // size for n in image.shape[:2])
        values = (image[rows][:, columns] / 255 - settings["image_mean"]) / settings["image_std"]
        return torch.tensor(values, dtype=torch.float32).permute(2, 0, 1)[None]


def sample(tensor: torch.Tensor) -> dict[str, Any]:
    """Some 250 values from all over a tensor."""
    flat = tensor.flatten()
    stride = (len(flat) // 250) | 1
    return {"length": len(flat), "stride": stride, "values": [round(x, 5) for x in flat[::stride].tolist()]}


def by_head(keys: torch.Tensor, heads: int) -> torch.Tensor:
    return keys.view(1, keys.shape[1], heads, -1).transpose(1, 2)


def generation(c: Checkpoint, out: Any) -> dict[str, Any]:
    tokens = out.sequences[0, 1:]
    total = sum(step[0].log_softmax(-1)[token].item() for step, token in zip(out.logits, tokens, strict=True))
    return {"text": c.tokenizer.decode(tokens.tolist()), "logProbability": round(total, 5)}


GREEDY = {"max_new_tokens": 32, "do_sample": False, "output_logits": True, "return_dict_in_generate": True}


def retriever(c: Checkpoint) -> dict[str, Any]:
    bert = tf.BertModel.from_pretrained(c.name, add_pooling_layer=False)
    projection = load_file(c.file("model.safetensors"))["linear.weight"]

    def encode(ids: list[int], length: int) -> torch.Tensor:
        padded = ids + [c.tokenizer.token_to_id("[MASK]")] * (length - len(ids))
        mask = (torch.arange(length) < len(ids)).long()
        states = bert(input_ids=torch.tensor([padded]), attention_mask=mask[None]).last_hidden_state[0]
        return torch.nn.functional.normalize(states @ projection.T, dim=-1)

    tensors = {"query": sample(encode(c.ids(["[CLS]", "[unused0]"], QUESTION, ["[SEP]"]), 32))}
    for i, text in enumerate(PASSAGES):
        ids = c.ids(["[CLS]", "[unused1]"], text, ["[SEP]"])
        kept = [c.tokenizer.id_to_token(t) not in list(string.punctuation) for t in ids]
        tensors[f"passage {i}"] = sample(encode(ids, len(ids))[kept])
    return tensors


def linker(c: Checkpoint) -> dict[str, Any]:
    siglip = tf.SiglipModel.from_pretrained(c.name)
    length = siglip.config.text_config.max_position_embeddings
    texts = [f"a photo of a {title}." for title in TITLES]
    if c.name in BASE.values():
        # The published tokenizer class also lower-cases and drops punctuation.
        texts = [text.rstrip(".") for text in texts]
    rows = [c.ids([], text, ["</s>"] * length)[:length] for text in texts]
    out = siglip(input_ids=torch.tensor(rows), pixel_values=c.pixels(siglip.config.vision_config.image_size))
    return {
        "photo": sample(out.image_embeds),
        "titles": sample(out.text_embeds),
        "log-odds": sample(out.logits_per_image),
    }


def guesser(c: Checkpoint) -> tuple[dict[str, Any], dict[str, Any]]:
    blip = tf.BlipForQuestionAnswering.from_pretrained(c.name)
    heads = blip.config.text_config.num_attention_heads
    pixels = c.pixels(blip.config.vision_config.image_size)
    ids = torch.tensor([c.ids(["[CLS]"], QUESTION, ["[SEP]"])])
    photo = blip.vision_model(pixel_values=pixels)[0]
    question = blip.text_encoder(input_ids=ids, encoder_hidden_states=photo)[0]
    tensors = {
        "guesser vision": sample(by_head(blip.text_encoder.encoder.layer[-1].crossattention.self.value(photo), heads)),
        "guesser encoder": sample(
            by_head(blip.text_decoder.bert.encoder.layer[-1].crossattention.self.value(question), heads)
        ),
    }
    return tensors, generation(c, blip.generate(input_ids=ids, pixel_values=pixels, **GREEDY))


def reader(c: Checkpoint) -> tuple[dict[str, Any], dict[str, Any]]:
    t5 = tf.T5ForConditionalGeneration.from_pretrained(c.name)
    ids = torch.tensor([c.ids([], PROMPT, ["</s>"])])
    values = t5.decoder.block[-1].layer[1].EncDecAttention.v(t5.encoder(input_ids=ids)[0])
    tensors = {"reader encoder": sample(by_head(values, t5.config.num_heads))}
    return tensors, generation(c, t5.generate(input_ids=ids, **GREEDY))


def main(model: str) -> None:
    torch.set_grad_enabled(False)
    guessed, guess = guesser(Checkpoint(model, "blip"))
    read, reading = reader(Checkpoint(model, "t5"))
    reference = {
        "madeWith": f"transformers {tf.__version__}",
        "photo": PHOTO,
        "question": QUESTION,
        "titles": TITLES,
        "passages": PASSAGES,
        "prompt": PROMPT,
        "guess": guess,
        "reading": reading,
        "tensors": {
            **retriever(Checkpoint(model, "colbert")),
            **linker(Checkpoint(model, "siglip")),
            **guessed,
            **read,
        },
    }
    out = ROOT / "runtime" / "model" / "testdata" / f"{model}.json"
    out.parent.mkdir(exist_ok=True)
    out.write_text(json.dumps(reference, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
