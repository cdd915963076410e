"""The sources of a run that are scored, and what the labels say of each."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from oddwatch.events.results import Part
from oddwatch.runs import Run, RunSource, Scores

UNUSUAL = "unusual"
"""The kind of a label that names none."""
NEW_ROUTINE = "new-routine"
"""The kind of label that marks something new which then stays. It is neither unusual nor usual."""
LEAD_IN = "lead-in"
"""Footage in a folder of this name is there to be learned from, and is not scored."""


@dataclass(frozen=True)
class Label:
    first_frame: int
    last_frame: int
    kind: str


@dataclass(eq=False)
class Clip:
    run: Run
    source: RunSource
    rows: Scores
    labels: list[Label] = field(default_factory=list)
    regions: np.ndarray = field(default_factory=lambda: np.zeros((0, 6)))
    """The true boxes, in order of frame: frame, track, x, y, width, height."""
    alarms: list[tuple[int, Part]] = field(default_factory=list)
    """The parts of events that lie in this clip, each with its event's id."""

    @property
    def frames(self) -> int:
        return max(self.source.frames, int(self.rows.frame[-1]) + 1)

    @property
    def is_for_training(self) -> bool:
        """Whether its name, or its folder's, says so."""
        return any(part.startswith("train") for part in _parts(self.source.path or self.source.source)[-2:])

    @cached_property
    def times(self) -> np.ndarray:
        """When each frame starts, and then when the last one ends."""
        frames, times = (
            np.append(self.rows.frame, self.frames),
            np.append(self.rows.time, self.source.duration),
        )
        return np.interp(np.arange(self.frames + 1), frames, np.maximum.accumulate(times))

    def scores(self) -> np.ndarray:
        """One for each frame. Frames before the first that could be read score nothing."""
        held = np.diff(self.rows.frame, prepend=0, append=self.frames)
        return np.repeat(np.append(0.0, self.rows.score), held)

    @property
    def unusual_labels(self) -> list[Label]:
        return [label for label in self.labels if label.kind != NEW_ROUTINE]

    def covered(self, spans: list[Label] | list[Part]) -> np.ndarray:
        """For each frame, whether it lies in one of the spans."""
        inside = np.zeros(self.frames, bool)
        for span in spans:
            inside[span.first_frame : span.last_frame + 1] = True
        return inside

    def regions_in(self, first_frame: int, last_frame: int) -> np.ndarray:
        first, end = np.searchsorted(self._region_frames, [first_frame, last_frame + 1])
        return self.regions[first:end]

    @cached_property
    def alarm_frames(self) -> np.ndarray:
        """Two rows: the first frame of each of `alarms`, and the last."""
        return np.reshape([(part.first_frame, part.last_frame) for _, part in self.alarms], (-1, 2)).T

    @cached_property
    def _region_frames(self) -> np.ndarray:
        return self.regions[:, 0].astype(np.int64)


def scored_clips(run: Run) -> list[Clip]:
    scores = run.scores()
    clips = {
        source.source: Clip(run, source, scores[source.source])
        for source in run.sources
        if source.source in scores and _parts(source.path or source.source)[-2:-1] != (LEAD_IN,)
    }
    for event in run.events:
        for part in event.parts:
            if part.source in clips:
                clips[part.source].alarms.append((event.id, part))
    return list(clips.values())


class ClipNames:
    """Finds clips by any end of their path, with or without the extension, in any letter case."""

    def __init__(self, clips: list[Clip]) -> None:
        self._clips = clips
        self._named: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for index, clip in enumerate(clips):
            for *folders, name in filter(None, map(_parts, (clip.source.source, clip.source.path))):
                for start in range(len(folders) + 1):
                    for last in (name, PurePosixPath(name).stem):
                        self._named[(*folders[start:], last)].add(index)

    def matching(self, name: str) -> list[Clip]:
        """With no name, every clip."""
        return [self._clips[i] for i in sorted(self._named.get(_parts(name), ()))] if name else self._clips


def folded(text: str) -> str:
    """One spelling for all that read the same. macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFKC", text).casefold()


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(folded(path).replace("\\", "/")).parts
