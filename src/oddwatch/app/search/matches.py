"""Turns ids into matches, with their sources, times and tracks."""

from functools import cache

import numpy as np

from oddwatch.app.cameras import NotFound
from oddwatch.app.search import paths
from oddwatch.app.search.hits import Hit
from oddwatch.app.search.question import Area, Match
from oddwatch.events.results import Box, Part, TrackPoint
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import RunSource
from oddwatch.store.subjects import StoredSubject


def in_pixels(area: Area | np.ndarray, size: tuple[int, int]) -> Box:
    x, y, w, h = (round(float(share) * side) for share, side in zip(area, size * 2, strict=True))
    return x, y, max(w, 1), max(h, 1)


class Matches:
    """For one camera. Without `tracks` a visit's `parts` stay empty, which is quicker."""

    def __init__(self, store: CameraStore, tracks: bool = True) -> None:
        self.store, self._tracks = store, tracks
        self._source = cache(store.sources.get)

    def source(self, source_id: int) -> RunSource:
        if source := self._source(source_id):
            return source
        raise NotFound("that footage is no longer in the folder")

    def of(self, hit: Hit, area: Area | None = None) -> Match:
        return self.event(hit.event) if hit.event else self.visit(hit.visit, area)

    def event(self, event_id: int) -> Match:
        if not (known := self.store.events.get(event_id)):
            raise NotFound(f"there is no event {event_id}")
        event, first = known.event, known.event.parts[0]
        return Match(
            *("event", self.store.name, first.source, first.start, first.end, event.box, event.peak_time),
            *(event.time_of_day, event.reason, event.label, event.id, next(iter(event.subjects), None)),
            parts=event.parts,
        )

    def visit(self, visit_id: int, area: Area | None = None) -> Match:
        """Its box is the one most in `area` or, with no area, the one half way through."""
        pieces = list(self.store.subjects.select("id = ?", visit_id))
        if not pieces:
            raise NotFound(f"there is no visit v{visit_id}")
        first, source = pieces[0], self.source(pieces[0].source_id)
        time, *box = first.track[
            paths.overlap(first.track[:, 1:5], area).argmax() if area else len(first.track) // 2, :5
        ]
        return Match(
            *("visit", self.store.name, source.source, round(first.start, 3), round(first.end, 3)),
            *(in_pixels(np.array(box), source.size), round(first.start + float(time), 3)),
            *(source.time_of_day(first.start), "an ordinary visit"),
            label=first.label,
            visit=visit_id,
            parts=[self._part(piece) for piece in pieces] if self._tracks else [],
            source_id=source.id,
        )

    def _part(self, piece: StoredSubject) -> Part:
        source = self.source(piece.source_id)
        track = [
            TrackPoint(round(frame), piece.start + time, in_pixels((x, y, w, h), source.size), 0, (0, 0))
            for time, x, y, w, h, frame in piece.track.tolist()
        ]
        return Part(
            source.source, source.size, piece.start, piece.end, track[0].frame, track[-1].frame, track
        )
