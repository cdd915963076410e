"""oddwatch finds the few unusual moments in hours of video."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddwatch.app.case import export
    from oddwatch.app.search import Match, find
    from oddwatch.detector import Detector
    from oddwatch.errors import OddwatchError
    from oddwatch.events.linking import link_events
    from oddwatch.events.results import Event
    from oddwatch.features.detect.detections import Detections, SubjectDetector
    from oddwatch.features.extraction import Extractor
    from oddwatch.features.tracks import Tracks
    from oddwatch.model.cues.base import Context, Cue, Visit
    from oddwatch.pipeline.scan.api import scan
    from oddwatch.settings import Settings
    from oddwatch.store.model_file import load_model, save_model

__all__ = [
    "Context",
    "Cue",
    "Detections",
    "Detector",
    "Event",
    "Extractor",
    "Match",
    "OddwatchError",
    "Settings",
    "SubjectDetector",
    "Tracks",
    "Visit",
    "export",
    "find",
    "link_events",
    "load_model",
    "save_model",
    "scan",
]

# Names load on first use, so that `oddwatch --help` does not wait for the numerical libraries.
_HOMES = {
    "Context": "oddwatch.model.cues.base",
    "Cue": "oddwatch.model.cues.base",
    "Detections": "oddwatch.features.detect.detections",
    "Detector": "oddwatch.detector",
    "Event": "oddwatch.events.results",
    "Extractor": "oddwatch.features.extraction",
    "Match": "oddwatch.app.search",
    "OddwatchError": "oddwatch.errors",
    "Settings": "oddwatch.settings",
    "SubjectDetector": "oddwatch.features.detect.detections",
    "Tracks": "oddwatch.features.tracks",
    "Visit": "oddwatch.model.cues.base",
    "export": "oddwatch.app.case",
    "find": "oddwatch.app.search",
    "link_events": "oddwatch.events.linking",
    "load_model": "oddwatch.store.model_file",
    "save_model": "oddwatch.store.model_file",
    "scan": "oddwatch.pipeline.scan.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'oddwatch' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
