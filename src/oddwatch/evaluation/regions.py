"""The region- and track-based detection criteria, RBDC and TBDC (Ramachandra and Jones, 2020).

Each is the area under a rate of detection against false positives a frame, from 0 to 1. A run keeps only the
detections that could become events, so a curve stays level from there on, and its area is a lower bound.
"""

import math

import numpy as np

from oddwatch.evaluation.clips import Clip
from oddwatch.events.results import FrameResult

_LEAST_OVERLAP = 0.1  # intersection over union for a detection to find a true region
_TRACK_SHARE = 10  # one region in this many finds a track


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of (..., 4) boxes."""
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = np.maximum(sides, 0).prod(axis=-1)
    return shared / (a[..., 2:].prod(axis=-1) + b[..., 2:].prod(axis=-1) - shared)


def region_criteria(clips: list[Clip]) -> tuple[float, float] | None:
    """RBDC and TBDC, leaving out clips that have labels but no boxes. None if there are no boxes."""
    boxed = {
        (c.run.folder, c.source.source): _Tally(c) for c in clips if len(c.regions) or not c.unusual_labels
    }
    tallies = boxed.values()
    if not any(len(tally.best) for tally in tallies):
        return None
    for folder, run in {clip.run.folder: clip.run for clip in clips}.items():
        for result in run.moments():
            if result.detections and (folder, result.source) in boxed:
                boxed[folder, result.source].add(result)
    regions = np.concatenate([tally.best for tally in tallies])
    tracks = np.concatenate([tally.clip.regions[:, 1] * len(boxed) + n for n, tally in enumerate(tallies)])
    order = np.lexsort((-regions, tracks))
    by_track = np.split(regions[order], np.flatnonzero(np.diff(tracks[order])) + 1)
    track_scores = np.array([scores[math.ceil(len(scores) / _TRACK_SHARE) - 1] for scores in by_track])
    false = np.sort([score for tally in tallies for score in tally.false])
    frames = sum(int(tally.counted.sum()) for tally in tallies)
    return _area(regions, false, frames), _area(track_scores, false, frames)


class _Tally:
    """For one clip: the best score that finds each true region, and the score of each false positive."""

    def __init__(self, clip: Clip) -> None:
        self.clip = clip
        self.counted = clip.covered(clip.unusual_labels) | ~clip.covered(clip.labels)
        self.best = np.full(len(clip.regions), -np.inf)
        self.false: list[float] = []
        self._frames = clip.regions[:, 0].astype(np.int64)
        self._row_ends = np.append(clip.rows.frame, clip.frames)

    def add(self, result: FrameResult) -> None:
        """A frame's detections hold until the next analysed frame."""
        end = int(self._row_ends[self._row_ends.searchsorted(result.frame, side="right")])
        held = slice(*self._frames.searchsorted([result.frame, end]))
        counted = int(self.counted[result.frame : end].sum())
        for found in result.detections:
            right = 0
            if held.stop > held.start:
                hits = overlap(np.array(found.box), self.clip.regions[held, 2:]) >= _LEAST_OVERLAP
                self.best[held] = np.maximum(self.best[held], np.where(hits, found.score, -np.inf))
                right = len(set(self._frames[held][hits].tolist()))
            self.false += [found.score] * (counted - right)


def _area(found_at: np.ndarray, false: np.ndarray, frames: int) -> float:
    """Each thing counts from the rate of false positives at which it is found. Ties count half."""
    below = (false.searchsorted(found_at, side="left") + false.searchsorted(found_at, side="right")) / 2
    return float(np.mean(np.where(found_at > -np.inf, np.maximum(1 - (len(false) - below) / frames, 0), 0)))
