"""Reading and writing files, so that a bad row is named and a stopped run leaves no half of a file."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, ValidationError

from unirvqa_trainer.errors import UserError, explain


def read_rows[Row: BaseModel](path: Path, kind: type[Row]) -> Iterator[tuple[int, Row]]:
    """Give each row of a JSON Lines file with its line's number."""
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield number, kind.model_validate_json(line)
            except ValidationError as error:
                raise UserError(f"{path}, line {number}: {explain(error)}") from None


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path at which to make a file or folder, which takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        draft = Path(folder) / path.name
        yield draft
        if draft.is_dir() and path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)
