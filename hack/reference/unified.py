"""Write testdata/unified: a tiny checkpoint of each base of the unified model, and what transformers computes with it.

The weights are random. T5 then takes a few training steps towards answers on
which beam search and greedy search part.

    python hack/reference/unified.py
"""

import json
import re
from pathlib import Path
from typing import Any

import torch
import transformers as tf
from outputs import PASSAGES, PHOTO, QUESTION, ROOT, Checkpoint, sample
from safetensors.torch import save_file
from tiny import scramble, unigram, wordpiece, words
from torch.nn.functional import normalize

OUT = ROOT / "testdata" / "unified"
IMAGE, END, QUERIES, SIZE = 0, 1, 4, 16  # the padding token holds the place of an image vector
PIXELS = {"image_mean": [0.48, 0.46, 0.41], "image_std": [0.27, 0.26, 0.28]}
TRAINING: dict[str, Any] = {
    "layouts": {
        "query": "Query: {image} {shows} question: {question}",
        "passage": "passage: {passage}",
        "read": "{passage} photo: {image}{shows} question: {question}",
        "reflect": "{image} {question} answer: {answer} yes or no?",
    },
    # The second passage is longer than its limit.
    "maxTokens": {"question": 16, "shows": 12, "passage": 18, "answer": 8},
    "lowercase": True,
    "beams": 3,
    "correct": 5,
    "incorrect": 6,
    "threshold": 0.5,
    "seed": 7,
}


