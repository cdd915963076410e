"""`oddwatch.scan`: the whole of a scan in one call."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from oddwatch.errors import OddwatchError
from oddwatch.events.results import Event
from oddwatch.pipeline.scan.driver import scan_into
from oddwatch.pipeline.scan.progress import Progress
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import RunSource, RunWarning, Scores
from oddwatch.settings import Settings
from oddwatch.settings_file import load_settings

Place = str | PathLike[str]


@dataclass
class ScanResult:
    events: list[Event]
    warnings: list[RunWarning]
    conclusive: bool
    """False if some footage could not be read, or there was too little to learn from."""
    threshold: float | None
    sources: list[RunSource] = field(repr=False)
    scores: dict[str, Scores] = field(repr=False)
    """By source."""


def scan(
    inputs: Place | Iterable[Place],
    out: Place | None = None,
    settings: Settings | Place | None = None,
    **options: Any,
) -> ScanResult:
    """Find the unusual events in a file, a folder, or a list of them from one camera.

    With `out`, the run folder and its report are written there, and an interrupted scan goes on where it
    stopped. `settings` is a `Settings` or the path of a TOML file, and `options` are single settings laid
    over it: `scan("yard.mp4", sensitivity=7)`. Raises `OddwatchError` if nothing can be scanned.
    """
    places = [inputs] if isinstance(inputs, str | PathLike) else list(inputs)
    if isinstance(settings, Settings):
        options, settings = settings.model_dump(exclude_unset=True) | options, None
    chosen = load_settings(ScanSettings, Path(settings) if settings else None, options | {"out": out})
    if chosen.out:
        return _scan(as_paths(places), chosen.out, chosen)
    with TemporaryDirectory(prefix="oddwatch-") as folder:
        return _scan(as_paths(places), Path(folder), chosen.model_copy(update={"report": False}))


def as_paths(inputs: Iterable[Place]) -> list[Path]:
    """As a `Path`, an address would lose a slash and then be shown in an error, password and all."""
    texts = [str(place) for place in inputs]
    if not texts or not all(texts):
        raise OddwatchError("name a video file or a folder to scan")
    if any("://" in text and not Path(text).exists() for text in texts):
        raise OddwatchError("a network address is not a file: use `oddwatch watch` for cameras")
    return [Path(text) for text in texts]


def _scan(inputs: list[Path], folder: Path, settings: ScanSettings) -> ScanResult:
    run = scan_into(inputs, folder, settings, Progress())
    return ScanResult(run.events, run.warnings, run.conclusive, run.threshold, run.sources, run.scores())
