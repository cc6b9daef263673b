"""Errors that the user can mend, which are shown without a traceback."""

from pydantic import ValidationError


class UserError(Exception):
    """Bad input or settings. The message names the cause."""


def explain(error: ValidationError) -> str:
    """Name each wrong field, on one line."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")]))
        for e in error.errors()
    )
