"""Write testdata/kbcen: a tiny kbcen model, and what transformers and PyTorch compute with it.

Its frozen parts are random. The rest is trained by the real trainer, on made-up triples, to follow the relation
that a question names from the concept that the question or the caption names. It needs bin/unirvqa and the trainer.

    python hack/reference/kbcen.py
"""

import json
import re
import shutil
import subprocess
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers as tf
from PIL import Image
from safetensors.torch import save_file
from tiny import ROOT, scramble, wordpiece, words
from unirvqa_trainer.files import write_rows
from unirvqa_trainer.kbcen import answering, detector, training
from unirvqa_trainer.kbcen.data import GraphDataset
from unirvqa_trainer.kbcen.settings import Settings

OUT = ROOT / "testdata" / "kbcen"
PHOTO = ROOT / "examples" / "zoo" / "photos" / "cat.png"
SIZE = 40
VERBS = {"eat": "eats", "want": "Desires", "have": "HasA", "hunt": "hunts", "fear": "fears"}
TRIPLES = "cat\teats\tfish\ncat\tHasA\tstriped fur\nmice\tfears\tcats\nraccoon\teats\tcrayfish\ncat\tnaps in\tbox\n"


def write_detector(folder: Path) -> None:
    backbone = tf.ResNetConfig(embedding_size=4, hidden_sizes=[8, 12], depths=[1, 2], out_features=["stage2"])
    config: dict[str, Any] = {"d_model": 16, "num_queries": 14, "encoder_layers": 1, "decoder_layers": 2}
    config |= {"encoder_attention_heads": 2, "decoder_attention_heads": 4, "encoder_ffn_dim": 20, "decoder_ffn_dim": 24}
    config |= {"id2label": {0: "N/A", 1: "cup", 2: "stone", 3: "tall tree"}, "image_size": SIZE}
    model = scramble(tf.DetrForObjectDetection(tf.DetrConfig(backbone_config=backbone, **config)))
    for name, buffer in model.named_buffers():  # the batch norms
        buffer.add_(0.3 * torch.rand_like(buffer) * (1 if "running_var" in name else torch.randn_like(buffer)))
    model.model.query_position_embeddings.weight.data.normal_(0, 3)  # so that the queries differ
    model.class_labels_classifier.weight.data.normal_(0, 0.3)

    fields, kinds = ["weight", "bias", "running_mean", "running_var"], ["conv1", "bn1", "conv2", "bn2", "conv3", "bn3"]
    blocks = [f"layer{b}.{kind}" for b in ("1.0", "2.0", "2.1") for kind in [*kinds, "downsample.0", "downsample.1"]]
    candidates = [f"{detector.BACKBONE}{block}.{field}" for block in ["conv1", "bn1", *blocks] for field in fields]
    published = {detector.renamed(name): name for name in candidates}
    weights = {
        published.get(name, re.sub(r"\.mlp\.", ".", name).replace("o_proj", "out_proj")): weight
        for name, weight in model.state_dict().items()
    }
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"model_type": "detr", **config}, indent=2) + "\n")
    shutil.copy(ROOT / "testdata" / "tiny" / "siglip" / "preprocessor_config.json", folder)


def write_encoder(folder: Path) -> None:
    """Name the norms' weights as Google's checkpoint does."""
    tokenizer = wordpiece()
    shape: dict[str, Any] = {"hidden_size": 40, "intermediate_size": 24, "num_attention_heads": 2}
    config = tf.BertConfig(vocab_size=tokenizer.get_vocab_size(), num_hidden_layers=2, **shape)
    config.max_position_embeddings = 96
    config.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    weights = {
        "bert." + name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"): w
        for name, w in scramble(tf.BertModel(config, add_pooling_layer=False)).state_dict().items()
    }
    save_file(weights, folder / "model.safetensors")


