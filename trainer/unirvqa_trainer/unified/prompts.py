"""Lays out the encoder's inputs, token for token as serving does."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer

from unirvqa_trainer.unified.settings import FIELD, Serving

IMAGE = -1  # stands for one image vector among token ids
TOKENIZER = "tokenizer.json"
QFORMER_TOKENIZER = "qformer_tokenizer/tokenizer.json"


@dataclass(frozen=True)
class Query:
    question: str
    photo: Path | None
    shows: list[str]


@dataclass(frozen=True)
class Prompt:
    ids: list[int]
    photo: Path | None = None
    instruction: list[int] | None = None  # the question as InstructBLIP's Q-Former reads it


class Vocabulary:
    """A tokenizer for users' text, in which "</s>" is four characters and no control token."""

    def __init__(self, path: Path) -> None:
        self.whole = Tokenizer.from_file(str(path))
        file = json.loads(self.whole.to_str())
        if file["model"]["type"] == "Unigram":
            special = {token["content"] for token in file["added_tokens"]}
            # No piece with a space is ever found, since spaces are replaced before the search.
            file["model"]["vocab"] = [[f" {p}" if p in special else p, score] for p, score in file["model"]["vocab"]]
        plain = Tokenizer.from_str(json.dumps(file | {"added_tokens": [], "truncation": None, "padding": None}))
        self.encode = lru_cache(1 << 14)(lambda text: plain.encode(text.strip(), add_special_tokens=False).ids)

    def id(self, token: str) -> int:
        return int(self.whole.token_to_id(token))

    def decode(self, ids: list[int]) -> str:
        return str(self.whole.decode(ids, skip_special_tokens=True)).strip()

    def verdicts(self) -> tuple[int, int]:
        """Give the first tokens in which "correct" and "incorrect" differ. For T5 these are the whole words."""
        return next((a, b) for a, b in zip(self.encode("correct"), self.encode("incorrect"), strict=False) if a != b)


class Prompter:
    """Makes prompts with the tokenizers in a folder."""

    def __init__(self, folder: Path, serving: Serving, image_vectors: int, instructed: bool) -> None:
        self.serving, self.image_vectors = serving, image_vectors
        self.vocabulary = Vocabulary(folder / TOKENIZER)
        self.instructions = Vocabulary(folder / QFORMER_TOKENIZER) if instructed else None
        self.end = self.vocabulary.id("</s>")

    def query(self, query: Query) -> Prompt:
        return self._about(self.serving.layouts.query, query)

    def passage(self, text: str) -> Prompt:
        return Prompt(self._lay_out(self.serving.layouts.passage, {"passage": text}, 0))

    def read(self, query: Query, passage: str) -> Prompt:
        return self._about(self.serving.layouts.read, query, passage=passage)

    def reflect(self, query: Query, answer: str) -> Prompt:
        return self._about(self.serving.layouts.reflect, query, answer=answer)

    def target(self, answer: str) -> list[int]:
        return [*self._field("answer", answer), self.end][: self.serving.max_tokens.answer]

    def _about(self, layout: str, query: Query, **fields: str) -> Prompt:
        question = " ".join(query.question.split())
        fields |= {"question": question, "shows": ", ".join(query.shows[: self.serving.words])}
        ids = self._lay_out(layout, fields, self.image_vectors if query.photo else 0)
        if not self.instructions:
            return Prompt(ids, query.photo)
        words = self.instructions.encode(question)[: self.serving.max_tokens.question]
        return Prompt(ids, query.photo, [self.instructions.id("[CLS]"), *words, self.instructions.id("[SEP]")])

    def _lay_out(self, layout: str, fields: dict[str, str], image_vectors: int) -> list[int]:
        ids: list[int] = []
        for i, piece in enumerate(FIELD.split(layout)):
            if i % 2 == 0:
                ids += self.vocabulary.encode(piece)
            elif piece == "image":
                ids += [IMAGE] * image_vectors
            else:
                ids += self._field(piece, fields[piece])
        return [*ids, self.end]

    def _field(self, name: str, text: str) -> list[int]:
        ids: list[int] = self.vocabulary.encode(text.lower() if self.serving.lowercase else text)
        return ids[: getattr(self.serving.max_tokens, name)]
