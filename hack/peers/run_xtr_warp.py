"""Run xtr-warp-rs for hack/bench-search."""

import torch
from runner import THREADS, K, Matrix, Setting, serve
from xtr_warp import XTRWarp


class Peer:
    def build(self, index: str, passages: list[Matrix], tokens: Matrix) -> None:
        XTRWarp(index).create([torch.from_numpy(p) for p in passages], "cpu", nbits=4, show_progress=False)

    def open(self, index: str) -> None:
        self.index = XTRWarp(index).load("cpu")

    def search(self, queries: Matrix, setting: Setting) -> list[list[int]]:
        results = self.index.search(torch.from_numpy(queries), K, num_threads=THREADS, show_progress=False, **setting)
        return [[passage for passage, _ in result] for result in results]


if __name__ == "__main__":
    serve(Peer())
