"""The kbcen model's commands."""

from argparse import Namespace

from unirvqa_trainer.errors import UserError
from unirvqa_trainer.files import write_rows
from unirvqa_trainer.kbcen.data import GraphDataset
from unirvqa_trainer.kbcen.settings import PRESETS, Settings
from unirvqa_trainer.settings import read_settings

# PyTorch takes seconds to import, so each command checks its input first.


def train(args: Namespace) -> None:
    settings = read_settings(Settings, PRESETS, args.preset, args.set)
    datasets = [GraphDataset.read(folder) for folder in args.datasets]
    from unirvqa_trainer.kbcen import training

    training.train(settings, datasets, args.output)


def answer(args: Namespace) -> None:
    if args.questions or args.retriever or args.mode == "never":
        raise UserError("--questions, --retriever and --mode never are for a unified model")
    dataset = GraphDataset.read(args.dataset)
    from unirvqa_trainer.kbcen.answering import predict

    write_rows(args.output, predict(args.checkpoint, dataset))
