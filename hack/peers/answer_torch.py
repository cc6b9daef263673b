"""The models of the preset base in PyTorch, for hack/bench-answer, whose peer.go describes the requests."""

import base64
import io
import json
import math
import string
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers as tf
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors import safe_open
from tokenizers import Tokenizer

# These are runtime/model's.
MAX_ANSWER_TOKENS, MAX_ALTERNATIVES, ALTERNATIVE_MIN_SHARE = 32, 3, 0.03
PASSAGES_A_BATCH = 8
Json = dict[str, Any]


def use_onednn(layer: Any) -> None:
    """Run a linear layer in oneDNN, still in fp32, with its weights packed once."""
    packed, bias = torch.ops.mkldnn._reorder_linear_weight(layer.weight, None), layer.bias
    layer.forward = lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")
    layer.weight = torch.nn.Parameter(torch.empty(0))


def onednn_is_faster() -> bool:
    """By default PyTorch multiplies with MKL, which leaves half of an AMD core unused."""
    if not torch.backends.mkldnn.is_available():
        return False
    layers, x = [torch.nn.Linear(768, 3072) for _ in range(2)], torch.ones(1, 256, 768)
    use_onednn(layers[1])
    default, onednn = (min(timeit.repeat(partial(layer, x), number=1, repeat=10)) for layer in layers)
    return onednn < default


def fused_attention(self: Any, hidden_states: torch.Tensor, **_: Any) -> tuple[torch.Tensor, None]:
    """BLIP's ViT is the one large attention for which transformers has no SDPA."""
    q, k, v = self.qkv(hidden_states).unflatten(-1, (3, self.num_heads, -1)).permute(2, 0, 3, 1, 4)
    return self.projection(torch.nn.functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)), None


def packed(tensor: torch.Tensor) -> str:
    return base64.b64encode(tensor.numpy().astype("<f4").tobytes()).decode()


class Part:
    """A checkpoint, and what the bundle's manifest says of it."""

    def __init__(self, settings: Json, kind: Any, **options: Any) -> None:
        self.settings = settings
        self.repo, self.revision = settings["checkpoint"].split("@")
        self.model = kind.from_pretrained(self.repo, revision=self.revision, dtype=torch.float32, **options)
        self.tokenizer = Tokenizer.from_file(self.file("tokenizer.json"))
        self.tokenizer.no_padding()

    def file(self, name: str) -> str:
        return str(hf_hub_download(self.repo, name, revision=self.revision))

    def ids(self, before: list[str], text: str, after: list[str]) -> list[int]:
        room = self.settings["maxTokens"] - len(before) - len(after)
        marker, ids = self.tokenizer.token_to_id, self.tokenizer.encode(text, add_special_tokens=False).ids
        return [*map(marker, before), *ids[:room], *map(marker, after)]

    def prompt(self, text: str) -> torch.Tensor:
        return torch.tensor([self.ids(self.settings.get("before", []), text, self.settings["after"])])

    def pixels(self, photo: Any) -> torch.Tensor:
        p = self.settings["pixels"]
        levels = torch.from_numpy(np.array(photo.resize((p["size"], p["size"]), Image.Resampling.BICUBIC)))
        return ((levels / 255 - torch.tensor(p["mean"])) / torch.tensor(p["std"])).permute(2, 0, 1)[None]

    def generate(self, step: Callable[[torch.Tensor, Any], Any]) -> Json:
        """Decode greedily, with a cache of keys and values. A plain loop is quicker than generate()."""
        written: list[int] = []
        others: list[str] = []
        token, total, cache = self.settings["start"], 0.0, None
        while len(written) < MAX_ANSWER_TOKENS:
            out = step(torch.tensor([[token]]), cache)
            cache, logprobs = out.cache, out.logits[0, -1].log_softmax(-1)
            likeliest = logprobs.topk(1 if written else 1 + MAX_ALTERNATIVES)
            (token, logprob), *rest = zip(likeliest.indices.tolist(), likeliest.values.tolist(), strict=True)
            others += [self.tokenizer.decode([t]) for t, p in rest if p >= math.log(ALTERNATIVE_MIN_SHARE)]
            total += logprob
            if token == self.settings["end"]:
                break
            written.append(token)
        return {"text": self.tokenizer.decode(written).strip(), "probability": math.exp(total), "alternatives": others}


