"""oddwatch finds the few unusual moments in hours of video."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddwatch.app.case import export
    from oddwatch.app.search import Match, find
    from oddwatch.detector import Detector
    from oddwatch.errors import OddwatchError
    from oddwatch.events.results import Event
    from oddwatch.pipeline.scan.api import scan
    from oddwatch.settings import Settings
    from oddwatch.store.model_file import load_model, save_model

__all__ = [
    "Detector",
    "Event",
    "Match",
    "OddwatchError",
    "Settings",
    "export",
    "find",
    "load_model",
    "save_model",
    "scan",
]

# Names load on first use, so that `oddwatch --help` does not wait for the numerical libraries.
_HOMES = {
    "Detector": "oddwatch.detector",
    "Event": "oddwatch.events.results",
    "Match": "oddwatch.app.search",
    "OddwatchError": "oddwatch.errors",
    "Settings": "oddwatch.settings",
    "export": "oddwatch.app.case",
    "find": "oddwatch.app.search",
    "load_model": "oddwatch.store.model_file",
    "save_model": "oddwatch.store.model_file",
    "scan": "oddwatch.pipeline.scan.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'oddwatch' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
