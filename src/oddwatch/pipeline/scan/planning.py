"""From a camera's sources and a folder to the list of those that are still to be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

from oddwatch.atomic import writing
from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.events.zones import WatchedArea
from oddwatch.pipeline.scan import folder as output
from oddwatch.pipeline.scan import models, overwriting
from oddwatch.pipeline.scan.feed import Feed
from oddwatch.pipeline.scan.identity import save_identity
from oddwatch.pipeline.scan.matching import Matches, match
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.pipeline.scan.sources import describe, source_name
from oddwatch.pipeline.scan.updating import still_to_read
from oddwatch.runs import RunSource, RunWarning, locked
from oddwatch.runs.export import write_exports
from oddwatch.runs.folder import REPORT
from oddwatch.runs.linking import check_threshold
from oddwatch.store import checkpoints
from oddwatch.store.camera import CameraStore
from oddwatch.store.checkpoints import Extensions
from oddwatch.store.folders import is_run
from oddwatch.store.state_file import state_to_bytes
from oddwatch.video.cameras import Camera
from oddwatch.video.finding import Skipped


@dataclass
class Plan:
    """What a scan needs besides its store. It can be sent to another machine."""

    folder: Path
    settings: ScanSettings
    extensions: Extensions
    feed: Feed
    growing: str | None
    """The path of a last source that a recorder may still be adding to."""
    notes: list[str] = field(default_factory=list)
    resumed: bool = False
    """Whether it goes on with an earlier run."""


@contextmanager
def planned(
    inputs: list[Path],
    camera: Camera,
    skipped: list[Skipped],
    folder: Path,
    settings: ScanSettings,
    extensions: Extensions,
) -> Iterator[tuple[Plan, CameraStore, list[RunSource]]]:
    """Hold `folder`, start or reopen the run in it, and give the sources that it lacks.

    Bad input is refused before anything is created, changed or deleted.
    """
    output.check_free(folder)
    request = output.describe_request(inputs, settings, extensions)
    mask = WatchedArea(settings.zones, settings.mask).mask
    if settings.save_model:
        models.check_destination(settings.save_model)
    first = None
    if settings.overwrite or not is_run(folder):
        first = _first_detector(folder, camera, settings, extensions)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder), output.open_store(folder, settings.overwrite) as store:
        if first is None and checkpoints.load_checkpoint(store) is None:
            first = _first_detector(folder, camera, settings, extensions)
        zone = settings.timezone or (first and first.settings.timezone) or store.zone.key
        found = [describe(source) for source in camera.sources_in(ZoneInfo(zone))]
        scanned, former = store.sources.all(), store.sources.former()
        matches = match([], scanned + former, found) if first else match(scanned, former, found)
        sources = [source for source in found if source.path not in matches.repeats]
        notes: list[str] = []
        if first is None:
            output.check_same(store, request, settings, camera, matches)
            output.check_sequences(store, sources, matches)
        with store.transaction():
            if first is None:
                notes, first = _reopen(store, sources, matches, settings, extensions)
            if first:
                _begin(store, first, matches, settings)
            revision = store.revision
            store.set_zone(zone)
            waiting = still_to_read(store, sources, matches, settings)
            outdated = waiting or store.revision != revision
            save_identity(store, camera)
            store.put("request", request)
            store.put("mask", None if mask is None else state_to_bytes({"mask": mask}))
            store.put("extensions", extensions.names() or None)
            repeats = [
                RunWarning(matches.repeats[s.path], s.source, kind="skipped")
                for s in found
                if s.path in matches.repeats
            ]
            store.put("skipped", [asdict(warning) for warning in [*map(_warning, skipped), *repeats]])
            notes += _configure(store, settings, first)
            store.put("finished", store.get("finished", False) and not waiting)
        if outdated:
            (folder / REPORT).unlink(missing_ok=True)  # it would pass for a report on the footage as it is
        if waiting:
            notes += write_exports(store)
        named = sources and sources[-1].path in request["inputs"] and not Path(sources[-1].path).is_dir()
        growing = sources[-1].path if sources and not named else None
        feed = Feed(store.choices.configured, tuple(store.get("view")), settings.fps, settings.quick)
        yield Plan(folder, settings, extensions, feed, growing, notes, first is None), store, waiting


def _first_detector(folder: Path, camera: Camera, settings: ScanSettings, extensions: Extensions) -> Detector:
    sources = [describe(source) for source in camera.sources]
    if not sources:
        raise OddwatchError("no video files or numbered images were found")
    if is_run(folder):
        output.check_outside(folder, sources)
    return models.first_detector(sources, settings, extensions)


def _begin(store: CameraStore, detector: Detector, matches: Matches, settings: ScanSettings) -> None:
    if settings.overwrite or store.get("request"):
        overwriting.clear(store, matches)
    if settings.model:
        checkpoints.save_detector(store, checkpoints.PRIOR, detector)
        store.lessons = list(detector.lessons.values())
        store.put("prior_seconds", detector.seconds_seen if detector.scale else None)
    store.put("view", detector.view)
    store.put("warmup", detector.settings.warmup)
    store.put("lowest_threshold", settings.threshold)
    checkpoint = checkpoints.take_over(detector)
    if not settings.model:
        checkpoint.since = -1.0
    checkpoints.save_checkpoint(store, checkpoint, detector)


def _reopen(
    store: CameraStore,
    sources: list[RunSource],
    matches: Matches,
    settings: ScanSettings,
    extensions: Extensions,
) -> tuple[list[str], Detector | None]:
    """Notes for the user, and a new detector if the run should start again.

    The paper's method keeps no tracks, so a longer warm-up means reading its little footage again.
    """
    if store.history.has_results_without_tracks():
        check_threshold(store, settings.threshold, store.scale)
    if settings.method != "paper" or settings.warmup or settings.model or len(matches.known) == len(sources):
        return [], None
    detector = models.first_detector(sources, settings, extensions)
    warmup = detector.settings.warmup or 0.0
    if warmup <= 1.2 * store.get("warmup"):
        return [], None
    note = f"There is now enough footage for a warm-up of {warmup:g} s."
    if {source.id for source in store.sources.all()} <= {source.id for source in matches.known.values()}:
        return [note], detector
    # Some of the earlier footage is gone, so its results stay, and the new footage has a warm-up of its own.
    checkpoint = checkpoints.load_checkpoint(store)
    if checkpoint and store.get("finished") and warmup > 2 * store.get("warmup"):
        store.put("warmup", warmup)
        store.put(checkpoints.REWIND, None)
        checkpoints.save_checkpoint(store, checkpoints.Checkpoint(), detector)
        return [note], None
    return [], None


def _configure(store: CameraStore, settings: ScanSettings, first: Detector | None) -> list[str]:
    """Take the command's settings, and say which saved choices still stand in their place."""
    method = first.settings if first else store.choices.configured
    given = settings.for_detector().model_copy(update={"method": method.method, "paper": method.paper})
    in_force = store.choices.configure(given)
    if in_force.threshold and in_force.threshold < (store.get("lowest_threshold") or float("inf")):
        store.put("judged", None)  # weaker detections may have been left out
    saved = {name: value for name, value in store.choices.saved.items() if value is not None}
    if in_force.threshold:
        saved.pop("sensitivity", None)
    chosen = [name if name == "zones" else f"{name.replace('_', ' ')} {v:g}" for name, v in saved.items()]
    return [f"Keeping what was chosen for this run: {', '.join(chosen)}."] if chosen else []


def _warning(item: Skipped) -> RunWarning:
    return RunWarning(item.reason, source_name(item.path), kind="unread" if item.unreadable else "skipped")
