"""A scan's results: judging its store, exporting it, and reading it from Python."""

from oddwatch.runs.run import Run
from oddwatch.store.history import Scores
from oddwatch.store.lock import locked
from oddwatch.store.records import EVENT, RunSource, RunWarning

__all__ = ["EVENT", "Run", "RunSource", "RunWarning", "Scores", "locked"]
