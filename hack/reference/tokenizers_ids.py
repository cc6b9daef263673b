"""Write the ids that transformers gives, for the tests of runtime/tokenizer.

    python hack/reference/tokenizers_ids.py tiny    # also trains the small tokenizers
    python hack/reference/tokenizers_ids.py real    # the tokenizers of the preset `base`

To compare on other text, given as a JSON list of strings:

    python hack/reference/tokenizers_ids.py real --texts FILE --out DIR
    go test -tags real ./runtime/tokenizer -run Real -reference DIR
"""

import argparse
import io
import json
import random
import re
import string
import tempfile
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers
import transformers
from sentencepiece import sentencepiece_model_pb2

TESTDATA = Path(__file__).resolve().parents[2] / "runtime/tokenizer/testdata"

REAL = {
    "blip": "Salesforce/blip-vqa-base",
    "colbert": "colbert-ir/colbertv2.0",
    "flan-t5": "google/flan-t5-base",
    "siglip": "google/siglip-base-patch16-224",
}

PROSE = [
    "What does this animal eat?",
    "The red panda (Ailurus fulgens) eats bamboo, eggs & berries; it weighs 3.2-15 kg.",
    "It's the keeper's job: they're sure we don't feed it, and I do not, either!",
    "Torque the M8x1.25 bolt to 24 N\u00b7m +/- 10% at 20 \u00b0C, then wait 1,000 s.",
    "AC/DC <live> {1992} [remaster] #1 @home $5 ^_^ `quoted` a|b ~c\\d = e*f",
    "see https://example.org/a_b?c=d&e=f#g or write to zoo@example.org",
    "Caf\u00e9 na\u00efve \u00c5ngstr\u00f6m fa\u00e7ade Stra\u00dfe \u0141\u00f3d\u017a Vi\u1ec7t",
    "\u201cQuotes\u201d, \u2018more\u2019 \u2014 dashes \u2013 and\u2026 \u00bfqu\u00e9? \u00abs\u00ed\u00bb",
]

ODDITIES = [
    "",
    " ",
    " \t\r\n ",
    "  leading, inner   and trailing  ",
    "line one\nline two\r\nline three\n\n",
    "no\u00a0break\u2009thin\u3000wide\u2028line\u0085next\u1680ogham",
    "zero\u200bwidth\u200djoin\ufeffmark\u00adsoft\u202eturn",
    "nul\x00bell\x07escape\x1bunit\x1fdelete\x7fprivate\ue000lost\ufffd",
    "Cafe\u0301 Vie\u0323\u0302t a\u0301\u0302\u0303\u0304 \u0301alone",
    "\u0130stanbul I\u0131 \u039f\u0394\u03a5\u03a3\u03a3\u0395\u03a5\u03a3 \u01c5",
    "\uff26\uff55\uff4c\uff4c \ufb01ne \u00bd x\u00b2 \u2122 \u2167 \u338f \uff21\u0301",
    "\u5c0f\u718a\u732b\u5403\u7af9\u5b50\u3002mixed\u6f22\u5b57text \U00020bb7",
    "\u30ec\u30c3\u30b5\u30fc\u30d1\u30f3\u30c0 \uff8a\uff9f\uff9d\uff80\uff9e",
    "\ud55c\uad6d\uc5b4 \u1112\u1161\u11ab",
    "\u041f\u0430\u043d\u0434\u0430 \u0628\u0627\u0646\u062f\u0627 \u092a\u093e\u0902\u0921\u093e",
    "\U0001f43c\U0001f43c eat\U0001f38b \U0001f469\u200d\U0001f52c \U0001f1f3\U0001f1f5 1\ufe0f\u20e3",
    "\u2581marked \u2581 in\u2581side ##ing",
    "newer a\u07fdb a\u061db a\u0890b \uff1c0x41\uff1e",
    "... !!! ---",
    "a" * 100,
    "a" * 101 + " end",
    "panda" * 60,
]

# A few of NFKC's rules, one of which starts with another. The whole table has 240 kB.
RULES = {
    **{chr(0xFF21 + i): c for i, c in enumerate(string.ascii_uppercase)},
    **{chr(0xFF41 + i): c for i, c in enumerate(string.ascii_lowercase)},
    **dict.fromkeys("\t\r\n\u00a0\u2009\u3000\u2028\u1680\u200b\ufeff\ufffd\u2581", " "),
    **dict.fromkeys("\x07\x1b\x1f\x7f", ""),
    "e\u0301": "\u00e9",
    "e\u0323": "\u1eb9",
    "e\u0323\u0302": "\u1ec7",
    "\u1112\u1161\u11ab": "\ud55c",
    "\ufb01": "fi",
    "\u2026": "...",
}


