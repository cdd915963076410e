"""The saved model: a whole detector, as it stood at any instant.

Line one is `oddwatch-model FORMAT SHA256`, line two is JSON (see `packing`), and the rest is the bytes of
the arrays. The checksum covers all but the first line.
"""

import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from oddwatch.atomic import replacing
from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.settings import Settings
from oddwatch.store.packing import dump, parse
from oddwatch.store.state_file import checked_body, read_file

FORMAT = 1
_MAGIC = b"oddwatch-model"
_SHAPE_TOLERANCE = 0.05


def save_model(detector: Detector, path: str | PathLike[str]) -> None:
    """Write everything that `detector` knows. `path` holds the old file or the new one at every instant."""
    write_state(Path(path), {"detector": detector})


def dump_model(detector: Detector) -> bytes:
    """The bytes of a model file that holds `detector`."""
    body = dump({"detector": detector})
    return b"%s %d %s\n%s" % (_MAGIC, FORMAT, hashlib.sha256(body).hexdigest().encode(), body)


def parse_model(
    data: bytes, name: object, *, cues: Sequence[Any] = (), extractors: Sequence[Any] = ()
) -> Detector:
    """The detector in the bytes of a model file. `name` says in errors where they came from."""
    return _parsed(data, name)["detector"]


def load_model(
    path: str | PathLike[str],
    settings: Settings | None = None,
    *,
    cues: Sequence[Any] = (),
    extractors: Sequence[Any] = (),
) -> Detector:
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
    return _parsed(read_file(path), path)


def _parsed(data: bytes, path: object) -> dict[str, Any]:
    _, body = checked_body(data, path)
    try:
        state = parse(body)
        if isinstance(state["detector"], Detector):
            return state
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        pass
    raise OddwatchError(f"{path}: the model holds something that this version of oddwatch does not know")
