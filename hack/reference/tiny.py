"""Write testdata/tiny: four tiny checkpoints of the families in the preset base.

The weights are random. The two generators then take a few training steps on
random pairs, only so that their answers end after a word or two.

    python hack/reference/tiny.py && python hack/reference/outputs.py tiny
"""

import json
import string
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers as tf
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

ROOT = Path(__file__).resolve().parents[2]
OUT = ROOT / "testdata" / "tiny"
STACK: dict[str, Any] = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
VISION: dict[str, Any] = {**STACK, "image_size": 32, "patch_size": 8}
CHARACTERS = list(string.ascii_lowercase + string.digits)


def words() -> list[str]:
    """The words of the zoo example, and of questions about it."""
    text = " ".join(p.read_text() for p in (ROOT / "examples" / "zoo" / "knowledge").glob("*.md"))
    text += " what does animal eat picture shows photo answer briefly yes no"
    found = text.lower().translate(str.maketrans("", "", string.punctuation)).split()
    return sorted({w for w in found if len(w) > 1})


def wordpiece() -> Tokenizer:
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = [*special, "[unused0]", "[unused1]", *string.punctuation, *CHARACTERS]
    pieces += ["##" + c for c in CHARACTERS] + words()
    tokenizer = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(special)
    return tokenizer


def unigram() -> Tokenizer:
    special = ["<pad>", "</s>", "<unk>"]
    pieces = [(p, 0.0) for p in special]
    pieces += [(c, -8.0) for c in "▁" + string.ascii_letters + string.digits + string.punctuation]
    pieces += [("▁" + w, -4.0) for w in words()]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=2))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens(special)
    return tokenizer


def scramble(model: Any) -> Any:
    """Move every parameter off its initial value, so that a misplaced bias or gain shows."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    return model.eval()


def shorten(model: Any, vocabulary: int, loss: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]) -> None:
    """Train model to answer with one of a few words and then stop."""
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-3)
    for _ in range(400):
        text = torch.randint(vocabulary, (16, 6))
        optimizer.zero_grad()
        loss(text, vocabulary - 1 - text[:, -1:] % 12).backward()
        optimizer.step()


def column(value: int) -> torch.Tensor:
    return torch.full((16, 1), value)


def save(name: str, model: Any, tokenizer: Tokenizer, *, image: bool = False) -> None:
    model.save_pretrained(OUT / name)
    (OUT / name / "generation_config.json").unlink(missing_ok=True)
    tokenizer.save(str(OUT / name / "tokenizer.json"), pretty=False)
    if image:
        settings = {"image_mean": [0.48, 0.46, 0.41], "image_std": [0.27, 0.26, 0.28]}
        (OUT / name / "preprocessor_config.json").write_text(json.dumps(settings) + "\n")


def main() -> None:
    torch.manual_seed(0)
    bert, sentencepiece = wordpiece(), unigram()
    n, m = bert.get_vocab_size(), sentencepiece.get_vocab_size()

    colbert = scramble(tf.BertModel(tf.BertConfig(vocab_size=n, **STACK), add_pooling_layer=False))
    save("colbert", colbert, bert)
    weights = {"bert." + k: v for k, v in colbert.state_dict().items()}
    save_file({**weights, "linear.weight": torch.randn(32, 32)}, OUT / "colbert" / "model.safetensors")

    text = {**STACK, "vocab_size": m, "max_position_embeddings": 16, "bos_token_id": None, "eos_token_id": 1}
    siglip = scramble(tf.SiglipModel(tf.SiglipConfig(text_config=text, vision_config=VISION)))
    siglip.logit_scale.data.fill_(1.0)
    siglip.logit_bias.data.fill_(-3.0)
    save("siglip", siglip, sentencepiece, image=True)

    text = {**STACK, "vocab_size": n + 1, "max_position_embeddings": 64, "bos_token_id": n, "sep_token_id": 3}
    blip = scramble(tf.BlipForQuestionAnswering(tf.BlipConfig(text_config=text, vision_config=VISION)))

    def guess(text: torch.Tensor, word: torch.Tensor) -> Any:
        labels = torch.cat([column(n), word, column(3)], dim=1)
        return blip(input_ids=text, pixel_values=torch.randn(16, 3, 32, 32), labels=labels).loss

    shorten(blip, n, guess)
    save("blip", blip, bert, image=True)

    shape = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 2}
    config = tf.T5Config(vocab_size=m, feed_forward_proj="gated-gelu", decoder_start_token_id=0, **shape)
    t5 = scramble(tf.T5ForConditionalGeneration(config))
    shorten(t5, m, lambda text, word: t5(input_ids=text, labels=torch.cat([word, column(1)], dim=1)).loss)
    save("t5", t5, sentencepiece)

    parts = {"retriever": "colbert", "linker": "siglip", "guesser": "blip", "reader": "t5"}
    recipe = {"architecture": "composed", **{role: {"path": name} for role, name in parts.items()}}
    (OUT / "unirvqa.json").write_text(json.dumps(recipe, indent=2) + "\n")


if __name__ == "__main__":
    main()
