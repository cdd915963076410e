"""The saved model: a detector's state at any instant. `state_file` describes the bytes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oddwatch.atomic import replacing
from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.settings import Settings
from oddwatch.store import model_v2
from oddwatch.store.state_file import MAGIC, MALFORMED, checked_body, parse_body, read_file, state_to_bytes

if TYPE_CHECKING:
    from oddwatch.features.detect.detections import SubjectDetector
    from oddwatch.features.extraction import Extractor
    from oddwatch.model.cues.base import Cue

_SHAPE_TOLERANCE = 0.05


def save_model(detector: Detector, path: str | PathLike[str]) -> None:
    """Write everything that `detector` knows. `path` holds the old file or the new one at every instant."""
    data = dump_model(detector)
    with replacing(Path(path)) as file:
        file.write(data)


def load_model(
    path: str | PathLike[str],
    settings: Settings | None = None,
    *,
    cues: Sequence["Cue"] = (),
    extractors: Sequence["Extractor"] = (),
    subject_detector: "SubjectDetector | None" = None,
) -> Detector:
    """The detector that was saved, by this release or an earlier one.

    Args:
        path: The model file.
        settings: To go on with, for the same method. If not given, those that it had.
        cues: The user's own. Each takes up what the one of its name had learned.
        extractors: The user's own, the same as when it was saved.
        subject_detector: The user's own, in place of the network.
    """
    data = read_file(Path(path))
    detector = parse_model(data, path, cues=cues, extractors=extractors, subject_detector=subject_detector)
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


def dump_model(detector: Detector) -> bytes:
    """The bytes of a model file that holds `detector`."""
    return state_to_bytes(detector.state())


def parse_model(data: bytes, name: object, **plugins: Any) -> Detector:
    """The detector in the bytes of a model file. `name` is for errors; the rest is as for `load_model`."""
    version, body = checked_body(data, name)
    state = parse_body(body, name) if version > 1 else None
    with _understanding(name):
        if state is None:
            from oddwatch.store.model_v1 import read_tree, upgrade

            state = upgrade(read_tree(body)["detector"], plugins.get("extractors", ()))
        return Detector.restore(model_v2.upgrade(state) if version == 2 else state, **plugins)


def read_state(path: Path) -> dict[str, Any]:
    """A run's checkpoint in format 1: its "detector", converted, and the plain values beside it."""
    from oddwatch.store.model_v1 import read_tree, upgrade

    _, body = checked_body(read_file(path), path)
    with _understanding(path):
        tree = read_tree(body)
        return tree | {"detector": Detector.restore(upgrade(tree["detector"]))}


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
        return file.read(len(MAGIC)) == MAGIC


@contextmanager
def _understanding(name: object) -> Iterator[None]:
    try:
        yield
    except OddwatchError as error:
        raise OddwatchError(f"{name}: {error}") from None
    except MALFORMED as error:
        raise OddwatchError(
            f"{name}: the model holds something that this version of oddwatch does not know"
        ) from error
