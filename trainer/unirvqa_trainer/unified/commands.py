"""The unified model's commands."""

from argparse import Namespace

from unirvqa_trainer.dataset import Dataset
from unirvqa_trainer.files import write_rows
from unirvqa_trainer.settings import read_settings
from unirvqa_trainer.unified.settings import PRESETS, Settings

# PyTorch takes seconds to import, so each command checks its input first.


def train(args: Namespace) -> None:
    settings, dataset = read_settings(Settings, PRESETS, args.preset, args.set), Dataset.read(args.dataset)
    features = args.features or args.dataset / "features"
    from unirvqa_trainer.unified import training

    if args.dry_run:
        training.rehearse(settings, dataset, features)
    else:
        training.train(settings, dataset, args.output, features)


def answer(args: Namespace) -> None:
    dataset = Dataset.read(args.dataset, args.questions)
    from unirvqa_trainer.unified.answering import Runner, predict
    from unirvqa_trainer.unified.checkpoint import read_checkpoint

    reader = Runner(read_checkpoint(args.checkpoint))
    retriever = Runner(read_checkpoint(args.retriever)) if args.retriever else reader
    predictions = predict(reader, retriever, dataset.questions, list(dataset.passages.values()), args.mode, args.top_k)
    write_rows(args.output, (p.model_dump() for p in predictions))
