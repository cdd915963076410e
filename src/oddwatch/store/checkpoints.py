"""Saved states of a scan's detector, from which it goes on after any interruption.

A checkpoint notes how far each table had got, so it costs the same however long the run. Going on means
cutting the tables back to those marks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from oddwatch.detector import Detector
from oddwatch.store.camera import CameraStore
from oddwatch.store.database import Damaged
from oddwatch.store.model_file import dump_model, parse_model

LATEST = "checkpoint"
REWIND = "before_last_source"
"""A second checkpoint, for when the last source turns out to have grown."""
PRIOR = "prior"
"""The model that the run started from, if any."""


@dataclass(frozen=True)
class Extensions:
    """The user's own code. It cannot be stored, so it is given again whenever a detector is loaded."""

    cues: Sequence[Any] = ()
    extractors: Sequence[Any] = ()
    object_detector: Any = None
    subject_detector: Any = None

    @property
    def plugins(self) -> dict[str, Any]:
        """Those that a detector holds, as its keyword arguments."""
        return {"cues": self.cues, "extractors": self.extractors, "subject_detector": self.subject_detector}

    def names(self) -> dict[str, list[str]]:
        """Of the kinds that judging needs, those given."""
        kinds = {"cues": self.cues, "extractors": self.extractors}
        return {
            kind: [getattr(item, "name", type(item).__qualname__) for item in items]
            for kind, items in kinds.items()
            if items
        }


@dataclass
class Checkpoint:
    since: float = -1.0
    """The detector's clock when the run took it over. Frames up to then are not this run's to score."""
    judged_at: float = 0.0
    """Seconds after `since` at which the footage so far was last judged."""
    reading: tuple[int, int, float] | None = None
    """In the middle of a source: its id, and the number and time of the last frame taken."""
    marks: dict[str, int] = field(default_factory=dict)


_CHECKPOINT = TypeAdapter(Checkpoint)


def save_checkpoint(
    store: CameraStore, checkpoint: Checkpoint, detector: Detector, key: str = LATEST
) -> None:
    """The store must hold all that the detector has reported, and nothing later."""
    with store.transaction():
        checkpoint.marks = store.marks()
        store.put(key, _CHECKPOINT.dump_python(checkpoint))
        save_detector(store, key, detector)


def save_detector(store: CameraStore, key: str, detector: Detector) -> None:
    store.put(f"{key}.detector", dump_model(detector))


def load_checkpoint(store: CameraStore, key: str = LATEST) -> Checkpoint | None:
    with store.parsing():
        return (stored := store.get(key)) and _CHECKPOINT.validate_python(stored)


def load_detector(store: CameraStore, key: str, extensions: Extensions) -> Detector | None:
    data = store.get(f"{key}.detector")
    if data is None:
        return None
    return parse_model(data, store.path, **extensions.plugins)


def latest_detector(store: CameraStore, extensions: Extensions) -> Detector:
    if detector := load_detector(store, LATEST, extensions):
        return detector
    raise Damaged(f"{store.path}: damaged: it has no checkpoint")


def rewind(store: CameraStore) -> None:
    """Make the checkpoint from before the last source the latest, and forget all after it."""
    checkpoint = load_checkpoint(store, REWIND)
    assert checkpoint
    with store.transaction():
        for suffix in ("", ".detector"):
            store.put(LATEST + suffix, store.get(REWIND + suffix))
            store.put(REWIND + suffix, None)
        store.cut_back(checkpoint.marks)


def take_over(detector: Detector) -> Checkpoint:
    """Ready a detector, new or from other footage, for a run. The default method is left only to track."""
    if detector.settings.method == "default":
        detector.scoring = False
        detector.flush()  # what was going on belongs to the other footage
    return Checkpoint(since=detector.seconds_seen if detector.view else -1.0)
