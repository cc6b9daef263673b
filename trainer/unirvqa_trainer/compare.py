"""Holds Go's answers against PyTorch's."""

from argparse import Namespace

from pydantic import BaseModel, ValidationError

from unirvqa_trainer.answers import normalize
from unirvqa_trainer.errors import UserError, explain
from unirvqa_trainer.files import read_rows

TARGET = 0.98


class Result(BaseModel):
    answer: str


class Prediction(Result):
    id: str


class Row(BaseModel):
    id: str
    result: Result


class Report(BaseModel):
    rows: list[Row]


def compare(args: Namespace) -> None:
    """Print the answers that differ and the share that do not, and fail if that is under the target."""
    pytorch = {row.id: row.answer for _, row in read_rows(args.predictions, Prediction)}
    try:
        go = {row.id: row.result.answer for row in Report.model_validate_json(args.report.read_bytes()).rows}
    except ValidationError as error:
        raise UserError(f"{args.report} is not from `unirvqa eval --rows --json`: {explain(error)}") from None
    if not go or go.keys() != pytorch.keys():
        raise UserError(f"{args.predictions} and {args.report} do not have the same questions")
    differing = [question for question in go if normalize(go[question]) != normalize(pytorch[question])]
    for question in differing:
        print(f"{question}: Go {go[question]!r}, PyTorch {pytorch[question]!r}")
    same = len(go) - len(differing)
    print(f"the same answer for {same} of {len(go)} questions: {same / len(go):.3f} (target: at least {TARGET})")
    if same / len(go) < TARGET:
        raise SystemExit(1)
