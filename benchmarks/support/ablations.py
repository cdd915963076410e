"""The default method with one part taken out. Each is a patch, so the product needs no switches."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from unittest.mock import patch

import numpy as np

from oddwatch.features import points as tracks
from oddwatch.model.default import calibration, courses, cues, window


def _without_cue(cue: str) -> AbstractContextManager:
    least = calibration._LEAST.copy()
    least[cues.CUES.index(cue)] = 1e9
    return patch.object(calibration, "_LEAST", least)


def _without_smoothness() -> AbstractContextManager:
    """Each track keeps its own velocities, whatever its neighbours say."""
    consensus = tracks.consensus

    def alone(table: np.ndarray, trust: np.ndarray) -> np.ndarray:
        agreed = consensus(table, trust)
        agreed[:, :4] = table[:, tracks.NOW_X : tracks.PAST_Y + 1]
        return agreed

    return patch.object(tracks, "consensus", alone)


def _without_windows() -> AbstractContextManager:
    """Each frame is judged alone."""
    pool = window.Window.pool

    def instant(self: window.Window, clock: float) -> np.ndarray:
        pool(self, clock)  # drops old frames
        frames = self._frames
        self._frames = type(frames)(frame for frame in frames if frame[0] == clock)
        with patch.object(window, "_LEAST_FRAMES", 0.5):
            pooled = pool(self, clock)
        self._frames = frames
        return pooled

    return patch.object(window.Window, "pool", instant)


def _with_atoms(atoms: Callable[[np.ndarray], np.ndarray], **others: Callable) -> AbstractContextManager:
    set_atoms = courses.Courses._set
    return patch.multiple(
        courses.Courses,
        _set=lambda self, given: set_atoms(self, atoms(given)),
        learn=lambda *_: None,
        **others,
    )


def _without_dictionary() -> AbstractContextManager:
    """A descriptor is its own code: one atom for each of its values."""

    def raw(self: courses.Courses, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return descriptors @ self.dictionary.T, np.zeros(len(descriptors), np.float32)

    return _with_atoms(lambda given: np.eye(*given.shape, dtype=np.float32), code=raw)


def _with_fixed_dictionary() -> AbstractContextManager:
    """The straight atoms alone."""
    return _with_atoms(lambda given: given * (np.arange(len(given)) < courses._STRAIGHT)[:, None])


ABLATIONS: dict[str, Callable[[], AbstractContextManager]] = {
    **{f"the cue `{cue}`": partial(_without_cue, cue) for cue in cues.CUES},
    "smoothness between neighbours": _without_smoothness,
    "windows in time": _without_windows,
    "learned atoms (straight ones only)": _with_fixed_dictionary,
    "the dictionary (raw descriptors)": _without_dictionary,
}
