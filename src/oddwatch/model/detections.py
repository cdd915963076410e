"""From the cues' oddness to frame results.

oddness = √Σ (each cue's oddness)², and score = 5 × log₂(1 + oddness). So 5 is an event.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from oddwatch.events import rules
from oddwatch.events.boxes import enclosing
from oddwatch.events.results import Box, Detection, Evidence, FrameResult, Label, Scale, TrackPoint
from oddwatch.events.zones import WatchedArea
from oddwatch.features.tracks import EPOCH, Tracks, shown_boxes
from oddwatch.model.baseline import Baseline
from oddwatch.model.cues.base import Context, Explanation
from oddwatch.settings import Settings
from oddwatch.state import State

SCALE = Scale(level=5.0, step=0.4)

_VIEW_ODDNESS = 2.0
_REMEMBERED = 60.0  # seconds for which a subject that was odd is still reported, so that it stays one event
_APPROACH = 6.0  # seconds of an author's track that open an event
_FOUND_DOWN = 1.2  # seconds that it takes to tell that someone who was found lying is down
_AUTHORED = ("fallen", "left", "taken")


@dataclass
class Scored:
    """An unbroken stretch of one view, with each cue's scores before pooling."""

    tracks: Tracks
    scores: dict[str, np.ndarray]
    hindsight: bool = False
    own_copy: bool = False

    @property
    def first(self) -> float:
        return float(self.tracks.frames["clock"][0])

    @property
    def last(self) -> float:
        return float(self.tracks.frames["clock"][-1])

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        """As one, under the first's source."""
        if len(parts) == 1:
            return parts[0]
        scored = [part.scores for part in parts if part.scores]
        scores = {name: np.concatenate([s[name] for s in scored]) for name in (scored[0] if scored else ())}
        return cls(Tracks.joined([p.tracks for p in parts]), scores, parts[0].hindsight, parts[0].own_copy)

    def state(self) -> State:
        return vars(self) | {"tracks": self.tracks.state()}

    @classmethod
    def from_state(cls, state: State) -> "Scored":
        return cls(Tracks.from_state(state["tracks"]), state["scores"], state["hindsight"], state["own_copy"])


def score_of(oddness: np.ndarray) -> np.ndarray:
    return SCALE.level * np.log2(1 + oddness)


class Reporter:
    def __init__(self, settings: Settings, area: WatchedArea) -> None:
        self.settings, self.area = settings, area
        self.labels: dict[int, Label] = {}
        self._odd: dict[int, float] = {}  # the clock when each subject was last odd

    def results(
        self, baseline: Baseline, window: list[Scored], span: tuple[float, float], ahead: float
    ) -> Iterator[FrameResult]:
        """For the frames of `window` whose clock is above `span[0]` and at most `span[1]`."""
        whole = Scored.joined(window)
        view = _Window(baseline, whole, ahead, baseline.context(self.labels, whole.hindsight, whole.own_copy))
        shown = self.area.shows(view.boxes, view.sizes)
        scores = score_of(view.oddness)
        floor = SCALE.release(min(self.settings.threshold or math.inf, SCALE.threshold(10)))
        tops = score_of(view.crowd)
        np.maximum.at(tops, view.frame_of[shown], scores[shown])
        busy = (score_of(view.crowd) >= floor) | whole.tracks.frames["view_lost"]
        busy[view.frame_of[scores >= floor]] = True
        self._odd = {subject: clock for subject, clock in self._odd.items() if span[0] - clock < _REMEMBERED}

        index = -1
        for part in window:
            source, start, frames = part.tracks.source, part.tracks.start, part.tracks.frames
            columns = (
                frames[name].tolist() for name in ("clock", "time", "frame", "width", "height", "follows")
            )
            for clock, time, frame, width, height, follows in zip(*columns, strict=True):
                index += 1
                if not span[0] < clock <= span[1]:
                    continue
                result = FrameResult(
                    source, frame, time, (width, height), clock, follows, float(tops[index]), []
                )
                if busy[index] or self._odd:
                    self._detect(result, view, index, scores, floor)
                if self.settings.rules:
                    rows = [row for row in view.rows_of(index) if view.subjects[row] > 0]
                    when = None if math.isnan(start) else EPOCH + timedelta(seconds=start + time)
                    rules.apply(
                        self.settings,
                        result,
                        {view.subjects[r]: view.box(r) for r in rows},
                        self.labels,
                        when,
                        self.area,
                    )
                yield result

    def state(self) -> State:
        return {
            "odd": list(self._odd.items()),
            "labels": [[k, *vars(v).values()] for k, v in self.labels.items()],
        }

    def restore(self, state: State) -> None:
        self._odd = dict(state["odd"])
        self.labels = {subject: Label(*label) for subject, *label in state["labels"]}

    def _detect(
        self, result: FrameResult, view: "_Window", index: int, scores: np.ndarray, floor: float
    ) -> None:
        found, rows = result.detections, view.rows_of(index)
        for row in rows:
            subject, score = view.subjects[row], float(scores[row])
            if score >= floor:
                found.append(view.detection(row, score, self.labels.get(subject)))
                if subject > 0:
                    self._odd[subject] = result.clock
            elif result.clock - self._odd.get(subject, -math.inf) < view.patience[row]:
                found.append(
                    Detection(score, view.box(row), "place", view.velocity(row), Evidence(), subject)
                )
        everything = (0, 0, *result.size)
        if (crowd := float(score_of(view.crowd[index]))) >= floor:
            box = enclosing(view.box(row) for row in rows) if rows else everything
            found.append(Detection(crowd, box, "crowd", (0.0, 0.0), Evidence()))
        if view.tracks.frames["view_lost"][index]:
            result.score = float(score_of(np.array(_VIEW_ODDNESS)))
            found.append(Detection(result.score, everything, "view", (0.0, 0.0), Evidence()))
        found.sort(key=lambda detection: -detection.score)


