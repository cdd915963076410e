"""The default method with a part of its judging taken out. Each is a patch: the product has no switches."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from unittest.mock import patch

import numpy as np

from oddwatch.model import descriptor, dictionary
from oddwatch.model.cues import behaviour
from oddwatch.model.cues.base import Cue
from oddwatch.model.cues.crowd import CrowdCue
from oddwatch.model.cues.fallen import FallenCue
from oddwatch.model.cues.size import SizeCue
from oddwatch.model.cues.speed import SpeedCue
from oddwatch.model.cues.things import LeftCue, TakenCue
from oddwatch.model.cues.time_of_day import TimeCue


def _without_cue(cue: type[Cue]) -> AbstractContextManager:
    pool = cue.pool
    return patch.object(cue, "pool", lambda *arguments: np.zeros_like(pool(*arguments)))


def _without_values(cue: str) -> AbstractContextManager:
    """The dictionary's values that are reported as `cue` have no weight."""
    kept = np.array([name != cue for name in descriptor.VALUES.values()])
    return patch.object(behaviour, "describe", lambda *given: descriptor.describe(*given).weighted(kept))


def _with_nearest_atom() -> AbstractContextManager:
    """One like visit makes a piece usual, as in a plain nearest-neighbour search."""

    def nearest(offsets: np.ndarray, caps: np.ndarray, locality: float) -> np.ndarray:
        return np.float32((caps > 0) & (np.cumsum(caps > 0, axis=1) == 1))

    return patch.object(dictionary, "capped_code", nearest)


ABLATIONS: dict[str, Callable[[], AbstractContextManager]] = {
    "the dictionary of behaviour": partial(_without_cue, behaviour.BehaviourCue),
    "the capped code (nearest atom only)": _with_nearest_atom,
    **{
        f"the dictionary's values for `{cue}`": partial(_without_values, cue)
        for cue in dict.fromkeys(descriptor.VALUES.values())
    },
    **{
        f"the cue `{cue.name}`": partial(_without_cue, cue)
        for cue in (SpeedCue, CrowdCue, SizeCue, TimeCue, FallenCue, LeftCue, TakenCue)
    },
}