class Peer:
    """Each public method answers the request of its name. It holds one photo at a time."""

    def open(self, manifest: Json, stock: bool) -> Json:
        self.retriever = Part(manifest["retriever"], tf.BertModel, add_pooling_layer=False)
        self.projection = safe_open(self.retriever.file("model.safetensors"), "pt").get_tensor("linear.weight")
        self.linker = Part(manifest["linker"], tf.SiglipVisionModel)
        self.guesser = Part(manifest["guesser"], tf.BlipForQuestionAnswering)
        self.reader = Part(manifest["reader"], tf.T5ForConditionalGeneration)
        for layer in self.guesser.model.vision_model.encoder.layers:
            layer.self_attn.forward = partial(fused_attention, layer.self_attn)
        onednn = not stock and onednn_is_faster()
        for part in (self.retriever, self.linker, self.guesser, self.reader):
            for module in part.model.modules():
                if onednn and type(module) is torch.nn.Linear:
                    use_onednn(module)
        library = "oneDNN" if onednn else "the default library"
        return {"text": f"{torch.__version__}, transformers {tf.__version__}, linear layers in {library}"}

    def threads(self, count: int) -> Json:
        torch.set_num_threads(count)
        return {}

    def look(self, image: str) -> Json:
        self.photo = Image.open(io.BytesIO(base64.b64decode(image))).convert("RGB")
        self.pixels = self.guesser.pixels(self.photo)
        return {}

    def encode(self) -> Json:
        self.states = self.guesser.model.vision_model(pixel_values=self.pixels).last_hidden_state
        # The first question fills this with the photo's keys and values, for the second.
        self.memory = tf.DynamicCache()
        return {}

    def ask(self, text: str) -> Json:
        blip, memory = self.guesser.model, tf.EncoderDecoderCache(tf.DynamicCache(), self.memory)
        question = blip.text_encoder(self.guesser.prompt(text), encoder_hidden_states=self.states, cache=memory)[0]
        return self.guesser.generate(
            lambda ids, cache: blip.text_decoder(ids, encoder_hidden_states=question, cache=cache, use_cache=True)
        )

    def embed(self) -> Json:
        vector = self.linker.model(pixel_values=self.linker.pixels(self.photo)).pooler_output
        return {"values": packed(torch.nn.functional.normalize(vector))}

    def read(self, text: str) -> Json:
        t5 = self.reader.model
        encoded = t5.encoder(input_ids=self.reader.prompt(text))
        return self.reader.generate(
            lambda ids, cache: t5(encoder_outputs=encoded, decoder_input_ids=ids, cache=cache, use_cache=True)
        )

    def query(self, text: str) -> Json:
        row = self._row("queryMarker", text)
        return {"values": packed(self._vectors([row], max(len(row), self.retriever.settings["queryRows"])))}

    def passages(self, texts: list[str]) -> Json:
        """Count the tokens, and the vectors that are kept. The vectors are not sent."""
        rows = sorted((self._row("passageMarker", text) for text in texts), key=len, reverse=True)
        skipped, kept = {self.retriever.tokenizer.token_to_id(c) for c in string.punctuation}, 0
        for start in range(0, len(rows), PASSAGES_A_BATCH):
            batch = rows[start : start + PASSAGES_A_BATCH]
            for row, vectors in zip(batch, self._vectors(batch, len(batch[0])), strict=True):
                kept += len(vectors[[i for i, token in enumerate(row) if token not in skipped]])
        return {"tokens": sum(map(len, rows)), "vectors": kept}

    def _row(self, marker: str, text: str) -> list[int]:
        return self.retriever.ids(["[CLS]", self.retriever.settings[marker]], text, ["[SEP]"])

    def _vectors(self, rows: list[list[int]], length: int) -> torch.Tensor:
        pad = self.retriever.tokenizer.token_to_id("[MASK]")
        ids = torch.tensor([row + [pad] * (length - len(row)) for row in rows])
        mask = torch.arange(length) < torch.tensor([[len(row)] for row in rows])
        states = self.retriever.model(input_ids=ids, attention_mask=mask).last_hidden_state
        return torch.nn.functional.normalize(states @ self.projection.T, dim=-1)


def main() -> None:
    tf.logging.set_verbosity_error()
    tf.logging.disable_progress_bar()
    peer = Peer()
    with torch.inference_mode():
        for line in sys.stdin:
            request, start = json.loads(line), time.perf_counter()
            reply = getattr(peer, request["action"])(**(request["arguments"] or {}))
            print(json.dumps({**reply, "seconds": time.perf_counter() - start}), flush=True)


if __name__ == "__main__":
    main()
