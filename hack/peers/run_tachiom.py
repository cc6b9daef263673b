"""Run TACHIOM for hack/bench-search."""

import numpy as np
from runner import THREADS, K, Matrix, Setting, serve
from tachiom import Tachiom


class Peer:
    def build(self, index: str, passages: list[Matrix], tokens: Matrix) -> None:
        halves = np.concatenate(passages, dtype=np.float16).view(np.uint16)
        lengths = np.array([len(p) for p in passages], dtype=np.int32)
        Tachiom.build_from_arrays(halves, tokens, lengths).save(f"{index}/index")

    def open(self, index: str) -> None:
        self.index = Tachiom.load(f"{index}/index")

    def search(self, queries: Matrix, setting: Setting) -> list[list[int]]:
        rows = queries.reshape(-1, queries.shape[-1])
        _, passages = self.index.batch_search(rows, len(queries), K, num_threads=THREADS, **setting)
        return [result.tolist() for result in passages]


if __name__ == "__main__":
    serve(Peer())
