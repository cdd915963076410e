"""What a camera has seen: tallies added up, slowly forgotten, and kept in step with the view."""

import math

import numpy as np

from oddwatch.model.default import tallies
from oddwatch.model.default.norms import Norms
from oddwatch.model.default.view import ViewChange

_SPAN = 86400.0  # seconds in which a tally fades to a third


class Memory:
    """A period joins the total one period late, so that an event is not judged against its own beginning."""

    tally: np.ndarray
    _pending: np.ndarray
    _total: np.ndarray
    _seconds: float

    def __init__(self, total: np.ndarray) -> None:
        self._former: np.ndarray | None = None
        self._start(total)

    def pass_time(self, seconds: float) -> bool:
        """Say that `tally` now holds this much more, and learn whether that ended its period."""
        self._seconds += seconds
        if self._seconds < tallies.PERIOD:
            return False
        self._total = self._total * math.exp(-self._seconds / _SPAN) + self._pending
        self._pending, self.tally = tallies.close(self.tally), np.zeros_like(self.tally)
        self._seconds = 0.0
        self.norms = Norms(self._total)
        return True

    def follow(self, view: ViewChange) -> None:
        if view.shift is not None:
            self._total, self._pending, self.tally = (
                tallies.shifted(tally, view.shift) for tally in (self._total, self._pending, self.tally)
            )
            self.norms = Norms(self._total)
        if view.switch:
            former, self._former = self._former, self._total
            self._start(
                former if view.switch == "former" and former is not None else np.zeros_like(self._total)
            )

    def _start(self, total: np.ndarray) -> None:
        self._total, self._pending, self.tally = total, np.zeros_like(total), np.zeros_like(total)
        self._seconds = 0.0
        self.norms = Norms(total)
