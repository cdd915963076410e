"""All the run's scores as one short curve, with the sources laid end to end."""

import base64
from itertools import accumulate
from typing import Any

import numpy as np

from oddwatch.runs import Run, Scores

_MOST_BINS = 600_000  # about one a second for a week
_SHORTEST_BIN = 0.1  # seconds
_KNEE = 0.55


def offsets(run: Run) -> list[float]:
    """Where each source starts on the timeline, and then where the last one ends."""
    return list(accumulate((source.duration for source in run.sources), initial=0.0))


def score_curve(run: Run, scores: dict[str, Scores]) -> dict[str, Any]:
    """One byte for each bin, from its highest score so that no peak is lost.

    Heights rise evenly from `floor` to the threshold, at `knee`, and from there to `top` by the logarithm,
    so that one huge score cannot flatten the rest.
    """
    starts = offsets(run)
    step = max(starts[-1] / _MOST_BINS, _SHORTEST_BIN)
    peaks = np.full(int(starts[-1] / step) + 1, -np.inf)
    for source, start in zip(run.sources, starts, strict=False):
        if rows := scores.get(source.source):
            bins = np.clip(((start + rows.time) / step + 1e-6).astype(int), 0, len(peaks) - 1)
            np.maximum.at(peaks, bins, rows.score)
    scored = np.isfinite(peaks)
    threshold = run.threshold or 1.0
    floor = min(float(np.percentile(peaks[scored], 5)), 0.8 * threshold) if scored.any() else 0.0
    held = peaks[
        np.maximum.accumulate(np.where(scored, np.arange(len(peaks)), 0))
    ]  # a row holds until the next
    top = max(float(peaks.max()), 1.5 * threshold)
    below = _KNEE * np.clip((held - floor) / (threshold - floor), 0, 1)
    above = (1 - _KNEE) * np.log(np.maximum(held / threshold, 1)) / np.log(top / threshold)
    heights = base64.b64encode(np.rint(255 * (below + above)).astype(np.uint8).tobytes()).decode()
    return {
        "step": step,
        "floor": floor,
        "threshold": threshold,
        "knee": _KNEE,
        "top": top,
        "heights": heights,
    }
