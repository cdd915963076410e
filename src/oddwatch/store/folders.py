"""Where stores lie: in the folder of a scan, of a batch or of a watch.

Opening a store to write to it upgrades it. Looking at one changes nothing: an older release may still be
using the folder, so what it wrote is upgraded in a temporary copy.
"""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from functools import cache, partial
from os import PathLike
from pathlib import Path

from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.store import live_v1
from oddwatch.store.camera import CameraStore
from oddwatch.store.database import StoreError, copy_database, is_outdated
from oddwatch.store.lock import locked

STORE = "camera.sqlite"
"""In a scan's folder, and in each camera's folder of a batch."""
BATCH_MARKER = ".batch"
LIVE_STORES = "cameras"
"""In a watch's folder, with one NAME.sqlite for each camera."""
_OLD_RUN = "state/checkpoint"


def is_run(folder: Path) -> bool:
    return (folder / STORE).exists() or (folder / _OLD_RUN).exists()


def open_run_store(folder: str | PathLike[str], create: bool = False) -> CameraStore:
    """The store of the scan in `folder`, to write to."""
    folder = Path(folder)
    if not create and not (folder / STORE).exists():
        _check_is_run(folder)
        from oddwatch.store import run_v1  # it loads the detector

        run_v1.upgrade_run_folder(folder, STORE)
    return _upgraded(folder / STORE, folder, folder.resolve().name, create=create)


def open_live_store(folder: Path, camera: str) -> CameraStore:
    """The store of one camera of the watch in `folder`, to write to. It is made if it is not there."""
    if (folder / live_v1.OLD_DATABASE).exists():
        with locked(folder):
            live_v1.take_over(folder, folder / LIVE_STORES)
    path = folder / LIVE_STORES / f"{camera}.sqlite"
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    return _upgraded(path, folder, camera, live=True, create=True)


def look_at_run(folder: str | PathLike[str]) -> CameraStore:
    """The store of the scan in `folder`. Call `make_writable` before changing it."""
    folder = Path(folder)
    _check_is_run(folder)
    path, name = folder / STORE, folder.resolve().name
    if path.exists() and not is_outdated(path):
        return CameraStore(path, folder, name)
    copy = _copy_of_run(folder.resolve(), _version([path, folder / _OLD_RUN, folder / "events.json"]))
    return _read_only(copy, path, folder, name, partial(open_run_store, folder))


def open_cameras(folder: str | PathLike[str]) -> dict[str, CameraStore]:
    """Every camera's store, by name, in the folder of a scan, a batch or a watch. The caller closes them.

    Call `make_writable` before changing one.
    """
    folder = Path(folder)
    if (folder / BATCH_MARKER).exists() and not is_run(folder):
        return {path.name: look_at_run(path) for path in sorted(folder.iterdir()) if is_run(path)}
    stores = [look_at_run(folder)] if is_run(folder) else _look_at_live(folder)
    if not stores:
        raise OddwatchError(f"{folder}: not the folder of a scan, a batch or a watch")
    return {store.name: store for store in stores}


def _check_is_run(folder: Path) -> None:
    if not is_run(folder):
        if (folder / BATCH_MARKER).exists():
            raise OddwatchError(f"{folder}: holds a batch; name the folder of one of its cameras")
        raise OddwatchError(f"{folder}: not the folder of a scan: it has no {STORE}")


def _upgraded(path: Path, folder: Path, name: str, live: bool = False, create: bool = False) -> CameraStore:
    """The lock keeps a store from being upgraded under an older release that is writing to it."""
    if path.exists() and is_outdated(path):
        with locked(folder):
            return CameraStore(path, folder, name, live)
    return CameraStore(path, folder, name, live, create)


def _look_at_live(folder: Path) -> list[CameraStore]:
    paths = sorted((folder / LIVE_STORES).glob("*.sqlite"))
    old = sorted(folder.glob(f"{live_v1.OLD_DATABASE}*"))
    if not (folder / live_v1.OLD_DATABASE).exists() and not any(map(is_outdated, paths)):
        return [CameraStore(path, folder, path.stem, live=True) for path in paths]
    return [
        _read_only(
            copy,
            folder / LIVE_STORES / copy.name,
            folder,
            copy.stem,
            partial(open_live_store, folder, copy.stem),
        )
        for copy in sorted(_copy_of_live(folder.resolve(), _version(paths + old)).glob("*.sqlite"))
    ]


def _read_only(
    copy: Path, path: Path, folder: Path, name: str, original: Callable[[], CameraStore]
) -> CameraStore:
    """Errors name `path`, which the user knows, and not the copy."""
    try:
        store = CameraStore(copy, folder, name, live=path.parent != folder)
    except StoreError as error:
        raise type(error)(str(error).replace(str(copy), str(path))) from None
    store.run("PRAGMA query_only = ON")  # a verdict must be refused, not lost with the copy
    store.path, store.original = path, original
    return store


def _version(paths: list[Path]) -> object:
    return tuple((path.name, path.stat().st_mtime_ns, path.stat().st_size) for path in paths if path.exists())


@cache
def _copy_of_run(folder: Path, version: object) -> Path:
    copy = _scratch() / STORE
    if (folder / STORE).exists():
        copy_database(folder / STORE, copy)
    else:
        from oddwatch.store import run_v1  # it loads the detector

        run_v1.convert(folder, copy)
    return copy


@cache
def _copy_of_live(folder: Path, version: object) -> Path:
    stores = _scratch()
    for path in (folder / LIVE_STORES).glob("*.sqlite"):
        copy_database(path, stores / path.name)
    if (folder / live_v1.OLD_DATABASE).exists():
        live_v1.take_over(folder, stores)
    return stores


def _scratch() -> Path:
    """A folder that lasts as long as the process."""
    scratch = Path(tempfile.mkdtemp(prefix="oddwatch-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    return scratch
