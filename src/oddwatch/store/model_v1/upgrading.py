"""From the attributes of a 0.1.0 detector to the state of today's.

A model of the paper's method converts exactly. For the default method see `cells`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oddwatch.detector import Detector
from oddwatch.events.zones import WatchedArea
from oddwatch.model.methods import make_method
from oddwatch.model.plugins import Plugins
from oddwatch.settings import Settings
from oddwatch.state import State
from oddwatch.store.model_v1.reading import Tree

if TYPE_CHECKING:
    from oddwatch.features.extraction import Extractor


def upgrade(old: Tree, extractors: Sequence["Extractor"] = ()) -> State:
    """The state for `Detector.restore`. The user's `extractors` widen the dictionary that is made."""
    settings = Settings.model_validate(old["settings"])
    timeline, linker = old["_timeline"], old["_linker"]
    state = Detector().state()
    state["source"] |= {"name": old["source"], "next_frame": old["_next_frame"]}
    state["linker"] |= {"raised": linker["raised"], "trails": [_trail(trail) for trail in linker["_trails"]]}
    state |= {
        "settings": old["settings"],
        "mask": old["_area"]["_drawn"] if settings.mask else None,  # the zones are drawn on it too
        "view": old["view"],
        "lessons": {name: _lesson(lesson) for name, lesson in old["lessons"].items()},
        "timeline": {
            "clock": timeline["clock"],
            "step": timeline["_step"],
            "thumbnail": timeline["_glance"],
            "thumbnail_before": timeline["_glance_before"],
        },
    }
    if old["view"] and settings.method == "paper":
        state["checkpoint"]["observer"] = old["_observer"] and _observer(old["_observer"])
        blank = make_method(settings, old["view"], WatchedArea([], None), Plugins())
        state["method"] = blank.state() | _paper_method(old)
    elif old["view"]:
        from oddwatch.store.model_v1.cells import subject_method

        state["method"] = subject_method(old, settings, Plugins((), extractors))
    return state


def _lesson(old: Tree) -> State:
    return {"places": old["places"], "cue": "lingering" if old["lingering"] else "place"}


def _trail(old: Tree) -> State:
    peak = old["peak"]
    return {key: old[key] for key in ("began", "seen", "last", "id", "parts", "zones")} | {
        "odd": old["seen"],
        "peak": (old["peak_part"], old["peak_sighting"]),
        "score": peak["score"],
        "best": {cue: peak | {"cue": cue} for cue in old["cues"]},
        "weights": old["cues"],
    }


def _observer(old: Tree) -> State:
    names = ("source", "frame", "time", "size", "first", "grey")
    return {
        "describer": _private(old["describer"], "pushed", "sharp", "blurred", "flows", "times", "responses"),
        "sampled": old["sampler"]["last"],
        "observed": old["_observed"],
        "waiting": [dict(zip(names, frame, strict=True)) for frame in old["_waiting"]],
    }


def _paper_method(old: Tree) -> State:
    atlas = old["_atlas"]
    summary = _private(atlas, "active", "velocity", "usual_count", "use", "weights", "looked", "looks")
    state = {
        "scale": old["scale"],
        "unscored": [_observation(seen) for seen in old["_unscored"]],
        "summary": summary | {"patches": [atlas["_usual"], *atlas["_patches"]]},
    }
    if scorer := old["_scorer"]:
        slider = _private(scorer["_slider"], "past", "pending")
        state["scorer"] = _private(scorer, "learning", "usual_terms", "usual_codes", "usual_velocity") | {
            "dictionary": scorer["dictionary"],
            "windows_seen": scorer["_events"],
            "slider": {name: [_observation(seen) for seen in queue] for name, queue in slider.items()},
        }
    return state


def _observation(old: Tree) -> State:
    return {"thumbnail" if key == "glance" else key: value for key, value in old.items()}


def _private(old: Tree, *names: str) -> State:
    return {name: old[f"_{name}"] for name in names}
