"""The network, its adapters and its checkpoint, against transformers and PEFT."""

from collections.abc import Callable
from pathlib import Path

import pytest
import tiny
import torch
import transformers as tf
from PIL import ExifTags, Image
from torch.testing import assert_close
from unirvqa_trainer.dataset import Dataset
from unirvqa_trainer.features import Pixels, look
from unirvqa_trainer.unified import adapters
from unirvqa_trainer.unified.bases import BLIP2, INSTRUCTBLIP, Model, load_base
from unirvqa_trainer.unified.checkpoint import read_checkpoint, write_checkpoint
from unirvqa_trainer.unified.head import start_head
from unirvqa_trainer.unified.network import maxsim
from unirvqa_trainer.unified.prompts import IMAGE, Query
from unirvqa_trainer.unified.settings import Settings

Make = Callable[..., Settings]
QUERIES = [
    Query("What does this animal eat?", tiny.PHOTOS / "cat.png", ["cat", "cup"]),
    Query("Why?", None, []),
    Query("Where?", tiny.PHOTOS / "rocket.jpg", ["rocket"]),
]


def outputs(model: Model, queries: list[Query] = QUERIES) -> tuple[torch.Tensor, torch.Tensor]:
    network, prompter = model.network.eval(), model.prompter()
    encoded = network.encode(
        [prompter.query(q) for q in queries], lambda p: look(network.vision_model, model.pixels, p)
    )
    return network.vectors(encoded), network.surprise(encoded, [prompter.target(q.question) for q in queries])


def adapted(settings: Settings) -> Model:
    """Give a model whose adapters are far from where they start."""
    model = load_base(settings)
    adapters.adapt(model.network, settings.rank, settings.alpha)
    for weight in model.network.parameters():
        if weight.requires_grad:
            weight.data += 0.02 * torch.randn_like(weight)
    return model


@pytest.mark.parametrize("family", [BLIP2, INSTRUCTBLIP])
def test_an_untrained_base_is_what_transformers_runs(settings: Make, family: str) -> None:
    model = load_base(settings(family))
    prompt, target = model.prompter().query(QUERIES[0]), model.prompter().target(QUERIES[0].question)
    reference = tf.AutoModelForImageTextToText.from_pretrained(settings(family).base)
    reference.config.image_token_id = 2
    loss = reference(
        pixel_values=model.pixels.of(tiny.PHOTOS / "cat.png")[None],
        input_ids=torch.tensor([[2 if i == IMAGE else i for i in prompt.ids]]),
        labels=torch.tensor([target]),
        **({"qformer_input_ids": torch.tensor([prompt.instruction])} if prompt.instruction else {}),
    ).loss
    assert_close(outputs(model)[1][0], loss * len(target), rtol=1e-4, atol=0)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_a_query_does_not_depend_on_its_batch(settings: Make, family: str) -> None:
    model = adapted(settings(family))
    vectors, surprises = outputs(model)
    for i, query in enumerate(QUERIES):
        alone, surprise = outputs(model, [query])
        assert_close(vectors[i, : alone.shape[1]], alone[0], atol=1e-4, rtol=0)
        assert_close(surprises[i], surprise[0], rtol=1e-4, atol=0)
        assert_close(alone.norm(dim=-1), torch.ones(alone.shape[:2]))
        assert alone.shape[2] == 32 and not vectors[i, alone.shape[1] :].any()


def test_quick_dora_has_the_outputs_and_gradients_of_peft(settings: Make) -> None:
    network = (model := adapted(settings(INSTRUCTBLIP))).network
    weights = [w for w in network.parameters() if w.requires_grad]

    def run() -> list[torch.Tensor | None]:
        vectors, surprises = outputs(model)
        return [vectors, surprises, *torch.autograd.grad(vectors.sum() + surprises.sum(), weights, allow_unused=True)]

    expected = run()
    adapters.quicken(network, bf16=False)
    adapters.measure(network)
    assert_close(run(), expected, rtol=1e-2, atol=2e-3)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_checkpoint_computes_what_the_adapted_model_did(
    settings: Make, dataset: Dataset, tmp_path: Path, family: str
) -> None:
    model = adapted(settings(family))
    expected = outputs(model)
    adapters.merge(model.network)
    write_checkpoint(model, dataset.folder, tmp_path / "model")
    assert_close(outputs(read_checkpoint(tmp_path / "model")), expected, rtol=1e-3, atol=1e-3)


def test_maxsim_is_the_sum_of_best_matches_whatever_the_padding() -> None:
    torch.manual_seed(0)
    queries, passages = [torch.randn(n, 4) for n in (1, 5, 3)], [torch.randn(n, 4) for n in (1, 2, 6, 1)]
    expected = torch.tensor([[(q @ p.T).max(1).values.sum() for p in passages] for q in queries])
    padded = (torch.nn.utils.rnn.pad_sequence(rows, batch_first=True) for rows in (queries, passages))
    assert_close(maxsim(*padded), expected)


def test_the_head_starts_by_matching_tokens_through_their_context() -> None:
    torch.manual_seed(0)
    tokens = torch.arange(200).repeat(10)
    context = 5 * torch.randn(len(tokens), 16) @ torch.randn(16, 128) / 4
    states = torch.randn(200, 128)[tokens] + context + 3
    head = torch.nn.Sequential(torch.nn.Linear(128, 64), torch.nn.ReLU(), torch.nn.Linear(64, 32))

    def matched() -> float:
        vectors = torch.nn.functional.normalize(head(states), dim=-1)
        return float(((vectors[:200] @ vectors[200:400].T).argmax(1) == tokens[:200]).float().mean())

    assert matched() < 0.2
    start_head(head, states, tokens)
    assert matched() > 0.9


def test_typed_control_tokens_stay_text_and_a_long_passage_leaves_the_question_whole(settings: Make) -> None:
    prompter = load_base(settings()).prompter(passage_tokens=7)
    assert prompter.passage("</s>").ids.count(prompter.end) == 1
    short, long = (prompter.read(QUERIES[0], text).ids for text in ("", "cat " * 1000))
    assert long[7:] == short


def test_a_photo_is_turned_upright_laid_over_white_and_scaled_from_16_bits(tmp_path: Path) -> None:
    pixels, exif = Pixels(2, [0, 0, 0], [1, 1, 1]), Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    Image.frombytes("LA", (2, 2), bytes([0, 255, 51, 255, 0, 0, 102, 255])).save(tmp_path / "turned.png", exif=exif)
    assert_close(pixels.of(tmp_path / "turned.png")[0], torch.tensor([[0.4, 1], [0.2, 0]]))
    Image.new("I;16", (2, 2), 51 * 257).save(tmp_path / "deep.png")
    assert_close(pixels.of(tmp_path / "deep.png"), torch.full((3, 2, 2), 0.2), atol=0.004, rtol=0)
