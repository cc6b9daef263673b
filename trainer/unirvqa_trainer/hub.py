"""Checkpoints from Hugging Face's hub, in the cache that `unirvqa` shares."""

from pathlib import Path

from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import HFValidationError

from unirvqa_trainer.errors import UserError

DAY = 24 * 60 * 60


def fetch(repository: str, revision: str, patterns: list[str]) -> Path:
    """Give the folder of a repository's files. An empty revision is its main branch."""
    # People write "no timeout" as one of years, which Python's sockets refuse.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, DAY)
    try:
        return Path(snapshot_download(repository, revision=revision or None, allow_patterns=patterns))
    except (OSError, HFValidationError) as error:
        raise UserError(f"{repository} is not a folder, and fetching it from the hub failed: {error}") from None
