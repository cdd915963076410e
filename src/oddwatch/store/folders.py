"""Where stores lie: in the folder of a scan, of a batch or of a watch."""

import os
from os import PathLike
from pathlib import Path

from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.store.camera import CameraStore
from oddwatch.store.live_v1 import upgrade_live_folder

STORE = "camera.sqlite"
"""In a scan's folder, and in each camera's folder of a batch."""
BATCH_MARKER = ".batch"
LIVE_STORES = "cameras"
"""In a watch's folder, with one NAME.sqlite for each camera."""
_OLD_RUN = "state/checkpoint"


def is_run(folder: Path) -> bool:
    return (folder / STORE).exists() or (folder / _OLD_RUN).exists()


def open_run_store(folder: str | PathLike[str], create: bool = False) -> CameraStore:
    """The store of the scan in `folder`. A folder of version 0.1 is upgraded, or only read if it must be."""
    folder = Path(folder)
    if not create and not (folder / STORE).exists():
        if (folder / BATCH_MARKER).exists():
            raise OddwatchError(f"{folder}: holds a batch; name the folder of one of its cameras")
        if not is_run(folder):
            raise OddwatchError(f"{folder}: not the folder of a scan: it has no {STORE}")
        from oddwatch.store import run_v1  # it loads the detector

        if not os.access(folder, os.W_OK):
            store = CameraStore(run_v1.upgraded_copy(folder.resolve()), folder, folder.resolve().name)
            store.run("PRAGMA query_only = ON")  # a verdict must be refused, not lost with the copy
            return store
        run_v1.upgrade_run_folder(folder, STORE)
    return CameraStore(folder / STORE, folder, folder.resolve().name, create=create)


def open_live_store(folder: Path, camera: str) -> CameraStore:
    """The store of one camera of the watch in `folder`. It is made if it is not there."""
    upgrade_live_folder(folder, LIVE_STORES)
    path = folder / LIVE_STORES / f"{camera}.sqlite"
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    return CameraStore(path, folder, camera, live=True, create=True)


def open_cameras(folder: str | PathLike[str]) -> dict[str, CameraStore]:
    """Every camera's store, by name, in the folder of a scan, a batch or a watch. The caller closes them."""
    folder = Path(folder)
    if is_run(folder):
        stores = [open_run_store(folder)]
    elif (folder / BATCH_MARKER).exists():
        return {path.name: open_run_store(path) for path in sorted(folder.iterdir()) if is_run(path)}
    else:
        upgrade_live_folder(folder, LIVE_STORES)
        paths = sorted((folder / LIVE_STORES).glob("*.sqlite"))
        stores = [CameraStore(path, folder, path.stem, live=True) for path in paths]
    if not stores:
        raise OddwatchError(f"{folder}: not the folder of a scan, a batch or a watch")
    return {store.name: store for store in stores}
