"""The cameras in a folder of results, as the page, searches and exports read them."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from oddwatch.errors import OddwatchError
from oddwatch.runs.footage import as_text
from oddwatch.store.camera import CameraStore
from oddwatch.store.folders import open_cameras
from oddwatch.store.records import FLAGS, StoredEvent

Cameras = dict[str, CameraStore]
Json = dict[str, Any]


class NotFound(OddwatchError):
    """What was asked for is not in the folder."""


@contextmanager
def opened(folder: str | PathLike[str]) -> Iterator[Cameras]:
    with ExitStack() as stack:
        yield by_name(*map(stack.enter_context, open_cameras(folder).values()))


def by_name(*stores: CameraStore) -> Cameras:
    """A name is that of a folder, whose bytes may have to be spelled out for a page to hold them."""
    for store in stores:
        store.name = as_text(store.name)
    return {store.name: store for store in stores}


def narrowed(cameras: Cameras, name: str | None) -> Cameras:
    """All the cameras, or the one of this name."""
    if name is None:
        return cameras
    if name not in cameras:
        raise NotFound(f"there is no camera {name}; there is {', '.join(cameras)}")
    return {name: cameras[name]}


def find_event(cameras: Cameras, event_id: int, camera: str | None = None) -> tuple[CameraStore, StoredEvent]:
    """An event and its camera. The cameras of an archive each count from 1, so one may have to be named."""
    found = [(s, event) for s in narrowed(cameras, camera).values() if (event := s.events.get(event_id))]
    if not found:
        raise NotFound(f"there is no event {event_id}")
    if len(found) > 1:
        names = ", ".join(store.name for store, _ in found)
        raise OddwatchError(f"several cameras have an event {event_id}: name the camera, one of {names}")
    return found[0]


def brief_events(store: CameraStore, where: str = "shown", *values: object) -> list[Json]:
    """Events as plain data without their tracks, which is many times quicker to read than whole ones.

    Args:
        store: The camera.
        where: An SQL condition on the table of events.
        values: For its question marks.
    """
    brief = "json_remove(event, '$.evidence', '$.parts[0].track')"
    columns = ", ".join(["id", "began", "note", "snapshot", "clip", *FLAGS])
    rows = store.run(f"SELECT {brief}, {columns} FROM events WHERE {where}", *values)
    names = columns.split(", ")
    with store.parsing():
        return [json.loads(row[0]) | dict(zip(names, row[1:], strict=True)) for row in rows]


def stored_file(store: CameraStore, name: str | None) -> Path | None:
    """A file in the camera's folder, if it is there and no link leads out of the folder."""
    path = (store.folder / (name or "")).resolve()
    return path if path.is_relative_to(store.folder.resolve()) and path.is_file() else None


def given_fps(store: CameraStore) -> float | None:
    """The frame rate that the user put in place of the footage's own times."""
    return store.get("request", {}).get("fps")
