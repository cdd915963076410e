"""What is usual at each place, worked out from its tallies."""

import numpy as np

from oddwatch.model.default import tallies
from oddwatch.model.default.percepts import Percept
from oddwatch.model.default.smoothing import smooth

_REACH = 2.5  # cells over which places pool their speeds; half as much again across, where scale is the same
_BAND_PRIOR = 0.2  # weight of the band of like distance, against a cell's own seconds of movement
_ATOM_PRIOR = 0.1
_LEAST_SPREAD = 0.1  # of the mean
_DOUBT = 0.8  # extra spread, as a share of the mean, at a place never visited
_CLIP = 2.5  # spreads; no measure is learned as more than this
_RARE = 1800.0  # seconds; a place visited less often than this stays unfamiliar
_COVER_EVERY = 60.0  # seconds; the usual cover of a place is the most that it has about this often
_ANY_SCENE = np.array([1, 0.1, 1, 0.02, 2], np.float32)  # moments to stand in until something has moved


class Norms:
    """Maps are (rows, columns); tables have one row for each cell."""

    def __init__(self, tally: np.ndarray) -> None:
        cells = tally.shape[0] * tally.shape[1]
        # Sums that were taken apart again can fall a rounding error below zero.
        seen = np.maximum(smooth(tally[..., tallies.PLACES], 1.0, 1.0), 0)
        self.watched = seen[..., tallies.WATCHED].copy()
        self.odd_visits = seen[..., tallies.ODD].copy()
        self.visits = seen[..., tallies.MOVED].flatten()
        self.used = seen[..., tallies.USED].reshape(cells, -1).copy()
        # From 1 where it has never happened to 0 where it often does.
        once = 1 + self.watched / _RARE
        self.unmoved = _unfamiliar(seen[..., tallies.MOVED] / once).ravel()
        self.most_covered = np.sqrt(
            np.sqrt(seen[..., tallies.COVERED] / (once + self.watched / _COVER_EVERY))
        )
        self.unstayed = _unfamiliar(seen[..., tallies.STAYED] / (2 * once))

        sums = smooth(tally[..., tallies.SUMS], 1.5 * _REACH, _REACH)
        moments, atom_weight, atom_pace = np.split(sums, [5, 5 + self.used.shape[1]], axis=2)
        self._set_measures(moments, smooth(seen[..., tallies.MOVED, None], 1.5 * _REACH, _REACH))
        self.atom_weight = np.maximum(atom_weight, 0).reshape(cells, -1)
        self.pace = atom_pace.reshape(cells, -1) / (self.atom_weight + _ATOM_PRIOR)
        """How many spreads faster than the place's mean each atom's movement usually is."""

    def _set_measures(self, moments: np.ndarray, visits: np.ndarray) -> None:
        """Each place leans on its band of the picture, and that on the scene, while it has seen little."""
        scene = moments.reshape(-1, 5).sum(axis=0)
        evidence = max(float(scene[0]), 0.0)
        self.confidence = evidence / (evidence + 20)
        band = smooth(moments, 16.0, 4.0) + 0.02 * (scene / evidence if evidence > 0.01 else _ANY_SCENE)
        local = moments + _BAND_PRIOR * band / band[..., :1]
        mean = local[..., 1:3] / local[..., :1]
        variance = np.maximum(local[..., 3:] / local[..., :1] - mean**2, 0)
        variance += mean**2 * (_LEAST_SPREAD**2 + _DOUBT**2 / (1 + visits)) + 1e-6
        self.mean, self.spread = mean.reshape(-1, 2), np.sqrt(variance).reshape(-1, 2)

    def departures(self, percept: Percept) -> np.ndarray:
        """(n, 2): by how many spreads each cuboid is faster, for its place and course, and bulkier."""
        cells = percept.cells
        z = (percept.measures - self.mean[cells]) / self.spread[cells]
        z[:, 0] -= np.einsum("ij,ij->i", percept.shares, self.pace[cells])
        return z * self.confidence

    def familiarity(self, percept: Percept) -> np.ndarray:
        """For each cuboid, the visits to its place that used its atoms."""
        return np.einsum("ij,ij->i", percept.shares, self.used[percept.cells])

    def tamed(self, percept: Percept) -> tuple[np.ndarray, np.ndarray]:
        """The measures as they may be learned, and the speed among them in spreads from the mean."""
        mean, spread = self.mean[percept.cells], self.spread[percept.cells]
        measures = np.minimum(percept.measures, mean + _CLIP * spread / max(self.confidence, 1e-3) ** 2)
        return measures, (measures[:, 0] - mean[:, 0]) / spread[:, 0] * self.confidence


def _unfamiliar(visits: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(visits, 20))
