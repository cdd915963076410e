"""Which scanned files must be read again, so that an incident that runs into a late file is seen whole."""

from contextlib import suppress
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.features.observer import LONGEST_STEP
from oddwatch.pipeline.scan.sources import own_start
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import RunSource
from oddwatch.video.reading import probe

_LONGEST_GAP = 3 * LONGEST_STEP  # seconds between two files through which a visit could be followed
_FURTHEST = (
    300.0  # seconds that are read again beyond a neighbour, since a busy scene is never without a visit
)


def to_read_again(
    store: CameraStore, order: list[RunSource], present: set[int], last: int | None, fps: float | None
) -> set[int]:
    """The ids of the files next to those to be read, and of the files beyond them that share a visit.

    Args:
        store: The run.
        order: All sources, in the order of the footage. Those to be read have no id.
        present: The ids of the sources whose files are still there.
        last: The id of the source that the detector saw last, and can go on from.
        fps: The rate that replaces timestamps, if any.
    """
    order = [source for source in order if source.frames or not source.id]
    again: set[int] = set()
    for index, source in enumerate(order):
        for step in () if source.id else (-1, 1):
            at, seconds = index + step, 0.0
            if not 0 <= at < len(order) or order[at].id not in present or (step < 0 and order[at].id == last):
                continue
            if _adjoin(order[min(at, index)], order[max(at, index)], store, fps):
                again.add(order[at].id)
                while seconds < _FURTHEST and 0 <= at + step < len(order) and order[at + step].id in present:
                    if not store.subjects.cross(order[at], order[at + step]):
                        break
                    at += step
                    again.add(order[at].id)
                    seconds += order[at].duration
        last = last if source.id else None
    return again


def _adjoin(first: RunSource, second: RunSource, store: CameraStore, fps: float | None) -> bool:
    """Files that tell no time may."""
    began, following = (own_start(source, store.zone) for source in (first, second))
    if began is None or following is None:
        return True
    duration = first.duration
    if not first.id:
        with suppress(OddwatchError):
            duration = probe(Path(first.path), fps, first.track).duration
    return abs(following.timestamp() - began.timestamp() - duration) <= _LONGEST_GAP
