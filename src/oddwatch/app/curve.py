"""All of a camera's scores as one short curve, with the sources laid end to end."""

import base64
from collections.abc import Callable, Iterable
from datetime import UTC
from itertools import accumulate
from typing import Any

import numpy as np

from oddwatch.store.records import RunSource

_MOST_BINS = 600_000  # about one a second for a week
_SHORTEST_BIN = 0.1  # seconds
_KNEE = 0.55


def score_curve(
    sources: list[RunSource],
    blocks: Iterable[tuple[str, np.ndarray]],
    threshold: float,
    label: Callable[[str], str],
) -> dict[str, Any]:
    """Where each source lies, and one byte for each bin, from its highest score.

    Heights rise evenly from `floor` to the threshold, at `knee`, and from there to `top` by the logarithm,
    so that one huge score cannot flatten the rest.
    """
    *starts, total = accumulate((source.duration for source in sources), initial=0.0)
    offsets = {source.source: start for source, start in zip(sources, starts, strict=True)}
    step = max(total / _MOST_BINS, _SHORTEST_BIN)
    peaks = np.full(int(total / step) + 1, -np.inf)
    for name, rows in blocks:
        if name in offsets:
            bins = np.clip(((offsets[name] + rows["time"]) / step + 1e-6).astype(int), 0, len(peaks) - 1)
            np.maximum.at(peaks, bins, rows["score"])
    scored = np.isfinite(peaks)
    floor = min(float(np.percentile(peaks[scored], 5)), 0.8 * threshold) if scored.any() else 0.0
    held = peaks[
        np.maximum.accumulate(np.where(scored, np.arange(len(peaks)), 0))
    ]  # a row holds until the next
    top = max(float(peaks.max()), 1.5 * threshold)
    below = _KNEE * np.clip((held - floor) / (threshold - floor), 0, 1)
    above = (1 - _KNEE) * np.log(np.maximum(held / threshold, 1)) / np.log(top / threshold)
    heights = base64.b64encode(np.rint(255 * (below + above)).astype(np.uint8).tobytes()).decode()
    placed = [
        {
            "source": source.source,
            "label": label(source.source),
            "offset": start,
            "duration": source.duration,
            # The camera's own wall clock, which must not shift with the reader's time zone.
            "clock": source.start_time and source.start_time.replace(tzinfo=UTC).timestamp(),
            "change": source.clock_change(0, source.duration),
        }
        for source, start in zip(sources, starts, strict=True)
    ]
    curve = {
        "step": step,
        "floor": floor,
        "threshold": threshold,
        "knee": _KNEE,
        "top": top,
        "heights": heights,
    }
    return {"sources": placed, "curve": curve}
