"""The paper's method as a detector drives it: a warm-up, then each frame scored and learned in turn."""

from collections import deque
from dataclasses import asdict

from oddwatch.events.results import Condition, FrameResult, Learned, Scale, Update
from oddwatch.events.zones import WatchedArea
from oddwatch.features.observer import Observation
from oddwatch.model.paper.peaks import find_detections
from oddwatch.model.paper.score_map import ScoreMap
from oddwatch.model.paper.scorer import WindowScorer
from oddwatch.model.paper.summary import ModelSummary
from oddwatch.settings import LONGEST_DEFAULT_WARMUP, Settings
from oddwatch.state import State


class PaperMethod:
    """A `Method`."""

    def __init__(self, view: tuple[int, int], settings: Settings, area: WatchedArea) -> None:
        self.scale: Scale | None = None
        self._scorer = WindowScorer(view, settings.paper)
        self._unscored: deque[Observation] = deque()
        self._summary = ModelSummary()
        self.configure(settings, area)

    def configure(self, settings: Settings, area: WatchedArea) -> None:
        self._settings, self._area = settings, area

    def take(
        self,
        seen: Observation,
        condition: Condition,
        jumped: bool,
        start: float,
        scoring: bool,
        update: Update,
    ) -> None:
        if self.scale:
            self._score(seen, not self._settings.freeze, update)
            return
        self._unscored.append(seen)
        if seen.clock >= (self._settings.warmup or LONGEST_DEFAULT_WARMUP):
            self._end_warmup(update)

    def cut(self, scoring: bool, update: Update) -> None:
        """The next observation says whether it follows."""

    def flush(self, scoring: bool, update: Update) -> None:
        if self.scale is None and self._unscored:
            self._end_warmup(update)
        if self.scale:
            self._report(self._scorer.flush(), update)

    def learned(self) -> Learned:
        return self._summary.learned()

    def state(self) -> State:
        return {
            "scale": self.scale and asdict(self.scale),
            "scorer": self._scorer.state(),
            "unscored": [seen.state() for seen in self._unscored],
            "summary": self._summary.state(),
        }

    def checkpoint(self) -> None:
        """It follows no tracks."""

    def restore(self, state: State, checkpoint: State | None) -> None:
        self.scale = state["scale"] and Scale(**state["scale"])
        self._scorer.restore(state["scorer"])
        self._unscored = deque(Observation.from_state(seen) for seen in state["unscored"])
        self._summary.restore(state["summary"])

    def _end_warmup(self, update: Update) -> None:
        footage = list(self._unscored)
        self._unscored.clear()
        self.scale = self._scorer.warm_up(footage)
        for seen in footage:
            self._score(seen, False, update)

    def _score(self, seen: Observation, learn: bool, update: Update) -> None:
        if not seen.follows:
            self._report(self._scorer.flush(), update)
        self._unscored.append(seen)
        self._report(self._scorer.push(seen, learn), update)

    def _report(self, maps: list[ScoreMap], update: Update) -> None:
        assert self.scale
        lowest = self.scale.threshold(10)
        floor = self.scale.release(min(self._settings.threshold or lowest, lowest))
        for scored in maps:
            seen = self._unscored.popleft()
            score, found = find_detections(
                scored.scores * self._area.cells(scored.scores.shape), floor, scored, seen
            )
            self._summary.add(seen, scored.codes, usual=not found)
            update.moments.append(
                FrameResult(
                    seen.source, seen.frame, seen.time, seen.size, seen.clock, seen.follows, score, found
                )
            )
