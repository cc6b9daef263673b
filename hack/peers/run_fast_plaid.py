"""Run fast-plaid for hack/bench-search."""

import torch
from fast_plaid.search import FastPlaid
from runner import THREADS, K, Matrix, Setting, serve


class Peer:
    def build(self, index: str, passages: list[Matrix], tokens: Matrix) -> None:
        FastPlaid(index, device="cpu").create([torch.from_numpy(p) for p in passages], nbits=4)

    def open(self, index: str) -> None:
        self.index = FastPlaid(index, device="cpu")

    def search(self, queries: Matrix, setting: Setting) -> list[list[int]]:
        results = self.index.search(torch.from_numpy(queries), K, show_progress=False, n_processes=THREADS, **setting)
        return [[passage for passage, _ in result] for result in results]


if __name__ == "__main__":
    serve(Peer())
