"""From the state of a 0.2.0 detector to today's.

What was learned stays. Its tracker had other parts, so visits that were going on end at the next frame.
"""

from typing import Any

import numpy as np

from oddwatch.detector import CHECKPOINT_FORMAT
from oddwatch.state import State


def upgrade(old: State) -> State:
    """The state for `Detector.restore`. It changes `old`."""
    observer, method = old.pop("observer"), old["method"]
    if old["settings"]["method"] == "paper":
        return old | {"checkpoint": {"format": CHECKPOINT_FORMAT, "observer": observer, "method": None}}
    if method:
        scorer = method["scorer"]
        method["tracking"] = _tracking(method["tracking"])
        for baseline in scorer["baselines"].values():
            del baseline["experience"]["points"], baseline["experience"]["clean_points"]
            del baseline["cues"]["fallen"]  # the spots at which falls had become usual
            baseline["courses"] = {}
            _add_columns(baseline["open"])
        queued = (*method["frames"], *method["block"], *method["warmup"], *scorer["unlearned"])
        for tracks in (*queued, *(scored["tracks"] for scored in scorer["window"])):
            _add_columns(tracks["points"])
    return old | {"checkpoint": None}


def _tracking(old: State) -> State:
    def scene(level: np.ndarray) -> State:
        return {"level": level, "tint": np.zeros((2, len(level) // 2, level.shape[1] // 2), np.float32)}

    def visit(state: dict[str, Any]) -> State:
        return state | {"last": state["began"] + state["length"], "still": state["longest_stay"]}

    return {
        "views": old["views"],
        "scenes": {view: scene(model["scene"]) for view, model in old["subjects"]["backgrounds"].items()},
        "next_id": old["subjects"]["tracker"]["next_id"],
        "place": old["place"] | {"tracked_view": old["place"]["view"]},
        "visits": {subject: visit(state) for subject, state in old["visits"].items()},
    }


def _add_columns(points: State) -> None:
    count = len(points["clock"])
    points |= {
        "confidence": points.pop("credence"),
        "category": np.zeros(count),
        "lying": np.full(count, np.nan),
    }
