"""`oddwatch.scan`: the whole of a scan in one call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from oddwatch.errors import OddwatchError
from oddwatch.events.results import Event
from oddwatch.pipeline.scan.driver import scan_into
from oddwatch.pipeline.scan.progress import Progress
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import RunSource, RunWarning, Scores, tables
from oddwatch.settings import Settings
from oddwatch.settings_file import load_settings
from oddwatch.store.checkpoints import Extensions

if TYPE_CHECKING:
    import pandas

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

    def scores_table(self, every_frame: bool = False) -> "pandas.DataFrame":
        """As `Run.scores_table`."""
        return tables.scores_table(self.scores, self.sources if every_frame else None)


def scan(
    inputs: Place | Iterable[Place],
    out: Place | None = None,
    settings: Settings | Place | None = None,
    *,
    cues: Sequence[Any] = (),
    extractors: Sequence[Any] = (),
    object_detector: Any = None,
    subject_detector: Any = None,
    **options: Any,
) -> ScanResult:
    """Find the unusual events in a file, a folder, or a list of them from one camera.

    Args:
        inputs: What to scan.
        out: The run folder, which also gets the report. An interrupted scan goes on where it stopped.
            Without it, nothing is left on disk.
        settings: A `Settings`, or the path of a TOML file.
        cues: Cues of your own, beside the built-in ones.
        extractors: Feature extractors of your own.
        object_detector: Names subjects, in place of the built-in one. It implies `objects=True`.
        subject_detector: Finds subjects, in place of the built-in network.
        options: Single settings laid over `settings`: `scan("yard.mp4", sensitivity=7)`.

    Raises OddwatchError for bad settings, or if nothing can be scanned.
    """
    places = [inputs] if isinstance(inputs, str | PathLike) else list(inputs)
    if isinstance(settings, Settings):
        options, settings = settings.model_dump(exclude_unset=True) | options, None
    if object_detector is not None:
        options["objects"] = True
    extensions = Extensions(cues, extractors, object_detector, subject_detector)
    chosen = load_settings(ScanSettings, Path(settings) if settings else None, options | {"out": out})
    if chosen.out:
        return _scan(as_paths(places), chosen.out, chosen, extensions)
    with TemporaryDirectory(prefix="oddwatch-") as folder:
        return _scan(as_paths(places), Path(folder), chosen.model_copy(update={"report": False}), extensions)


def as_paths(inputs: Iterable[Place]) -> list[Path]:
    """As a `Path`, an address would lose a slash and then be shown in an error, password and all."""
    texts = [str(place) for place in inputs]
    if not texts or not all(texts):
        raise OddwatchError("name a video file or a folder to scan")
    if any("://" in text and not Path(text).exists() for text in texts):
        raise OddwatchError("a network address is not a file: use `oddwatch watch` for cameras")
    return [Path(text) for text in texts]


def _scan(inputs: list[Path], folder: Path, settings: ScanSettings, extensions: Extensions) -> ScanResult:
    progress = Progress()
    run = scan_into(inputs, folder, settings, progress, extensions)
    warnings = run.warnings + [RunWarning(note, kind="note") for note in progress.notes]
    return ScanResult(run.events, warnings, run.conclusive, run.threshold, run.sources, run.scores())