def write_lessons(folder: Path) -> None:
    """Write triples.tsv, questions.jsonl and captions.jsonl. A third of the questions have no answer in the graph."""
    random, names = Random(0), [word for word in words() if len(word) > 4 and word.isalpha()]
    triples: list[str] = []
    questions, captions = [], []
    for i in range(240):
        subject, photo = f"{random.choice('bdgkmpt')}{random.choice('aiou')}x{i}", folder / f"{i}.png"
        Image.frombytes("RGB", (4, 4), random.randbytes(48)).save(photo)
        captions.append({"image": photo.name, "caption": f"a {subject}"})
        for verb in random.sample(sorted(VERBS), random.randint(1, 3)):
            answer = f"{random.choice(names)}{len(triples)}"
            triples.append(f"{subject}\t{VERBS[verb]}\t{answer}\n")
            question = f"What does {random.choice(['this animal', f'the {subject}'])} {verb}?"
            questions.append({"image": photo.name, "question": question, "answers": [answer]})
        questions.append({"image": photo.name, "question": "Is it day?", "answers": [random.choice(["yes", "no"])]})
    # A generated caption is of these words, which the random linker picks by chance.
    triples += [f"{name}\tIsA\t{name}ness\n" for name in ("red", "green", "blue", "black", "white", "pink")]
    (folder / "triples.tsv").write_text("".join(triples))
    write_rows(folder / "questions.jsonl", questions)
    write_rows(folder / "captions.jsonl", captions)


def dataset(folder: Path, name: str, triples: str, model: Path, *flags: str | Path) -> GraphDataset:
    command: list[str | Path] = [ROOT / "bin" / "unirvqa", "dataset", folder / f"{name}.jsonl", "--graph", *flags]
    command += ["--knowledge", folder / triples, "--model", model, "--precision=fp32", "-o", folder / name]
    subprocess.run(command, check=True)
    return GraphDataset.read(folder / name)


def write_model(folder: Path) -> None:
    torch.manual_seed(0)
    parts = folder / "parts"
    shutil.copytree(ROOT / "testdata" / "tiny" / "siglip", parts / "linker")
    write_detector(parts / "detector")
    write_encoder(parts / "encoder")
    recipe = {"architecture": "kbcen", **{role: {"path": role} for role in ("detector", "encoder", "linker")}}
    (parts / "unirvqa.json").write_text(json.dumps(recipe))
    write_lessons(folder)
    lessons = dataset(folder, "questions", "triples.tsv", parts, "--captions", folder / "captions.jsonl")
    shape = {"width": 12, "heads": 3, "node_width": 16, "bases": 3}
    steps = {"steps": 500, "learning_rate": 0.01, "warmup": 20, "save_every": 500, "precision": "fp32", "dropout": 0.1}
    plain = {"given": 1, "drills": 0, "name_dropout": 0}
    settings = Settings.model_validate({"layers": 1, "answers": 4, "relations": 4, "shape": shape} | steps | plain)
    training.train(settings, [lessons], folder / "run")
    shutil.rmtree(OUT, ignore_errors=True)
    shutil.copytree(folder / "run" / "model", OUT)


def write_reference(folder: Path) -> None:
    (folder / "zoo.tsv").write_text(TRIPLES)
    whole, picked = Image.open(PHOTO).convert("RGB"), Image.new("RGB", (SIZE, SIZE))  # so that no resize rounds them
    for x, y in product(range(SIZE), repeat=2):
        picked.putpixel((x, y), whole.getpixel((x * whole.width // SIZE, y * whole.height // SIZE)))
    picked.save(folder / "picked.png")
    question = {"image": "picked.png", "question": "What does the cat eat? [SEP]", "answers": ["fish"]}
    write_rows(folder / "zoo.jsonl", [question])
    zoo = dataset(folder, "zoo", "zoo.tsv", OUT, "--words-from", OUT / "words.jsonl")
    ((example, implicit, explicit),) = answering.logits(OUT, zoo)
    reference = {
        "photo": str(PHOTO.relative_to(ROOT)),
        "question": example.question.question,
        "triples": [line.split("\t") for line in TRIPLES.splitlines()],
        "regions": example.regions.flatten().tolist(),
        "answers": implicit.double().softmax(-1)[1:].tolist(),
        "nodes": dict(zip(example.view.nodes, explicit.double().softmax(-1)[1:].tolist(), strict=True)),
    }
    (ROOT / "runtime" / "model" / "testdata" / "kbcen.json").write_text(json.dumps(reference) + "\n")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with TemporaryDirectory() as temporary:
        write_model(Path(temporary))
        write_reference(Path(temporary))
