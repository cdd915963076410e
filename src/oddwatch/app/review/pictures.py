"""Chooses the stills that the page shows, and their order of importance."""

from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest

import cv2
import numpy as np

from oddwatch.app.review.clips import thumbnail
from oddwatch.app.review.drawing import Size, fit, jpeg
from oddwatch.app.review.names import Names
from oddwatch.app.review.stills import Still
from oddwatch.events.results import Event, Learned, Part, Patch
from oddwatch.runs import Scores
from oddwatch.video.frame import Frame

STRIP_FRAMES = 3
_STRIP_STEP = 0.2  # seconds
_STRIP_SIDE = 64  # pixels
_CALM_ROWS = 20
_FIRST_FEW = 12
_FIRST_ATOMS = 24  # those that the page shows at first
_MOST_WITHOUT_CLIP = 500


def peak_part(event: Event) -> Part:
    return next(p for p in event.parts if p.source == event.source and p.start <= event.peak_time <= p.end)


def calm_moment(scores: Scores) -> float:
    """When the least was going on for a couple of seconds: the plainest view of the scene."""
    rows = min(_CALM_ROWS, len(scores.score))
    return float(scores.time[np.convolve(scores.score, np.ones(rows), "valid").argmin() + rows // 2])


@dataclass
class PictureList:
    names: Names
    size: Size
    learned: Learned | None

    def view(self, source: str, time: float) -> Still:
        return Still(self.names.view(source, time), source, [time], lambda f: thumbnail(f[0], self.size))

    def thumbnail(self, event: Event) -> Still:
        name, part = self.names.thumbnail(event), peak_part(event)
        return Still(name, event.source, [event.peak_time], lambda f: thumbnail(f[0], self.size, part))

    def usual(self, event: Event) -> Still | None:
        """A time when something usual moved where the event was, if anything ever did."""
        if not (self.learned and self.learned.usual):
            return None
        cells, (x, y, w, h), (width, height) = self.learned.usual, event.box, peak_part(event).size
        row = min(int((y + h / 2) / height * len(cells)), len(cells) - 1)
        patch = cells[row][min(int((x + w / 2) / width * len(cells[row])), len(cells[row]) - 1)]
        return self.view(patch.source, patch.time) if patch and patch.source in self.names.labels else None

    def atoms(self) -> dict[int, list[Still]]:
        """Each atom's strips, the most used atom first."""
        if not self.learned:
            return {}
        patches = self.learned.atom_patches
        return {
            atom: [self._strip(patch) for patch in patches[atom] if patch.source in self.names.labels]
            for atom in np.argsort(-np.array(self.learned.atom_use), kind="stable").tolist()
        }

    def by_importance(self, clipped: list[Event], others: list[Event]) -> list[Still]:
        """Kinds take turns, so that a small budget leaves no part of the page empty."""
        others = others[:_MOST_WITHOUT_CLIP]
        atoms = list(self.atoms().values())
        best, *further = list(zip_longest(*atoms[:_FIRST_ATOMS])) or [()]
        turns = zip_longest(map(self.usual, clipped), best, map(self.thumbnail, others[:_FIRST_FEW]))
        strips = chain(*further, *zip_longest(*atoms[_FIRST_ATOMS:]))
        rest = zip_longest(strips, map(self.thumbnail, others[_FIRST_FEW:]), map(self.usual, others))
        return [still for still in chain(*turns, *rest) if still]

    def _strip(self, patch: Patch) -> Still:
        start = max(patch.time - _STRIP_STEP * (STRIP_FRAMES // 2), 0)
        times = [start + _STRIP_STEP * index for index in range(STRIP_FRAMES)]
        return Still(self.names.strip(patch), patch.source, times, partial(_render_strip, patch))


def _render_strip(patch: Patch, frames: list[Frame]) -> bytes:
    tiles = []
    for frame in frames + frames[-1:] * (STRIP_FRAMES - len(frames)):
        zoom = min(_STRIP_SIDE / max(patch.box[2:]), 1)
        width, height = fit(frame.size, (round(frame.size[0] * zoom), round(frame.size[1] * zoom)))
        x, y, w, h = np.array(patch.box) * width / frame.size[0]
        picture = cv2.cvtColor(frame.yuv(width, height), cv2.COLOR_YUV2BGR_I420)
        tile = cv2.getRectSubPix(picture, (max(round(w), 1), max(round(h), 1)), (x + w / 2, y + h / 2))
        tiles.append(cv2.resize(tile, (_STRIP_SIDE, _STRIP_SIDE), interpolation=cv2.INTER_CUBIC))
    return jpeg(np.hstack(tiles))
