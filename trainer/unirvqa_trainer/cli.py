"""The command `unirvqa-train`."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from unirvqa_trainer.compare import compare
from unirvqa_trainer.errors import UserError
from unirvqa_trainer.kbcen import commands as kbcen
from unirvqa_trainer.recipe import read_recipe
from unirvqa_trainer.unified import commands as unified


def positive(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("it must be at least 1")
    return int(text)


def answer_in_pytorch(args: Namespace) -> None:
    (kbcen if "kbcen" in read_recipe(args.checkpoint) else unified).answer(args)


def parser() -> ArgumentParser:
    root = ArgumentParser("unirvqa-train", description="Train the models that `unirvqa model import` reads.")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    dataset = "a folder that `unirvqa dataset` wrote"

    train = commands.add_parser("unified", help="train the unified model, or resume its training")
    train.set_defaults(run=unified.train)
    train.add_argument("dataset", type=Path, help=dataset)
    train.add_argument("--preset", default="small", help="small (the default), okvqa, or a TOML file")
    train.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
    train.add_argument("--features", type=Path, metavar="DIR", help="the cache of image features (DATASET/features)")
    outcome = train.add_mutually_exclusive_group(required=True)
    outcome.add_argument("-o", "--output", type=Path, metavar="DIR", help="the run's folder")
    outcome.add_argument("--dry-run", action="store_true", help="report memory and time, and train nothing")

    train = commands.add_parser("kbcen", help="train the kbcen model, or resume its training")
    train.set_defaults(run=kbcen.train)
    train.add_argument("datasets", type=Path, nargs="+", metavar="dataset", help=dataset + " with --graph")
    train.add_argument("--preset", default="small", help="small (the default), or a TOML file")
    train.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
    train.add_argument("-o", "--output", type=Path, metavar="DIR", required=True, help="the run's folder")

    answer = commands.add_parser("answer", help="answer a dataset's questions in PyTorch")
    answer.set_defaults(run=answer_in_pytorch)
    answer.add_argument("checkpoint", type=Path, help="the folder `model` of a run")
    answer.add_argument("dataset", type=Path, help=dataset)
    answer.add_argument("-o", "--output", type=Path, metavar="FILE", required=True, help="the predictions")
    answer.add_argument("--questions", type=Path, metavar="FILE", help="other questions: a run's validation.jsonl")
    answer.add_argument("--retriever", type=Path, metavar="CHECKPOINT", help="another model, to retrieve with")
    answer.add_argument("--mode", choices=["adaptive", "always", "never"], default="adaptive", help="when to retrieve")
    answer.add_argument("--top-k", type=positive, default=5, metavar="K", help="the passages to read (5)")

    check = commands.add_parser("compare", help="count the answers on which Go and PyTorch agree")
    check.set_defaults(run=compare)
    check.add_argument("predictions", type=Path, help="from `unirvqa-train answer`")
    check.add_argument("report", type=Path, help="from `unirvqa eval --rows --json`")
    return root


def main() -> None:
    args = parser().parse_args()
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        args.run(args)
    except (UserError, OSError) as error:
        sys.exit(f"unirvqa-train: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
