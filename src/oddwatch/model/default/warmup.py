"""The first model. The warm-up may hold events too, so no part of it is judged against itself."""

from dataclasses import replace

import numpy as np

from oddwatch.model.default import tallies
from oddwatch.model.default.calibration import Calibration, overall
from oddwatch.model.default.cues import Cues
from oddwatch.model.default.norms import Norms
from oddwatch.model.default.percepts import Percept

_STEP = 0.55  # seconds between the percepts that the first model is made from


def period_of(percept: Percept) -> int:
    return int(percept.clock // tallies.PERIOD)


class Rehearsal:
    """The warm-up's tallies, period by period."""

    def __init__(self, percepts: list[Percept], likeness: np.ndarray, calibration: Calibration) -> None:
        self._shape = percepts[0].dwell.shape
        self._periods: dict[int, list[Percept]] = {period_of(percept): [] for percept in percepts}
        # Periods share what they know of places only while the camera looks the same way.
        self._views: dict[int, int] = {}
        view, last = 0, percepts[0].clock
        for percept in percepts:
            if percept.view.shift is not None or percept.view.switch:
                view += 1
                self._periods[period_of(percept)].clear()
            self._views[period_of(percept)] = view
            if percept.clock - last >= _STEP:
                self._periods[period_of(percept)].append(replace(percept, seconds=percept.clock - last))
                last = percept.clock

        self._keep({})
        self._count(likeness, None, gated=False)  # everything, as it is
        self._count(likeness, calibration, gated=False)  # outliers clipped; how much each cue stirs here
        self._count(likeness, calibration, gated=True)  # without what now stands out

    def norms_for(self, period: int) -> Norms:
        """What the rest of the warm-up says, leaving out this period and the two beside it."""
        rest = self.total(period)
        for near in (period - 1, period, period + 1):
            if near in self._tallies:
                part = slice(None) if self._views[near] == self._views[period] else tallies.SUMS
                rest[..., part] -= self._tallies[near][..., part]
        return Norms(rest)

    def total(self, period: int) -> np.ndarray:
        """Everything that bears on the view that the camera had in this period."""
        total = self._total.copy()
        total[..., tallies.PLACES] = self._places.get(self._views[period], 0)
        return total

    def _count(self, likeness: np.ndarray, calibration: Calibration | None, gated: bool) -> None:
        cues, counted = Cues(self._shape), {}
        odd, welcome = np.zeros(self._shape, np.float32), np.ones(self._shape, np.float32)
        norms = Norms(self._total)
        for period, percepts in self._periods.items():
            tally = tallies.empty_tally(self._shape)
            norms = self.norms_for(period) if calibration else norms
            for percept in percepts:
                if calibration:
                    cues.add(percept, norms)
                    strengths = cues.strengths(percept, norms)
                    if gated:
                        oddness = overall(calibration.oddness(strengths, norms))
                        odd, welcome = calibration.gate(oddness, norms, percept.seconds)
                    else:
                        calibration.learn_levels(strengths, percept.seconds)
                tallies.count(tally, percept, *norms.tamed(percept), likeness, odd, welcome)
            counted[period] = tallies.close(tally)
        self._keep(counted)

    def _keep(self, counted: dict[int, np.ndarray]) -> None:
        self._tallies = counted
        self._total = sum(counted.values(), tallies.empty_tally(self._shape))
        self._places: dict[int, np.ndarray] = {}
        for period, tally in counted.items():
            view = self._views[period]
            self._places[view] = self._places.get(view, 0) + tally[..., tallies.PLACES]
