"""The saved model: a whole detector, as it stood at any instant.

Line one is `oddwatch-model FORMAT SHA256`, line two is JSON (see `packing`), and the rest is the bytes of
the arrays. The checksum covers all but the first line.
"""

import hashlib
from os import PathLike
from pathlib import Path
from typing import Any

from oddwatch.atomic import replacing
from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.settings import Settings
from oddwatch.store.packing import dump, parse

FORMAT = 1
_MAGIC = b"oddwatch-model"
_SHAPE_TOLERANCE = 0.05


def save_model(detector: Detector, path: str | PathLike[str]) -> None:
    """Write everything that `detector` knows. `path` holds the old file or the new one at every instant."""
    write_state(Path(path), {"detector": detector})


def load_model(path: str | PathLike[str], settings: Settings | None = None) -> Detector:
    """The detector that was saved, with the settings it had or with `settings` for the same method."""
    detector: Detector = read_state(Path(path))["detector"]
    if settings is None:
        return detector
    learned = detector.settings
    if settings.method != learned.method:
        raise OddwatchError(f"{path}: learned with the {learned.method} method, not {settings.method}")
    try:
        detector.configure(settings)
    except OddwatchError as error:
        raise OddwatchError(f"{path}: {error}") from None
    return detector


def check_shape(detector: Detector, size: tuple[int, int], path: Path) -> None:
    """Refuse pictures of another shape than the model at `path` learned from. Their size may differ."""
    width, height = detector.view or size
    if abs(size[0] * height / (size[1] * width) - 1) > _SHAPE_TOLERANCE:
        raise OddwatchError(
            f"{path}: learned from {width}x{height} pictures, and this footage is {size[0]}x{size[1]}: "
            "another aspect ratio, so not the same view"
        )


def is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def write_state(path: Path, state: dict[str, Any]) -> None:
    """Write a model with more beside its "detector", as one file so that the parts always agree."""
    body = dump(state)
    with replacing(path) as file:
        file.write(b"%s %d %s\n" % (_MAGIC, FORMAT, hashlib.sha256(body).hexdigest().encode()))
        file.write(body)


def read_state(path: Path) -> dict[str, Any]:
    body = _checked_body(path)
    try:
        state = parse(body)
        if isinstance(state["detector"], Detector):
            return state
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        pass
    raise OddwatchError(f"{path}: the model holds something that this version of oddwatch does not know")


def _checked_body(path: Path) -> bytes:
    damaged = OddwatchError(f"{path}: the model is damaged: its checksum does not match")
    try:
        with path.open("rb") as file:
            head = file.readline(128).split()
            if head[:1] != [_MAGIC]:
                raise OddwatchError(f"{path}: not an oddwatch model")
            body = file.read()
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read the model: {error.strerror}") from None
    if len(head) < 2 or not head[1].isdigit():
        raise damaged
    if int(head[1]) > FORMAT:
        raise OddwatchError(f"{path}: saved by a newer oddwatch (format {int(head[1])})")
    if head[2:] != [hashlib.sha256(body).hexdigest().encode()]:
        raise damaged
    return body