def build(family: str, vocabulary: int) -> Any:
    """Every width differs from the others, so that a mix-up shows."""
    vision = {"hidden_size": 24, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    vision |= {"image_size": SIZE, "patch_size": 4}
    qformer = {"hidden_size": 12, "intermediate_size": 20, "num_hidden_layers": 3, "num_attention_heads": 2}
    qformer |= {"vocab_size": wordpiece().get_vocab_size(), "max_position_embeddings": 32}
    shape = {"d_model": 16, "d_kv": 6, "d_ff": 32, "num_layers": 2, "num_heads": 3, "tie_word_embeddings": False}
    text = tf.T5Config(vocab_size=vocabulary, feed_forward_proj="gated-gelu", decoder_start_token_id=0, **shape)
    parts = {"vision_config": vision, "qformer_config": qformer, "text_config": text}
    parts |= {"num_query_tokens": QUERIES, "image_token_index": IMAGE}
    if family == "instructblip":
        model = tf.InstructBlipForConditionalGeneration(tf.InstructBlipConfig(**parts))
    else:
        model = tf.Blip2ForConditionalGeneration(tf.Blip2Config(**parts))
    if family == "siglip-t5":
        model.vision_model = tf.SiglipVisionModel(tf.SiglipVisionConfig(**vision))
    t5 = model.language_model
    t5.lm_head.weight = torch.nn.Parameter(0.1 * torch.randn_like(t5.shared.weight))
    model.head = torch.nn.Sequential(torch.nn.Linear(16, 8), torch.nn.ReLU(), torch.nn.Linear(8, 32))
    return scramble(model)


def teach(t5: Any, vocabulary: int) -> None:
    """The likeliest first word has several sequels, so the likeliest answer starts with another."""
    a, b, c, d, *sequels = range(vocabulary - 10, vocabulary)
    answers = torch.tensor([[a, s, END, -100] for s in sequels] + 3 * [[b, c, d, END]] + [[d, END, -100, -100]])
    optimizer = torch.optim.Adam(t5.parameters(), lr=5e-3)
    for _ in range(250):
        optimizer.zero_grad()
        t5(input_ids=torch.randint(vocabulary, (len(answers), 12)), labels=answers).loss.backward()
        optimizer.step()


def save(folder: Path, family: str, model: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    weights = {name: w.clone() for name, w in model.state_dict().items() if ".embed_tokens." not in name}
    save_file(weights, folder / "model.safetensors")
    (folder / "model.safetensors").chmod(0o644)
    unigram().save(str(folder / "tokenizer.json"), pretty=False)
    if family == "instructblip":
        (folder / "qformer_tokenizer").mkdir(exist_ok=True)
        wordpiece().save(str(folder / "qformer_tokenizer" / "tokenizer.json"), pretty=False)
    if family == "siglip-t5":
        rows = [{"word": w, "vector": normalize(torch.randn(24), dim=0).tolist()} for w in words()[:12]]
        (folder / "words.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    parts = {"vision_config": model.vision_model, "qformer_config": model.qformer, "text_config": model.language_model}
    documents = {
        "config.json": {"model_type": family, **{key: part.config.to_dict() for key, part in parts.items()}},
        "preprocessor_config.json": PIXELS,
        "unirvqa.json": {"architecture": "unified", "unified": {**TRAINING, "words": 3 * (family == "siglip-t5")}},
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document, indent=1) + "\n")


def record(folder: Path, family: str, model: Any) -> dict[str, Any]:
    c = Checkpoint("unified", family)
    photo = {"pixel_values": c.pixels(SIZE)}
    fields = {"question": QUESTION, "shows": ""}
    if family == "instructblip":
        photo["qformer_input_ids"] = torch.tensor([[2, *wordpiece().encode(QUESTION).ids, 3]])
    if family == "siglip-t5":
        vector = model.vision_model(pixel_values=photo["pixel_values"]).pooler_output[0]
        known = [json.loads(line) for line in (folder / "words.jsonl").read_text().splitlines()]
        known.sort(key=lambda row: -float(torch.tensor(row["vector"]) @ vector))
        fields["shows"] = ", ".join(row["word"] for row in known[:3])

    def lay(layout: str, images: int = QUERIES, **more: str) -> torch.Tensor:
        ids: list[int] = []
        for i, piece in enumerate(re.split(r"\{(\w+)\}", TRAINING["layouts"][layout])):
            if i % 2 == 0:
                ids += c.ids([], piece, [])
            elif piece == "image":
                ids += [IMAGE] * images
            else:
                ids += c.ids([], (fields | more)[piece].lower(), [])[: TRAINING["maxTokens"][piece]]
        return torch.tensor([[*ids, END]])

    def inputs(ids: torch.Tensor) -> dict[str, Any]:
        return {**photo, "input_ids": ids, "attention_mask": torch.ones_like(ids)}

    def first_step(ids: torch.Tensor) -> Any:
        return model(**inputs(ids), decoder_input_ids=torch.tensor([[0]])).language_model_outputs

    def generate(ids: torch.Tensor, beams: int = 3, steps: int = 8) -> dict[str, Any]:
        search = {"num_beams": beams, "length_penalty": 0.0} if beams > 1 else {}
        tokens = model.generate(**inputs(ids), max_new_tokens=steps, do_sample=False, **search)
        logits = model(**inputs(ids), decoder_input_ids=tokens[:, :-1]).logits[0]
        total = logits.log_softmax(-1).gather(1, tokens[0, 1:, None]).sum()
        return {"text": c.tokenizer.decode(tokens[0].tolist()), "logProbability": round(total.item(), 5)}

    def vectors(states: torch.Tensor) -> Any:
        return sample(normalize(model.head(states), dim=-1))

    encoder = model.language_model.encoder
    guess, greedy = generate(lay("query")), generate(lay("query"), beams=1)
    assert guess["text"] != greedy["text"], "beam search must make a difference"
    verdicts = first_step(lay("reflect", answer=guess["text"])).logits[0, 0, [5, 6]]
    return {
        "madeWith": f"transformers {tf.__version__}",
        "photo": PHOTO,
        "question": QUESTION,
        "passages": PASSAGES,
        "guess": guess,
        "greedy": greedy,
        "cutShort": generate(lay("query"), steps=2),
        "reading": generate(lay("read", passage=PASSAGES[1])),
        "confidence": round(verdicts.softmax(0)[0].item(), 6),
        "tensors": {
            "query": vectors(first_step(lay("query")).encoder_last_hidden_state),
            "query with no photo": vectors(encoder(lay("query", images=0, shows=""))[0]),
            **{f"passage {i}": vectors(encoder(lay("passage", passage=p))[0]) for i, p in enumerate(PASSAGES)},
        },
    }


def main() -> None:
    torch.set_num_threads(1)
    for seed, family in enumerate(["blip-2", "instructblip", "siglip-t5"]):
        torch.manual_seed(seed)
        vocabulary = unigram().get_vocab_size()
        model = build(family, vocabulary)
        teach(model.language_model, vocabulary)
        save(OUT / family, family, model)
        with torch.no_grad():
            reference = record(OUT / family, family, model)
        out = ROOT / "runtime" / "model" / "testdata" / f"{family}.json"
        out.write_text(json.dumps(reference, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
