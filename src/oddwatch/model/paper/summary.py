"""Keeps what people want to see of a model: where things move, and the footage behind each atom."""

import numpy as np
from pydantic import TypeAdapter

from oddwatch.events.results import Learned, Patch
from oddwatch.features.observer import Observation
from oddwatch.state import State

_ROWS, _COLUMNS = 12, 16
_PATCHES_PER_ATOM = 3
_PATCH_SIDE = 0.2  # picture heights
_INTERVAL = 0.95  # seconds between the frames that are looked at
_ARRAYS = ("active", "velocity", "usual_count", "use", "weights")
_PATCHES = TypeAdapter(list[list[Patch | None]])


class ModelSummary:
    """It has no effect on scores."""

    def __init__(self) -> None:
        self._looked = -np.inf
        self._looks = 0
        self._active = np.zeros(_ROWS * _COLUMNS)
        self._velocity = np.zeros((_ROWS * _COLUMNS, 2))
        self._usual: list[Patch | None] = [None] * (_ROWS * _COLUMNS)
        self._usual_count = np.zeros(_ROWS * _COLUMNS)
        self._use = np.zeros(0)
        self._weights = np.zeros((0, _PATCHES_PER_ATOM))
        self._patches: list[list[Patch | None]] = []

    def add(self, seen: Observation, codes: np.ndarray, usual: bool) -> None:
        if seen.clock - self._looked < _INTERVAL:
            return
        self._looked = seen.clock
        self._looks += 1
        if len(codes):
            self._add_motion(seen, usual)
            self._add_codes(seen, np.abs(codes))

    def _add_motion(self, seen: Observation, usual: bool) -> None:
        x, y = np.minimum(seen.cuboids.points * (_COLUMNS, _ROWS), (_COLUMNS - 1, _ROWS - 1)).astype(int).T
        cells = y * _COLUMNS + x
        counts = np.bincount(cells, minlength=_ROWS * _COLUMNS)
        self._active += counts > 0
        np.add.at(self._velocity, cells, seen.cuboids.velocity / counts[cells, None])
        if usual:
            for cell in np.flatnonzero(counts > self._usual_count):
                self._usual_count[cell] = counts[cell]
                self._usual[cell] = _patch(seen, seen.cuboids.points[cells == cell].mean(axis=0))

    def _add_codes(self, seen: Observation, weights: np.ndarray) -> None:
        if not len(self._use):
            atoms = weights.shape[1]
            self._use = np.zeros(atoms)
            self._weights = np.zeros((atoms, _PATCHES_PER_ATOM))
            self._patches = [[None] * _PATCHES_PER_ATOM for _ in range(atoms)]
        self._use += weights.sum(axis=0)
        # A patch shows an atom best when the atom is both strong in its code and most of it.
        purity = weights**2 / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
        for atom in np.flatnonzero(purity.max(axis=0) > self._weights.min(axis=1)):
            slot, cuboid = self._weights[atom].argmin(), purity[:, atom].argmax()
            self._weights[atom, slot] = purity[cuboid, atom]
            self._patches[atom][slot] = _patch(seen, seen.cuboids.points[cuboid])

    def state(self) -> State:
        arrays = {name: getattr(self, f"_{name}") for name in _ARRAYS}
        patches = _PATCHES.dump_python([self._usual, *self._patches])
        return arrays | {"looked": self._looked, "looks": self._looks, "patches": patches}

    def restore(self, state: State) -> None:
        for name in _ARRAYS:
            setattr(self, f"_{name}", state[name])
        self._looked, self._looks = state["looked"], state["looks"]
        self._usual, *self._patches = _PATCHES.validate_python(state["patches"])

    def learned(self) -> Learned:
        velocity = (
            (self._velocity / np.maximum(self._active, 1)[:, None]).round(4).reshape(_ROWS, _COLUMNS, 2)
        )
        return Learned(
            activity=(self._active / max(self._looks, 1)).round(4).reshape(_ROWS, _COLUMNS).tolist(),
            velocity=[[(vx, vy) for vx, vy in row] for row in velocity.tolist()],
            usual=[self._usual[row * _COLUMNS : (row + 1) * _COLUMNS] for row in range(_ROWS)],
            atom_use=(self._use / max(self._use.sum(), 1e-9)).round(5).tolist(),
            atom_patches=[
                [patch for slot in np.argsort(-weights) if (patch := patches[slot])]
                for weights, patches in zip(self._weights, self._patches, strict=True)
            ],
        )


def _patch(seen: Observation, point: np.ndarray) -> Patch:
    width, height = seen.size
    side = max(1, min(round(_PATCH_SIDE * height), width))
    x = int(np.clip(point[0] * width - side / 2, 0, width - side))
    y = int(np.clip(point[1] * height - side / 2, 0, height - side))
    return Patch(seen.source, seen.time, (x, y, side, side))
