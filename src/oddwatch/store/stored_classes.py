"""The only classes that a model file may name.

A file stores a class by its bare name and an object by its attributes. A class may move to another module,
but renaming it or an attribute breaks saved models, and so needs a new format with a conversion.
"""

from importlib import import_module

_MODULES = {
    "model.summary": "Atlas",
    "detector": "Detector",
    "events.linking": "EventLinker _Trail",
    "features.timeline": "Timeline",
    "events.lessons": "Lesson",
    "features.observer": "Observation Observer Sampler",
    "events.results": "Evidence Measure Part Patch Scale TrackPoint Detection",
    "events.zones": "WatchedArea",
    "model.paper.scorer": "WindowScorer",
    "model.paper.windows": "Grid Slider",
    "features.cuboids": "Cuboids",
    "features.paper.describer": "CuboidDescriber",
    "features.motion": "MotionDescriber",
    "features.matching": "Layers",
    "model.default.backdrop": "Backdrop",
    "model.default.calibration": "Calibration",
    "model.default.courses": "Courses",
    "model.default.cues": "Cues",
    "model.default.drift": "Drift",
    "model.default.memory": "Memory",
    "model.default.norms": "Norms",
    "model.default.percepts": "Percept Senses",
    "model.default.view": "View ViewChange",
    "model.default.window": "Window",
    "model.default.scorer": "SurpriseScorer",
    "settings": "PaperSettings Settings Zone",
}
HOMES = {name: f"oddwatch.{module}" for module, names in _MODULES.items() for name in names.split()}


def name_of(kind: type) -> str:
    if HOMES.get(kind.__name__) != kind.__module__:
        raise TypeError(f"{kind.__module__}.{kind.__name__} is not listed in {__name__}")
    return kind.__name__


def class_named(name: str) -> type:
    """Only the module that is asked for is imported, so a model loads the kernels of its own method alone."""
    name = {"Spot": "Detection", "Sighting": "TrackPoint"}.get(name, name)
    return getattr(import_module(HOMES[name]), name)