class _Window:
    """The pooled oddness of a stretch of tracks, and the detections that follow from it."""

    def __init__(self, baseline: Baseline, scored: Scored, ahead: float, context: Context) -> None:
        self.tracks, self._baseline, self._context = scored.tracks, baseline, context
        points, frames = self.tracks.points, self.tracks.frames
        self.frame_of = frames["clock"].searchsorted(points["clock"])
        self._starts = np.append(points["clock"].searchsorted(frames["clock"]), len(points)).tolist()
        self.subjects: list[int] = points["subject"].tolist()
        self.boxes = shown_boxes(points["box"], frames[self.frame_of], baseline.aspect)
        self.sizes = np.column_stack([frames["width"], frames["height"]])[self.frame_of]
        self._by_cue, self.crowd = np.zeros((len(baseline.cues), len(points))), np.zeros(len(frames))
        if len(points):
            self._by_cue[:] = [cue.pool(self.tracks, scored.scores[cue.name], ahead) for cue in baseline.cues]
            self.crowd = baseline.crowd.pool(self.tracks, scored.scores[baseline.crowd.name], ahead)
        single = ~points["grouped"] & (points["confidence"] > 0.7)
        self.patience = np.where(single, _REMEMBERED, 2.0)
        """For how long after it was odd each is surely the same subject."""
        self.oddness = np.sqrt((self._by_cue**2).sum(axis=0))
        self._explained: dict[tuple[int, int, float], tuple[Explanation, list[TrackPoint]]] = {}

    def rows_of(self, frame: int) -> range:
        return range(self._starts[frame], self._starts[frame + 1])

    def box(self, row: int) -> Box:
        x, y, width, height = self.boxes[row].tolist()
        return x, y, width, height

    def velocity(self, row: int) -> tuple[float, float]:
        vx, vy = self.tracks.points["velocity"][row].tolist()
        return round(vx, 4), round(vy, 4)

    def detection(self, row: int, score: float, label: Label | None) -> Detection:
        why, earlier = self._explain(row)
        return Detection(
            *(score, self.box(row), why.cue, self.velocity(row), why.evidence, max(self.subjects[row], 0)),
            *(label.name if label else None, why.rarity, why.detail),
            *(int(self.tracks.points["author"][row]), why.repeats, earlier),
        )

    def _explain(self, row: int) -> tuple[Explanation, list[TrackPoint]]:
        """Explaining is slow, so a subject's points share it from one piece to the next."""
        cues, points = self._baseline.cues, self.tracks.points
        # An incident says more than the stay or the shape that comes with it.
        leader = int(
            np.argmax(
                [
                    odd * (3 if cue.name in _AUTHORED else 1)
                    for cue, odd in zip(cues, self._by_cue[:, row], strict=True)
                ]
            )
        )
        own = np.flatnonzero(
            (points["subject"][: row + 1] == self.subjects[row]) & points["piece"][: row + 1]
        )
        piece = int(own[-1]) if len(own) and self.subjects[row] > 0 else row
        key = (self.subjects[row], leader, piece)
        if key not in self._explained:
            why = cues[leader].explain(self.tracks, piece, self._context)
            why.evidence.usual_visit = self._baseline.behaviour.usual_visit(self.tracks, piece)
            why.rarity = why.rarity or self._baseline.behaviour.rarity(
                self.tracks, piece, why.cue, self._context
            )
            self._explained[key] = why, self._approach(piece) if why.cue in _AUTHORED else []
        return self._explained[key]

    def _approach(self, row: int) -> list[TrackPoint]:
        """The author's track up to the incident, while that is recent."""
        points, frames = self.tracks.points, self.tracks.frames
        point = points[row]
        fell = not point["author"]
        began = point["clock"] - (point["down"] if fell else point["age"])
        if point["clock"] - began > _APPROACH:
            return []
        author, lead = point["author"], (_APPROACH, 1)
        if fell:
            # Going down can break a track. If no one was there just before, they were found lying.
            lead, boxes = (_APPROACH / 2, 0), points["box"]
            there = (boxes[:, :2] < point["box"][2:]).all(axis=1) & (boxes[:, 2:] > point["box"][:2]).all(
                axis=1
            )
            before = (points["clock"] > began - lead[0]) & (points["clock"] < began - _FOUND_DOWN)
            came = points["subject"][
                before & (points["subject"] > 0) & (there | (points["subject"] == point["subject"]))
            ]
            author = point["subject"] if point["subject"] in came else came[-1] if len(came) else 0
        during = (points["clock"] > began - lead[0]) & (points["clock"] < began - lead[1])
        rows = np.flatnonzero(during & (points["subject"] == author))
        then, now = frames[self.frame_of[rows]], frames[self.frame_of[row]]
        same_source = np.abs((now["clock"] - then["clock"]) - (now["time"] - then["time"])) < 0.01
        return [
            TrackPoint(int(frame["frame"]), float(frame["time"]), self.box(r), 0.0, self.velocity(r))
            for r, frame in zip(rows[same_source].tolist(), then[same_source], strict=True)
        ]
