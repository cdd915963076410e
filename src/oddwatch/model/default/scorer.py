"""The default method's scorer: perceive, judge against the norms, calibrate, then learn."""

from collections import deque
from functools import partial

import numpy as np

from oddwatch.events.results import Scale
from oddwatch.features.observer import Observation
from oddwatch.model.default import tallies, window
from oddwatch.model.default.calibration import Calibration, overall
from oddwatch.model.default.cues import Cues
from oddwatch.model.default.explanation import explain
from oddwatch.model.default.memory import Memory
from oddwatch.model.default.norms import Norms
from oddwatch.model.default.percepts import Percept, Senses
from oddwatch.model.default.warmup import Rehearsal, period_of
from oddwatch.model.scoring import ScoreMap

_SCALE = Scale(level=5.0, step=0.4)
_VIEW_ODDNESS = 2.0
_ROUTINE_ODDNESS = 0.85  # the most that a routine can score: below the alarm, but still in order


class SurpriseScorer:
    def warm_up(self, observations: list[Observation]) -> Scale:
        self._senses = Senses(observations)
        self._calibration = Calibration(self._senses.shape)
        self._cues = Cues(self._senses.shape)
        self._waiting: deque[tuple[Percept, bool]] = deque()
        self._rehearsed = deque(self._senses.perceive(seen) for seen in observations)
        rehearsal = Rehearsal(list(self._rehearsed), self._senses.courses.likeness, self._calibration)
        self._memory = Memory(rehearsal.total(period_of(self._rehearsed[-1])))
        self._rehearsal: Rehearsal | None = rehearsal
        self._held_out: tuple[int, Norms] | None = None
        return _SCALE

    def push(self, observation: Observation, learn: bool) -> list[ScoreMap]:
        if self._rehearsal:
            percept, norms = self._replay(self._rehearsal)
        else:
            self._held_out = None
            percept = self._senses.perceive(observation)
            self._memory.follow(percept.view)
            norms = self._memory.norms
        self._cues.add(percept, norms)
        self._waiting.append((percept, learn))
        maps = []
        while self._waiting[0][0].clock <= percept.clock - window.AHEAD + 0.2:
            maps.append(self._score(*self._waiting.popleft()))
        return maps

    def flush(self) -> list[ScoreMap]:
        maps = [self._score(*self._waiting.popleft()) for _ in range(len(self._waiting))]
        self._cues = Cues(self._senses.shape)
        self._calibration.skip_time()
        return maps

    def _replay(self, rehearsal: Rehearsal) -> tuple[Percept, Norms]:
        percept = self._rehearsed.popleft()
        if self._held_out is None or self._held_out[0] != period_of(percept):
            self._held_out = period_of(percept), rehearsal.norms_for(period_of(percept))
        if not self._rehearsed:
            self._rehearsal = None
        return percept, self._held_out[1]

    def _score(self, percept: Percept, learn: bool) -> ScoreMap:
        norms = self._held_out[1] if self._held_out else self._memory.norms
        strengths = self._cues.strengths(percept, norms)
        by_cue = self._calibration.oddness(strengths, norms)
        oddness = overall(by_cue)
        if learn and not percept.view.lost:
            self._learn(percept, strengths, oddness, norms)
        oddness /= np.sqrt(
            np.sqrt(1 + np.square(np.square(self._calibration.habit * oddness / _ROUTINE_ODDNESS)))
        )
        if percept.view.alarm:
            oddness[:] = _VIEW_ODDNESS
        explainer = partial(explain, percept, by_cue, norms, self._senses.courses.dictionary)
        scores, drift = _SCALE.level * np.log2(1 + oddness), percept.view.drift
        return ScoreMap(drift.shown(scores) if drift else scores, percept.codes, explainer)

    def _learn(self, percept: Percept, strengths: np.ndarray, oddness: np.ndarray, norms: Norms) -> None:
        courses = self._senses.courses
        odd, welcome = self._calibration.gate(oddness, norms, percept.seconds)
        self._calibration.learn_levels(strengths, percept.seconds)
        self._calibration.learn_habits(percept.seconds)
        tallies.count(self._memory.tally, percept, *norms.tamed(percept), courses.likeness, odd, welcome)
        if self._memory.pass_time(percept.seconds):
            usual = welcome.ravel()[percept.cells] * percept.going > 0.5
            courses.learn(percept.cuboids.descriptors[usual], percept.codes[usual])
