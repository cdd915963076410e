"""The first dictionary, and the threshold that goes with it."""

import math

import numpy as np

from oddwatch.coding.learning import alternate, first_atoms
from oddwatch.events.results import Scale
from oddwatch.features.paper.histograms import VALUES
from oddwatch.model.paper.cost import divisor, window_cost
from oddwatch.model.paper.windows import Grid, Slab, Window
from oddwatch.settings import PaperSettings

_FOLDS = 4
_LONGEST_RUN = 12  # slabs in a row that are held out together
_MOST_HELD_OUT, _MOST_MEASURED = 16, 200  # slabs
_LEVEL, _STEP = 3.0, 0.45  # in spreads of the warm-up's scores
_LEAST_SPREAD = 0.15  # of their median
_STRAY_CUBOID = 0.3  # about what one costs when no atom is like it


def first_model(
    slabs: list[Slab], grid: Grid, settings: PaperSettings
) -> tuple[np.ndarray, Scale, np.ndarray]:
    """The dictionary, the scale of its scores, and the three terms of a usual slab's costliest window.

    A dictionary flatters the footage it was learned from, most of all when there is little. So a quarter of
    the footage joins only for the last turns, and the fall in its cost shows how far to raise the scale.
    """
    busy = [slab for slab in slabs if any(slab.counts())]
    if not busy:
        return _learn([], None, 0, grid, settings), _scale(np.zeros(1), settings), np.zeros(3)
    run = max(1, min(len(busy) // _FOLDS, _LONGEST_RUN))
    held = [slab for n, slab in enumerate(reversed(busy)) if n // run % _FOLDS == 0]
    rest = [slab for n, slab in enumerate(reversed(busy)) if n // run % _FOLDS != 0]
    last_turns = math.ceil(settings.iterations / _FOLDS)
    early = _learn(rest, None, settings.iterations - last_turns, grid, settings)
    dictionary = _learn(busy, early, last_turns, grid, settings)
    unseen, seen = (_peaks(held, _MOST_HELD_OUT, d, grid, settings).sum() for d in (early, dictionary))
    terms = _peaks(busy, _MOST_MEASURED, dictionary, grid, settings) * max(1, unseen / max(seen, 1e-9))
    return dictionary, _scale(terms.sum(axis=1), settings), np.median(terms, axis=0)


def _peaks(
    slabs: list[Slab], most: int, dictionary: np.ndarray, grid: Grid, settings: PaperSettings
) -> np.ndarray:
    """(n, 3): the terms of the costliest window in each of at most `most` slabs, evenly spread."""
    return np.array(
        [
            max((window_cost(w, dictionary, settings).terms for w in slab.windows(grid)), key=np.sum)
            for slab in slabs[:: math.ceil(len(slabs) / most)]
        ]
    )


def _learn(
    slabs: list[Slab], dictionary: np.ndarray | None, turns: int, grid: Grid, settings: PaperSettings
) -> np.ndarray:
    windows = _sample(slabs, grid, settings)
    signals = np.concatenate([np.zeros((0, VALUES), np.float32), *(w.descriptors for w in windows)])
    if dictionary is None:
        dictionary = first_atoms(signals, settings.atoms)

    def code(dictionary: np.ndarray) -> np.ndarray:
        return np.concatenate([window_cost(window, dictionary, settings).codes for window in windows])

    return alternate(signals, dictionary, code, turns if windows else 0)


def _sample(slabs: list[Slab], grid: Grid, settings: PaperSettings) -> list[Window]:
    """Windows picked at random that hold about `training_cuboids` in all."""
    held = sum(sum(slab.counts()) for slab in slabs) / settings.stride**2
    share = settings.training_cuboids / max(held, 1)
    random = np.random.default_rng(0)
    return [window for slab in slabs for window in slab.windows(grid) if random.random() < share]


def _scale(peaks: np.ndarray, settings: PaperSettings) -> Scale:
    """By quantiles, because the warm-up may hold something unusual too."""
    middle, high = np.quantile(peaks, [0.5, 0.84]).tolist()
    spread = max(high - middle, _LEAST_SPREAD * middle, _STRAY_CUBOID / divisor(1, settings))
    return Scale(middle + _LEVEL * spread, _STEP * spread)
