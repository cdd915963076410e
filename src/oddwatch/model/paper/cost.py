"""What a window costs under a dictionary."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddwatch.coding import gaussian_adjacency, objective_terms, smooth_code
from oddwatch.model.paper.windows import Window
from oddwatch.settings import PaperSettings

_TOLERANCE = 0.02  # of λ1, on the optimality conditions; J is then right to about four figures


@dataclass
class Cost:
    codes: np.ndarray
    shares: np.ndarray
    """(n, 3): each cuboid's part of the reconstruction, sparsity and smoothness terms, as they are scored."""

    @property
    def terms(self) -> np.ndarray:
        return self.shares.sum(axis=0)

    @cached_property
    def score(self) -> float:
        return float(self.shares.sum())


def window_cost(window: Window, dictionary: np.ndarray, settings: PaperSettings) -> Cost:
    """Minimise J over the window's codes."""
    sigma, weights = settings.neighbour_sigma, (settings.sparsity, settings.smoothness)
    adjacency = gaussian_adjacency(window.positions, (sigma, sigma, settings.neighbour_tau))
    codes = smooth_code(
        window.descriptors, dictionary, adjacency, *weights, tolerance=_TOLERANCE * settings.sparsity
    )
    shares = objective_terms(window.descriptors, dictionary, codes, adjacency, *weights)
    return Cost(codes, shares / divisor(len(codes), settings))


def divisor(cuboids: int, settings: PaperSettings) -> int:
    """What J is divided by to give the score."""
    return max(cuboids, settings.fewest_cuboids) if settings.per_cuboid else 1
