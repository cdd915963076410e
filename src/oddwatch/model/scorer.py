"""Scores tracks and learns from them, causally or with hindsight.

Learning takes effect only between fixed periods of the clock, so results do not depend on how the footage
was handed over: frame by frame from a camera, or a minute at a time from the store.
"""

from collections.abc import Container, Iterator
from itertools import pairwise

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.results import FrameResult
from oddwatch.features.tracks import Tracks
from oddwatch.model.baseline import Baseline
from oddwatch.model.detections import Reporter, Scored
from oddwatch.model.plugins import Plugins
from oddwatch.state import State

_PERIOD = 3.0  # seconds of the clock that are learned together, live
_STUDY_PERIOD = 12.0  # the same in the first pass of hindsight
_LIVE_AHEAD = 1.0  # seconds by which scores trail the footage
_HINDSIGHT_AHEAD = 30.0
_BEHIND = 14.0  # seconds that are kept: for pooling, and for how whoever did something came there


class Scorer:
    """
    Args:
        aspect: The analysed picture's width over its height.
        plugins: The user's cues and extractors.
        reporter: Turns oddness into frame results.
    """

    def __init__(self, aspect: float, plugins: Plugins, reporter: Reporter) -> None:
        self.baselines: dict[int, Baseline] = {}
        """By view."""
        self.reporter = reporter
        self.known: Container[str] = ()
        """Sources that the model had learned before."""
        self._aspect, self._plugins = aspect, plugins
        self._unlearned: list[Tracks] = []
        self._window: list[Scored] = []  # one unbroken stretch of one view
        self._reported = -np.inf  # the clock of the last frame with a result

    def study(self, tracks: Tracks) -> None:
        """Learn from footage without reporting on it: the first pass of hindsight."""
        if tracks.source not in self.known:
            for part in _split(tracks, _STUDY_PERIOD):
                self._learn_before(part, _STUDY_PERIOD, studying=True)
                self._unlearned.append(self.baseline(part.view).derived(part))

    def conclude(self, hindsight: bool = False) -> None:
        """Learn all that is pending, as if every visit had ended."""
        self._learn(studying=hindsight)
        for baseline in self.baselines.values():
            context = baseline.context(self.reporter.labels, hindsight, studying=hindsight)
            baseline.end_visits(context)
            baseline.begin_pass()
            for cue in baseline.cues if hindsight else ():
                cue.review(context)

    def judge(self, tracks: Tracks) -> Iterator[FrameResult]:
        """Score footage that has been studied. Results trail it; `flush` gives the last."""
        for part in _split(tracks, np.inf):
            yield from self._push(self._score(part, hindsight=True))
        yield from self._report(hindsight=True, final=False)

    def follow(self, tracks: Tracks, learn_until: float) -> Iterator[FrameResult]:
        """Score footage by what came before it, and then learn from it as far as the clock `learn_until`."""
        for part in _split(tracks, _PERIOD):
            self._learn_before(part, _PERIOD)
            scored = self._score(part, hindsight=False)
            yield from self._push(scored)
            yield from self._report(hindsight=False, final=False)
            learned = int(part.frames["clock"].searchsorted(learn_until))
            if learned and part.source not in self.known:
                self._unlearned.append(scored.tracks.between(0, learned))

    def flush(self) -> Iterator[FrameResult]:
        if self._window:
            yield from self._report(self._window[0].hindsight, final=True)
        self._window = []

    def baseline(self, view: int) -> Baseline:
        if view not in self.baselines:
            self.baselines[view] = Baseline(self._aspect, self._plugins)
        return self.baselines[view]

    def state(self) -> State:
        return {
            "baselines": {str(view): baseline.state() for view, baseline in self.baselines.items()},
            "unlearned": [tracks.state() for tracks in self._unlearned],
            "window": [scored.state() for scored in self._window],
            "reported": self._reported,
            "reporter": self.reporter.state(),
        }

    def restore(self, state: State) -> None:
        self.baselines = {}
        for view, saved in state["baselines"].items():
            self.baseline(int(view)).restore(saved)
        self._unlearned = [Tracks.from_state(tracks) for tracks in state["unlearned"]]
        self._window = [Scored.from_state(scored) for scored in state["window"]]
        for scored in (scored for scored in self._window if scored.scores):  # the cues may be others now
            baseline, scores = self.baseline(scored.tracks.view), scored.scores
            scored.scores = {
                cue.name: scores.get(cue.name, np.zeros(len(getattr(scored.tracks, cue.table))))
                for cue in (*baseline.cues, baseline.crowd)
            }
        self._reported = state["reported"]
        self.reporter.restore(state["reporter"])

    def _score(self, tracks: Tracks, hindsight: bool) -> Scored:
        baseline, own_copy = self.baseline(tracks.view), tracks.source in self.known
        tracks, context = (
            baseline.derived(tracks),
            baseline.context(self.reporter.labels, hindsight, own_copy),
        )
        cues = [*baseline.cues, baseline.crowd] if len(tracks.points) else []
        scores = {cue.name: np.asarray(cue.score(tracks, context)) for cue in cues}
        for cue in cues:
            # The kernels that pool them do not check bounds.
            if scores[cue.name].shape != getattr(tracks, cue.table).shape:
                raise OddwatchError(f"the cue {cue.name} must give one score for each of the {cue.table}")
        return Scored(tracks, scores, hindsight, own_copy)

    def _push(self, scored: Scored) -> Iterator[FrameResult]:
        tracks = scored.tracks
        if self._window and (tracks.view != self._window[-1].tracks.view or not tracks.frames["follows"][0]):
            yield from self.flush()
        self._window.append(scored)

    def _report(self, hindsight: bool, final: bool) -> Iterator[FrameResult]:
        ahead = _HINDSIGHT_AHEAD if hindsight else _LIVE_AHEAD
        until = np.inf if final else self._window[-1].last - ahead
        due = [s for s in self._window if s.last > self._reported and s.first <= until]
        if due:
            baseline = self.baseline(due[0].tracks.view)
            yield from self.reporter.results(baseline, self._window, (self._reported, until), ahead)
            self._reported = min(until, self._window[-1].last)
            self._window = [s for s in self._window if s.last > self._reported - _BEHIND]

    def _learn_before(self, tracks: Tracks, period: float, studying: bool = False) -> None:
        if (
            self._unlearned
            and tracks.frames["clock"][0] // period != self._unlearned[0].frames["clock"][0] // period
        ):
            self._learn(studying)

    def _learn(self, studying: bool) -> None:
        for tracks in Tracks.merged(self._unlearned):
            baseline = self.baseline(tracks.view)
            baseline.learn(tracks, baseline.context(self.reporter.labels, studying=studying))
        self._unlearned = []


def _split(tracks: Tracks, period: float) -> Iterator[Tracks]:
    """Into stretches that are unbroken, of one view, and within one period of the clock."""
    frames = tracks.frames
    periods, views = frames["clock"] // period, frames["view"]
    breaks = (
        np.flatnonzero((periods[1:] != periods[:-1]) | (views[1:] != views[:-1]) | ~frames["follows"][1:]) + 1
    )
    edges = [0, *breaks.tolist(), len(frames)]
    return (tracks.between(a, b) for a, b in pairwise(edges)) if len(breaks) else iter([tracks])
