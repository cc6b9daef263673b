"""BERT, which training leaves as it is. Its states are computed once, and kept on disk."""

import hashlib
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import torch
import transformers as tf
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from unirvqa_trainer.devices import has_bf16
from unirvqa_trainer.errors import UserError
from unirvqa_trainer.files import replacing
from unirvqa_trainer.hub import fetch
from unirvqa_trainer.kbcen.data import Part, Question, View

# As in the Go package runtime/model.
FIELD_TOKENS, NAME_TOKENS = 64, 16
FILES = ["config.json", "model.safetensors", "tokenizer.json", "preprocessor_config.json"]


def folder_of(part: Part, beside: Path = Path()) -> Path:
    if not part.repo:
        return beside / part.path
    return fetch(part.repo, part.revision, [str(Path(part.path, name)) for name in FILES]) / part.path


class Bert:
    def __init__(self, folder: Path, layers: int, device: torch.device) -> None:
        config = tf.BertConfig.from_pretrained(folder)
        if layers > config.num_hidden_layers:
            raise UserError(f"layers is {layers}, and the encoder has {config.num_hidden_layers}")
        config.num_hidden_layers = layers
        self.model = tf.BertModel.from_pretrained(folder, config=config, add_pooling_layer=False).to(device).eval()
        self.tokenizer, self.device = Tokenizer.from_file(str(folder / "tokenizer.json")), device
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a question stays text
        self.width: int = config.hidden_size
        self.limit = min(FIELD_TOKENS, (config.max_position_embeddings - 1) // 3) - 1

    def pieces(self, text: str, limit: int) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids[:limit]

    def row(self, question: Question, view: View) -> list[int]:
        ids = [self.tokenizer.token_to_id("[CLS]")]
        for text in (question.question, view.caption, question.tags):
            ids += [*self.pieces(text, self.limit), self.tokenizer.token_to_id("[SEP]")]
        return ids

    @torch.no_grad()
    def names(self, names: Sequence[str]) -> Tensor:
        """Give each name the direction of the sum of its word pieces."""
        table = self.model.embeddings.word_embeddings.weight
        if not names:
            return table[:0]
        pieces = [self.pieces(name, NAME_TOKENS) for name in names]
        ids = torch.tensor([i for row in pieces for i in row], dtype=torch.long, device=self.device)
        starts = torch.tensor([0, *accumulate(map(len, pieces[:-1]))], device=self.device)
        return normalize(embedding_bag(ids, table, starts, mode="sum"))

    @torch.no_grad()
    def states(self, rows: Sequence[list[int]]) -> list[Tensor]:
        order = sorted(range(len(rows)), key=lambda i: len(rows[i]))
        states: dict[int, Tensor] = {}
        for start in tqdm(range(0, len(order), 32), "BERT", disable=None):
            members = order[start : start + 32]
            ids = pad_sequence([torch.tensor(rows[i]) for i in members], True, -1).to(self.device)
            batch = self.model(input_ids=ids.clamp(min=0), attention_mask=ids >= 0).last_hidden_state
            states |= {i: row[: len(rows[i])] for i, row in zip(members, batch, strict=True)}
        return [states[i] for i in range(len(rows))]

    def cached(self, rows: Sequence[list[int]], folder: Path) -> list[Tensor]:
        """Give the states in bf16. Files are named by the weights and the tokens, so runs may share a folder."""
        if not rows:
            return []
        digest = hashlib.sha256(repr(rows).encode())
        for weight in self.model.parameters():
            digest.update(weight.detach().flatten()[:4096].cpu().numpy().data)
        file = folder / f"{digest.hexdigest()[:16]}.safetensors"
        if not file.exists():
            with torch.autocast(self.device.type, torch.bfloat16, has_bf16()), replacing(file) as draft:
                save_file({"states": torch.cat(self.states(rows)).bfloat16().cpu()}, draft)
        return list(load_file(file)["states"].split([len(row) for row in rows]))
