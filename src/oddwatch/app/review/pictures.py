"""Chooses the stills that the page shows, and their order of importance."""

from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest

import cv2
import numpy as np

from oddwatch.app.review.clips import Track, peak_part, thumbnail
from oddwatch.app.review.drawing import Size, fit, jpeg
from oddwatch.app.review.names import VIEW, snapshot_name, still_name
from oddwatch.app.review.stills import Still
from oddwatch.events.results import Box, Event, Learned, Patch
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import RunSource
from oddwatch.video.frame import Frame

STRIP_FRAMES = 3
_STRIP_STEP = 0.2  # seconds
_STRIP_SIDE = 64  # pixels
_APART = 2.0  # seconds before and after an event in which its subject is likely to be in view
_CALM_ROWS = 20
_CANDIDATES = 40  # pictures of the empty scene from which a clear one is chosen
_FIRST_FEW = 12
_FIRST_ATOMS = 24  # those that the page shows at first
_MOST_WITHOUT_CLIP = 500


def clear_background(store: CameraStore, latest: bool = True) -> tuple[int, int, float] | None:
    """The row, source and time of an early or late picture of the empty scene. Daylight gives large JPEGs."""
    some = f"SELECT * FROM backgrounds ORDER BY row {'DESC' if latest else ''} LIMIT {_CANDIDATES}"
    count = store.run(f"SELECT count(*) FROM (SELECT 1 FROM backgrounds LIMIT {8 * _CANDIDATES})")[0][0]
    rows = store.run(f"SELECT row, source_id, time, length(jpeg) FROM ({some})")[: count // 8 + 1]
    return max(rows, key=lambda row: row[3])[:3] if rows else None


def calm_moment(store: CameraStore) -> tuple[str, float] | None:
    """A source and a time at which little was going on: the plainest view of the scene."""
    if (found := clear_background(store)) and (source := store.sources.get(found[1])):
        return source.source, found[2]
    for name, rows in store.history.score_blocks():
        width = min(_CALM_ROWS, len(rows))
        return name, float(
            rows["time"][np.convolve(rows["score"], np.ones(width), "valid").argmin() + width // 2]
        )
    return None


def usual_patch(event: Event, learned: Learned | None) -> Patch | None:
    """A real, usual visit to the event's place, at a time when the event itself is not in the picture."""
    patch = _usual_at_place(event, learned)
    during = patch and any(
        part.source == patch.source and part.start - _APART <= patch.time <= part.end + _APART
        for part in event.parts
    )
    return None if during else patch


def _usual_at_place(event: Event, learned: Learned | None) -> Patch | None:
    """Without subjects, a time when something usual moved there."""
    if event.evidence.usual_visit or event.subjects or not (learned and learned.usual):
        return event.evidence.usual_visit
    cells, (x, y, w, h), (width, height) = learned.usual, event.box, peak_part(event).size
    row = cells[min(int((y + h / 2) / height * len(cells)), len(cells) - 1)]
    return row[min(int((x + w / 2) / width * len(row)), len(row) - 1)]


def ranked_atoms(learned: Learned) -> list[int]:
    return np.argsort(-np.array(learned.atom_use), kind="stable").tolist()


@dataclass
class PictureList:
    sources: dict[str, RunSource]
    size: Size

    def view(self, source: str, time: float) -> Still:
        return Still(VIEW, source, [time], lambda f: thumbnail(f[0], self.size), f"{source} {time}")

    def still(self, source: str, time: float, box: Box | None = None) -> Still | None:
        """A whole picture or, with `box`, that part of a few frames side by side."""
        if source not in self.sources:
            return None
        name = still_name(self.sources[source], time, box)
        if not box:
            return Still(name, source, [time], lambda f: thumbnail(f[0], self.size))
        start = max(time - _STRIP_STEP * (STRIP_FRAMES // 2), 0)
        times = [start + _STRIP_STEP * index for index in range(STRIP_FRAMES)]
        return Still(name, source, times, partial(_render_strip, box))

    def snapshot(self, event: Event) -> Still:
        part, time = peak_part(event), event.peak_time
        stamp = f"{event.source} {time} {Track(part).box(time)}"
        return Still(
            snapshot_name(event.id), event.source, [time], lambda f: thumbnail(f[0], self.size, part), stamp
        )

    def by_importance(
        self, clipped: list[Event], others: list[Event], weaker: list[Event], learned: Learned | None
    ) -> list[Still]:
        """Kinds take turns, so that a small budget leaves no part of the page empty."""

        def usual(event: Event) -> Still | None:
            patch = usual_patch(event, learned)
            return self.still(patch.source, patch.time) if patch else None

        cards = [*map(self.snapshot, others), *(self.still(e.source, e.peak_time) for e in weaker)][
            :_MOST_WITHOUT_CLIP
        ]
        patches = [learned.atom_patches[atom] for atom in ranked_atoms(learned)] if learned else []
        atoms = [[self.still(patch.source, patch.time, patch.box) for patch in some] for some in patches]
        best, *further = list(zip_longest(*atoms[:_FIRST_ATOMS])) or [()]
        turns = zip_longest(map(usual, clipped), best, cards[:_FIRST_FEW])
        strips = chain(*further, *zip_longest(*atoms[_FIRST_ATOMS:]))
        rest = zip_longest(strips, cards[_FIRST_FEW:], map(usual, [*others, *weaker][:_MOST_WITHOUT_CLIP]))
        return [still for still in chain(*turns, *rest) if still]


def _render_strip(box: Box, frames: list[Frame]) -> bytes:
    tiles = []
    for frame in frames + frames[-1:] * (STRIP_FRAMES - len(frames)):
        zoom = min(_STRIP_SIDE / max(*box[2:], 1), 1)
        width, height = fit(
            frame.size, (max(round(frame.size[0] * zoom), 2), max(round(frame.size[1] * zoom), 2))
        )
        x, y, w, h = np.array(box) * width / frame.size[0]
        picture = cv2.cvtColor(frame.yuv(width, height), cv2.COLOR_YUV2BGR_I420)
        tile = cv2.getRectSubPix(picture, (max(round(w), 1), max(round(h), 1)), (x + w / 2, y + h / 2))
        tiles.append(cv2.resize(tile, (_STRIP_SIDE, _STRIP_SIDE), interpolation=cv2.INTER_CUBIC))
    return jpeg(np.hstack(tiles))
