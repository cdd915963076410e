"""Deciding whether a folder may be written to, and whether the run in it is the one that was asked for."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.pipeline.scan.sources import absolute
from oddwatch.runs.folder import EVENTS
from oddwatch.store.camera import CameraStore
from oddwatch.store.checkpoints import Extensions
from oddwatch.store.database import Damaged
from oddwatch.store.fingerprints import measure
from oddwatch.store.folders import STORE, is_run, open_run_store
from oddwatch.store.records import RunSource

START_AGAIN = "choose another --out, or add --overwrite to start again"
_SYSTEM_FILES = {"lost+found", "Thumbs.db", "desktop.ini"}


def describe_request(inputs: list[Path], settings: ScanSettings, extensions: Extensions) -> dict[str, Any]:
    """What decides a run's results, other than the footage and the detector's settings."""
    return {
        "inputs": [absolute(path) for path in inputs],
        "fps": settings.fps,
        "quick": settings.quick or None,
        "mask": _digest(settings.mask),
        # A model that the run itself replaces cannot be known by its content.
        "model": "replaced" if settings.replaces_its_model else _digest(settings.model),
        "extractors": extensions.names().get("extractors"),
    }


def check_free(folder: Path, marker: str | None = None) -> None:
    """Refuse a folder that holds files but no run, or no `marker` to show that oddwatch wrote them."""
    if not folder.exists() or ((folder / marker).exists() if marker else is_run(folder)):
        return
    if not folder.is_dir():
        raise OddwatchError(f"{folder}: is a file, and --out must be a folder")
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and path.name not in _SYSTEM_FILES:
            raise OddwatchError(f"{folder}: holds other files ({path.name}); choose a new or empty folder")


def open_store(folder: Path, overwrite: bool) -> CameraStore:
    """The run's store, or a new one. A damaged store is replaced only with `overwrite`."""
    try:
        # Without events.json, an empty file is from a scan that was stopped as it began.
        fresh = not is_run(folder) or ((folder / STORE).exists() and not (folder / EVENTS).exists())
        store = open_run_store(folder, create=fresh)
        if overwrite:
            _check_sound(store)
        return store
    except Damaged as error:
        if not overwrite:
            raise Damaged(f"{error}; {START_AGAIN}") from None
    with writing(folder):
        (folder / STORE).unlink(missing_ok=True)
        shutil.rmtree(folder / "state", ignore_errors=True)
    return open_run_store(folder, create=True)


def _check_sound(store: CameraStore) -> None:
    """Close the store and raise Damaged unless all that `clear` carries over can be read."""
    try:
        if store.run("PRAGMA quick_check(1)")[0][0] != "ok":
            raise Damaged(f"{store.path}: damaged")
        store.events.select("1")
        store.sources.all()
        store.get("exports")
    except Damaged:
        store.close()
        raise


def check_same(store: CameraStore, request: dict[str, Any], settings: ScanSettings) -> None:
    """Refuse a request whose results would need the stored footage to be read again."""
    earlier, configured = store.get("request"), store.choices.configured
    differing = [key for key in ("fps", "quick", "model", "extractors") if earlier.get(key) != request[key]]
    # Files may be added to those named, and named files may have gone.
    dropped = set(earlier["inputs"]) - set(request["inputs"])
    if len(dropped) == len(set(earlier["inputs"])) or any(Path(path).exists() for path in dropped):
        differing.insert(0, "inputs")
    fixed = ["method", "paper"]
    if configured.method == "paper" or store.history.has_results_without_tracks():
        fixed += ["warmup", "freeze"]
        differing += ["mask"] if earlier["mask"] != request["mask"] else []
    said = settings.model_fields_set if settings.model else fixed  # a model brings its own
    differing += [n for n in fixed if n in said and getattr(configured, n) != getattr(settings, n)]
    if differing:
        raise OddwatchError(
            f"{store.folder}: holds another run (different {', '.join(differing)}); {START_AGAIN}"
        )


def check_outside(folder: Path, sources: list[RunSource]) -> None:
    if inside := next((s for s in sources if Path(s.path).resolve().is_relative_to(folder.resolve())), None):
        raise OddwatchError(f"{inside.source}: lies in the run that would be replaced; choose another --out")


def clear(store: CameraStore, sources: list[RunSource]) -> None:
    """Remove the earlier run, except the user's own files, evidence, and the verdicts on these `sources`.

    Events that are found again in them get their ids back, and no other id is used again.
    """
    from oddwatch.app.review.report import remove_report
    from oddwatch.evaluation.plots import ROC_FILE, SCORES_FILE

    paths = {source.source: Path(source.path) for source in sources}
    events = store.events.select("1")
    shown_in = {part.source for stored in events for part in stored.event.parts}
    same = {
        old.source
        for old in store.sources.all()
        if old.source in shown_in and old.source in paths and _holds(paths[old.source], old)
    }
    remove_report(store.folder)
    with writing(store.folder):
        for name in (ROC_FILE, SCORES_FILE):
            (store.folder / name).unlink(missing_ok=True)
    with store.transaction():
        for stored in events:
            if all(part.source in same for part in stored.event.parts):
                store.events.change(stored.event.id, clip=None, snapshot=None, bytes=0)
            else:
                store.events.delete(stored.event.id)
        store.clear()


def _holds(path: Path, source: RunSource) -> bool:
    try:
        return measure(path)[2] == source.fingerprint
    except OSError:
        return False


def _digest(path: Path | None) -> str | None:
    if path is None:
        return None
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read: {error.strerror}") from None
