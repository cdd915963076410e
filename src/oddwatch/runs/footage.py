"""The footage behind a run, as it is now."""

import os
from pathlib import Path

from oddwatch.store.fingerprints import begins_with
from oddwatch.store.records import RunSource


def as_text(path: str | Path) -> str:
    """A path with any bytes that are not UTF-8 spelled out."""
    return os.fsencode(path).decode(errors="backslashreplace")


def absence(source: RunSource) -> str | None:
    """Why the source's footage cannot be read again; None if it can. A recorder may have added to it."""
    try:
        same = begins_with(Path(source.path), source)
    except OSError:
        return f"it is no longer at {as_text(source.path)}"
    return None if same else "the file has changed since it was scanned"
