"""A camera's stored tracks in the order of the footage, whatever the order in which it was read."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta, timezone
from typing import Any

import numpy as np

from oddwatch.features.observer import LONGEST_STEP
from oddwatch.features.tracks import Tracks
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import RunSource

_STEP = 0.1  # seconds of the clock between two sources that were not read one after the other


def tracks_in_order(store: CameraStore, sources: list[RunSource], since: float) -> Iterator[Tracks]:
    """With a running clock that never goes back, and with the time of day by the camera's clock.

    Args:
        store: The camera.
        sources: Its sources, in order.
        since: The detector's clock when the run took it over, or -1 for a new detector.
    """
    stored_clock, shift = since, 0.0
    for source in sources:
        for index, data in enumerate(store.history.tracks(source)):
            tracks = Tracks.from_bytes(source.source, data)
            first, last = tracks.frames["clock"][[0, -1]].tolist()
            if not index and not 0 < first - stored_clock <= LONGEST_STEP + _STEP:
                shift = (stored_clock + shift + _STEP if stored_clock >= 0 else 0.0) - first
                tracks.frames["follows"][0] = False
            stored_clock = last
            yield from _dated(_shifted(tracks, shift) if shift else tracks, source)


def _shifted(tracks: Tracks, seconds: float) -> Tracks:
    tables: dict[str, Any] = {}
    for name, table in vars(tracks).items():
        if isinstance(table, np.ndarray) and "clock" in (table.dtype.names or ()):
            tables[name] = table.copy()
            tables[name]["clock"] += seconds
    return replace(tracks, **tables)


def _dated(tracks: Tracks, source: RunSource) -> Iterator[Tracks]:
    """In two parts if the clocks were changed meanwhile. Each has the offset from UTC that held in it."""
    times, parts = tracks.frames["time"], [tracks]
    change = source.clock_change(float(times[0]), float(times[-1]))
    if change and 0 < (at := int(times.searchsorted(change[0]))) < len(times):
        parts = [tracks.between(0, at), tracks.between(at, len(times))]
    for part in parts:
        start, now = source.start_time, source.time_at(float(part.frames["time"][0]))
        yield part.dated(
            start.astimezone(timezone(now.utcoffset() or timedelta())) if start and now else start
        )
