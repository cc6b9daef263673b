"""The manual's commands are ones that the trainer takes. test/docs runs its other commands."""

import re
import shlex
from pathlib import Path

import pytest
from unirvqa_trainer.cli import parser

MANUAL = "".join(page.read_text() for page in sorted((Path(__file__).parents[2] / "docs").glob("*.md")))
COMMANDS = re.findall(r"(?m)(?:^ *unirvqa-train|-m unirvqa_trainer) (.*)", MANUAL.replace("\\\n", ""))


def test_the_manual_has_commands() -> None:
    assert COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_parses(command: str) -> None:
    assert callable(parser().parse_args(shlex.split(command, comments=True)).run)