def cases() -> list[str]:
    """Return the written cases, and seeded shuffles of their fragments."""
    rng = random.Random(1)
    source = " ".join(PROSE + ODDITIES[:-3])
    starts = range(len(source))
    shuffles = ["".join(source[i : i + rng.randint(1, 6)] for i in rng.sample(starts, 8)) for _ in range(60)]
    return PROSE + ODDITIES + shuffles


def tiny_wordpiece() -> Any:
    """Return a BERT tokenizer of the prose's letters and of the halves of its words."""
    words = re.findall(r"[a-z0-9]+", " ".join(PROSE).lower())
    letters = sorted(set(string.ascii_lowercase + string.digits + "\u03c3\u0430\u1112\u1161"))
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *string.punctuation,
        *"\u718a\u732b\u2014",
    ]
    tokens += letters + [f"##{c}" for c in letters]
    tokens += [w[:3] for w in words] + [f"##{w[3:]}" for w in words if w[3:]]
    return transformers.BertTokenizer(vocab={t: i for i, t in enumerate(dict.fromkeys(tokens))})


def train_sentencepiece(folder: Path, byte_fallback: bool) -> Path:
    """Train a small Unigram model, with T5's ids for its special tokens."""

    def points(text: str) -> str:
        return " ".join(f"{ord(c):X}" for c in text)

    rules = folder / "rules.tsv"
    rules.write_text("".join(f"{points(a)}\t{points(b)}\n" for a, b in RULES.items()))
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*PROSE, *map(str.lower, PROSE), "\ud55c \u03c2 \u1eb9"]),
        model_writer=model,
        vocab_size=476 if byte_fallback else 220,
        byte_fallback=byte_fallback,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_tsv=str(rules),
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    path = folder / "spiece.model"
    path.write_bytes(model.getvalue())
    return path


def read_sentencepiece(path: Path) -> tuple[list[tuple[str, float]], bytes]:
    """Return a model's scored pieces and its compiled table of replacements."""
    proto = sentencepiece_model_pb2.ModelProto.FromString(path.read_bytes())
    return [(p.piece, p.score) for p in proto.pieces], proto.normalizer_spec.precompiled_charsmap


def write_tiny(folder: Path) -> dict[str, Any]:
    """Save the small tokenizers, and return transformers' own for each."""
    vocab, charsmap = read_sentencepiece(train_sentencepiece(folder, byte_fallback=False))
    bert = tiny_wordpiece()
    t5 = transformers.T5Tokenizer(vocab=vocab, extra_ids=0, _spm_precompiled_charsmap=charsmap)

    # transformers cannot save SigLIP's tokenizer.json, so these are the steps of the published one.
    n = tokenizers.normalizers
    marks = re.escape(re.sub("[/<>]", "", string.punctuation))
    spiece = train_sentencepiece(folder, byte_fallback=True)
    vocab, charsmap = read_sentencepiece(spiece)
    siglip = tokenizers.Tokenizer(tokenizers.models.Unigram(vocab, unk_id=2, byte_fallback=True))
    siglip.add_special_tokens(["<pad>", "</s>", "<unk>"])
    siglip.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    siglip.normalizer = n.Sequence(
        [
            n.Lowercase(),
            n.Replace(tokenizers.Regex(f"[{marks}]"), ""),
            n.Replace(tokenizers.Regex(r"\s+"), " "),
            n.Strip(),
            n.Precompiled(charsmap),
            n.Replace(tokenizers.Regex(" {2,}"), " "),
        ]
    )
    saved = {
        "bert": bert.backend_tokenizer,
        "t5": t5.backend_tokenizer,
        "siglip": siglip,
    }
    for name, tokenizer in saved.items():
        (TESTDATA / "tiny" / f"{name}.json").write_text(tokenizer.to_str() + "\n", encoding="utf-8")
    return {"bert": bert, "t5": t5, "siglip": transformers.SiglipTokenizer(str(spiece))}


def write_ids(path: Path, tokenizer: Any, texts: list[str]) -> None:
    """Write each text with its ids and their decoding, one to a line."""
    wordpiece = isinstance(tokenizer, transformers.BertTokenizer)
    with path.open("w") as out:
        for text in texts:
            ids = tokenizer.encode(text, add_special_tokens=False)
            decoded = tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=wordpiece)
            row = {"text": text, "ids": ids, "decoded": decoded.strip()}
            print(json.dumps(row, separators=(",", ":")), file=out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=["tiny", "real"])
    parser.add_argument("--texts", type=Path)
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    texts = json.loads(args.texts.read_bytes()) if args.texts else cases()
    out = args.out or TESTDATA / args.suite
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        if args.suite == "tiny":
            loaded = write_tiny(Path(folder))
        else:
            loaded = {name: transformers.AutoTokenizer.from_pretrained(repo) for name, repo in REAL.items()}
        for name, tokenizer in loaded.items():
            write_ids(out / f"{name}.jsonl", tokenizer, texts)


if __name__ == "__main__":
    main()
