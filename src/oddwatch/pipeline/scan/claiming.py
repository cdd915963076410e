"""Deciding whether a folder may be written to, and whether the run in it is the one that was asked for."""

import hashlib
import json
from pathlib import Path
from typing import Any

from oddwatch.atomic import replacing, writing
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan.journal import CHECKPOINT, REWIND
from oddwatch.pipeline.scan.ledger import absolute
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs.folder import EVENTS, LEARNED, STATE
from oddwatch.runs.records import FORMAT

REQUEST = f"{STATE}/request.json"
START_AGAIN = "choose another --out, or add --overwrite to start again"


def describe_request(command: str, inputs: list[Path], settings: ScanSettings) -> dict[str, Any]:
    """All that decides a run's scores and events, other than the footage."""
    # A model that the run itself replaces cannot be known by its content.
    model = "replaced" if replaces_its_model(settings) else _digest(settings.model)
    return settings.for_detector().model_dump(mode="json", exclude_defaults=True) | {
        "command": command,
        "inputs": [absolute(path) for path in inputs],
        "fps": settings.fps,
        "mask": _digest(settings.mask),
        "model": model,
    }


def replaces_its_model(settings: ScanSettings) -> bool:
    loaded, saved = settings.model, settings.save_model
    return bool(loaded and saved and loaded.resolve() == saved.resolve())


def check_free(folder: Path, marker: str = REQUEST) -> None:
    """Refuse a folder that holds files but not `marker`, which shows that oddwatch wrote them."""
    if not folder.exists() or (folder / marker).exists():
        return
    if not folder.is_dir():
        raise OddwatchError(f"{folder}: is a file, and --out must be a folder")
    if other := next(filter(_is_content, sorted(folder.iterdir())), None):
        raise OddwatchError(f"{folder}: holds other files ({other.name}); choose a new or empty folder")


def check_same(folder: Path, request: dict[str, Any]) -> None:
    """Refuse a folder that holds the run of another request."""
    try:
        stored = json.loads((folder / REQUEST).read_bytes())
        version, earlier = stored["format"], dict(stored["request"])
    except FileNotFoundError:
        return
    except (ValueError, LookupError, TypeError):
        raise OddwatchError(f"{folder / REQUEST}: damaged; {START_AGAIN}") from None
    if version != FORMAT:
        raise OddwatchError(f"{folder}: written by a newer oddwatch (format {version})")
    if differing := [key for key in earlier | request if earlier.get(key) != request.get(key)]:
        retune = set(differing) <= {"sensitivity", "threshold"}
        advice = (
            f"`oddwatch report` changes that without a new scan; or {START_AGAIN}" if retune else START_AGAIN
        )
        raise OddwatchError(f"{folder}: holds another run (different {', '.join(differing)}); {advice}")


def claim(folder: Path, request: dict[str, Any], sources: list[Path]) -> None:
    """Remove any earlier run, and mark the folder as this request's."""
    with writing(folder):
        if (folder / REQUEST).exists():
            _clear(folder, sources)
        (folder / STATE).mkdir(exist_ok=True)
    with replacing(folder / REQUEST) as file:
        file.write(json.dumps({"format": FORMAT, "request": request}).encode())


def _clear(folder: Path, sources: list[Path]) -> None:
    """The user's own files stay, and so does evidence, which may be the only copy of its footage."""
    from oddwatch.app.review.ledger import remove_report
    from oddwatch.evaluation.plots import ROC_FILE, SCORES_FILE

    if inside := next((path for path in sources if path.resolve().is_relative_to(folder.resolve())), None):
        raise OddwatchError(f"{inside}: lies in the run that would be replaced; choose another --out")
    # The logs are cut back by the new run's first checkpoint.
    for name in (CHECKPOINT, REWIND, EVENTS, LEARNED, ROC_FILE, SCORES_FILE):
        (folder / name).unlink(missing_ok=True)
    remove_report(folder)


def _is_content(path: Path) -> bool:
    """Hidden files are the system's, and an empty `state` is from a scan that was stopped as it began."""
    if path.name == STATE and path.is_dir():
        return any(map(_is_content, path.iterdir()))
    return not path.name.startswith(".") and path.name not in {"lost+found", "Thumbs.db", "desktop.ini"}


def _digest(path: Path | None) -> str | None:
    if path is None:
        return None
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read: {error.strerror}") from None
