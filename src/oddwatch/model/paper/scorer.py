"""Scores each window under the dictionary as it stands, then learns from it."""

from functools import cache

import numpy as np

from oddwatch.coding import update_dictionary
from oddwatch.coding.threads import one_blas_thread
from oddwatch.events.results import Evidence, Measure, Scale
from oddwatch.features.observer import Observation
from oddwatch.model.paper.cost import Cost, window_cost
from oddwatch.model.paper.score_map import ScoreMap
from oddwatch.model.paper.warmup import first_model
from oddwatch.model.paper.windows import Grid, Slab, Slider, Window, slabs_of
from oddwatch.settings import PaperSettings
from oddwatch.state import State

_CUES = ("appearance", "mixture", "uneven")
_TERMS = ("reconstruction error", "sparsity cost", "smoothness cost")


class WindowScorer:
    """A place scores as the costliest window that has cuboids round it."""

    def __init__(self, view: tuple[int, int], settings: PaperSettings) -> None:
        self.settings = settings
        self.dictionary = np.zeros((0, 0), np.float32)
        self._grid = Grid(view, settings)
        self._slider = Slider(settings)
        self._events = 0
        """The t of η/t: windows so far, those of the warm-up included."""
        self._learning = False
        self._usual_terms = np.zeros(3)
        self._usual_codes = np.zeros((*self._grid.shape, settings.atoms), np.float32)
        self._usual_velocity = np.zeros((*self._grid.shape, 2), np.float32)

    def warm_up(self, observations: list[Observation]) -> Scale:
        slabs = slabs_of(observations, self.settings)
        with one_blas_thread():
            self.dictionary, scale, self._usual_terms = first_model(slabs, self._grid, self.settings)
        return scale

    def push(self, observation: Observation, learn: bool) -> list[ScoreMap]:
        self._learning = learn
        return [verdict for slab in self._slider.push(observation) for verdict in self._score(slab)]

    def flush(self) -> list[ScoreMap]:
        return [verdict for slab in self._slider.flush() for verdict in self._score(slab)]

    def state(self) -> State:
        return {
            "dictionary": self.dictionary,
            "windows_seen": self._events,
            "learning": self._learning,
            "usual_terms": self._usual_terms,
            "usual_codes": self._usual_codes,
            "usual_velocity": self._usual_velocity,
            "slider": self._slider.state(),
        }

    def restore(self, state: State) -> None:
        self.dictionary, self._usual_terms = state["dictionary"], state["usual_terms"]
        self._events, self._learning = state["windows_seen"], state["learning"]
        self._usual_codes[:], self._usual_velocity[:] = state["usual_codes"], state["usual_velocity"]
        self._slider.restore(state["slider"])

    def _score(self, slab: Slab) -> list[ScoreMap]:
        counts = slab.counts()
        scores = np.zeros(self._grid.map_shape, np.float32)
        codes = np.zeros((sum(counts), self.settings.atoms), np.float32)
        velocity = np.concatenate([frame.cuboids.velocity for frame in slab.frames])
        costed: list[tuple[Window, Cost]] = []
        with one_blas_thread():
            for window in slab.windows(self._grid):
                cost = window_cost(window, self.dictionary, self.settings)
                costed.append((window, cost))
                codes[window.members] = cost.codes
                self._learn(window, cost, velocity)
        costed.sort(key=lambda entry: entry[1].score)
        owners = np.zeros(scores.shape, int)
        for index, (window, cost) in enumerate(costed):
            footprint = self._grid.footprint(window)
            scores[footprint], owners[footprint] = cost.score, index

        @cache  # the slab's frames share their evidence
        def explain(row: int, column: int) -> tuple[str, Evidence]:
            return self._explain(*costed[owners[row, column]])

        by_frame = np.split(codes, np.cumsum(counts)[:-1])
        return [ScoreMap(scores, frame_codes, explain) for frame_codes in by_frame[slab.scored]]

    def _learn(self, window: Window, cost: Cost, velocity: np.ndarray) -> None:
        self._events += 1
        if self._learning:
            rate = self.settings.learning_rate / self._events
            self.dictionary = update_dictionary(window.descriptors, self.dictionary, cost.codes, rate)
        if cost.score <= self._usual_terms.sum():  # kept only to show beside an unusual one
            typical = np.argsort(cost.shares.sum(axis=1))[len(cost.codes) // 2]
            self._usual_codes[window.cell] = cost.codes[typical]
            self._usual_velocity[window.cell] = velocity[window.members].mean(axis=0)

    def _explain(self, window: Window, cost: Cost) -> tuple[str, Evidence]:
        usual_code = self._usual_codes[window.cell]
        unit = "per cuboid" if self.settings.per_cuboid else "per window"
        terms = zip(_TERMS, _rounded(cost.terms), _rounded(self._usual_terms), strict=True)
        across, down = _rounded(self._usual_velocity[window.cell])
        evidence = Evidence(
            measures=[Measure(name, unit, observed, usual) for name, observed, usual in terms],
            code=_rounded(cost.codes[cost.shares.sum(axis=1).argmax()]),
            usual_code=_rounded(usual_code) if usual_code.any() else [],
            usual_velocity=(across, down),
        )
        return _CUES[np.argmax(cost.terms - self._usual_terms)], evidence


def _rounded(values: np.ndarray) -> list[float]:
    return values.astype(np.float64).round(4).tolist()
