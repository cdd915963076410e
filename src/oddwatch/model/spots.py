"""The spots at which something has happened before."""

import math

import numpy as np

from oddwatch.features.geometry import Corners, centre, extent
from oddwatch.model.dictionary import Dictionary, Pieces
from oddwatch.state import State

_MOST = 256


class Spots:
    """Boxes are in picture heights. Two are alike if they are within about their own size of each other."""

    def __init__(self) -> None:
        self._dictionary = Dictionary(3, _MOST, _MOST)

    def add(self, box: Corners, span: np.ndarray) -> None:
        """`span` is the first and the last clock of what happened."""
        self._dictionary.learn(_describe(box, span), float(span[-1]))
        self._dictionary.trim(0)

    def count(self, box: Corners, clock: float = -math.inf, own_copy: bool = False) -> float:
        """How many were like it, apart from any at that `clock`. `own_copy` is as for `Dictionary.code`."""
        like = np.exp(-(self._dictionary.distances(_describe(box, np.array([clock]))) ** 4))
        return float(like.sum() - own_copy * like.max(initial=0))

    def state(self) -> State:
        return self._dictionary.state()

    def restore(self, state: State) -> None:
        self._dictionary.restore(state)


def _describe(box: Corners, clocks: np.ndarray) -> Pieces:
    size = max(extent(box), 1e-3)
    near = 1 / (0.05 + 0.5 * size)
    rows = ((*centre(box), math.log(size)), (near, 2 * near, 1.2))
    values, weights = (np.tile(np.array(row, np.float32), (len(clocks), 1)) for row in rows)
    return Pieces(values, weights, weights, clocks.astype(np.float64))
