"""Deciding whether a folder may be written to, and whether the run in it is the one that was asked for."""

import hashlib
from pathlib import Path
from typing import Any

from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan.identity import is_another_camera
from oddwatch.pipeline.scan.matching import Matches
from oddwatch.pipeline.scan.overwriting import replace_damaged
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.pipeline.scan.sources import absolute
from oddwatch.runs.folder import EVENTS
from oddwatch.runs.footage import absence
from oddwatch.store.camera import CameraStore
from oddwatch.store.checkpoints import Extensions
from oddwatch.store.database import Damaged
from oddwatch.store.folders import STORE, is_run, open_run_store
from oddwatch.store.records import RunSource
from oddwatch.video.cameras import Camera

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
        "subject_detector": extensions.subject_detector is not None or None,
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
    return replace_damaged(folder)


def _check_sound(store: CameraStore) -> None:
    """Close the store and raise Damaged unless all that `clear` carries over can be read."""
    try:
        store.check()
        store.events.select("1")
        store.sources.all()
        store.sources.former()
        store.get("exports")
    except Damaged:
        store.close()
        raise


def check_same(
    store: CameraStore, request: dict[str, Any], settings: ScanSettings, camera: Camera, matches: Matches
) -> None:
    """Refuse other footage, and a request whose results would need the stored footage to be read again."""
    earlier, configured = store.get("request"), store.choices.configured
    keys = ("fps", "quick", "model", "extractors", "subject_detector")
    differing = [key for key in keys if earlier.get(key) != request[key]]
    if _has_other_inputs(store, request["inputs"], matches):
        differing.insert(0, "inputs")
    elif not matches.known and is_another_camera(store, camera):
        differing.insert(0, "camera")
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


def _has_other_inputs(store: CameraStore, inputs: list[str], matches: Matches) -> bool:
    """Inputs may be added, be moved or be gone. A named file that holds other footage is another input."""
    earlier, found = set(store.get("request")["inputs"]), {source.id for source in matches.known.values()}
    if not (found or any(Path(path).is_dir() for path in earlier.intersection(inputs))):
        return bool(store.sources.last_read()) or earlier.isdisjoint(inputs)
    dropped = [Path(path) for path in earlier.difference(inputs) if Path(path).exists()]
    return bool(dropped) and any(
        source.id not in found and any(map(Path(source.path).is_relative_to, dropped)) and not absence(source)
        for source in store.sources.all()
    )


def check_sequences(store: CameraStore, sources: list[RunSource], matches: Matches) -> None:
    """A folder of images is one source. If some were changed or deleted, the rest would count twice."""
    folders = {
        s.path for s in sources if s.path not in matches.known and not s.own_time and Path(s.path).is_dir()
    }
    found = {source.id for source in matches.known.values()}
    for source in store.sources.all() if folders else ():
        if source.path in folders and source.id not in found:
            raise OddwatchError(
                f"{source.source}: changed since it was scanned into {store.folder}; {START_AGAIN}"
            )


def _digest(path: Path | None) -> str | None:
    if path is None:
        return None
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read: {error.strerror}") from None
