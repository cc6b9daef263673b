"""Answer the requests of hack/bench-search, whose engine.go describes them, for a peer."""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np

K = 10
THREADS = int(os.environ["OMP_NUM_THREADS"])
# An array of NumPy, which the checks run without.
Matrix = Any
Setting = dict[str, Any]


class Peer(Protocol):
    def build(self, index: str, passages: list[Matrix], tokens: Matrix) -> None: ...
    def open(self, index: str) -> None: ...
    def search(self, queries: Matrix, setting: Setting) -> list[list[int]]:
        """Give the K best passages for each of a stack of queries."""


def answer(peer: Peer, request: dict[str, Any]) -> dict[str, Any]:
    # Mapped, so that the vectors of the large corpus take none of the memory that a build needs.
    values = np.asarray(np.memmap(request["vectors"], dtype="<f4", mode="c")).reshape(-1, request["width"])
    lengths, index, setting = request["lengths"], request["index"], request["setting"] or {}
    seconds: list[float] = []
    found: list[list[int]] = []

    def timed(work: Callable[[], list[list[int]] | None]) -> None:
        start = time.perf_counter()
        results = work()
        seconds.append(time.perf_counter() - start)
        found.extend(results or [])

    if request["action"] == "build":
        tokens = np.fromfile(request["vectors"] + ".tokens", dtype="<u4")
        timed(partial(peer.build, index, np.split(values, np.cumsum(lengths)[:-1]), tokens))
        return {"seconds": seconds}
    queries = values.reshape(len(lengths), lengths[0], -1)
    match request["action"]:
        case "open":
            timed(partial(peer.open, index))
            timed(partial(peer.search, queries[:1], setting))
            return {"seconds": [sum(seconds)]}
        case "each":
            for query in queries:
                timed(partial(peer.search, query[None], setting))
        case "batch":
            timed(partial(peer.search, queries, setting))
    return {"seconds": seconds, "found": found}


def serve(peer: Peer) -> None:
    # What a peer prints, from Python or not, must stay out of the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        print(json.dumps(answer(peer, json.loads(line))), file=replies, flush=True)
