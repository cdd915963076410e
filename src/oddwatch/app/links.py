"""Where the page finds pictures and video: beside report.html, or at the server."""

import os
from pathlib import Path
from urllib.parse import quote, urlencode

from oddwatch.app.review.names import VIEW, still_name
from oddwatch.events.results import Box
from oddwatch.runs.folder import REPORT
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import RunSource


class Links:
    """For a page with no server, which has only the files that are there. What is missing is None.

    Args:
        in_folders: The page is an archive's index, and each camera's files are in its own folder.
    """

    def __init__(self, in_folders: bool = False) -> None:
        self._in_folders = in_folders

    def file(self, store: CameraStore, name: str | None) -> str | None:
        if not (name and (store.folder / name).is_file()):
            return None
        return quote(os.fsencode(f"{store.folder.name}/{name}" if self._in_folders else name))

    def report(self, store: CameraStore) -> str | None:
        return self.file(store, REPORT) if self._in_folders else None

    def view(self, store: CameraStore, latest: bool | None = None) -> str | None:
        """The camera's view. `latest` asks for an empty one, from late or early in the footage."""
        return self.file(store, VIEW) if latest is None else None

    def snapshot(self, store: CameraStore, event_id: int, name: str | None, version: object) -> str | None:
        return self.file(store, name)

    def clip(self, store: CameraStore, event_id: int, name: str | None) -> str | None:
        return self.file(store, name)

    def still(self, store: CameraStore, source: RunSource, time: float, box: Box | None = None) -> str | None:
        return self.file(store, still_name(source, time, box))

    def original(self, store: CameraStore, source: RunSource) -> str | None:
        return Path(source.path).absolute().as_uri()

    def cut(self, store: CameraStore, **what: object) -> str | None:
        """A clip that is made on request, of an `event`, a `visit`, or a `source` from `start` to `end`."""
        return None

    def background(self, store: CameraStore, row: int) -> str | None:
        return None


class ServerLinks(Links):
    """The server makes from the footage whatever is not there."""

    def file(self, store: CameraStore, name: str | None) -> str | None:
        return _address(f"files/{name}", store) if name and (store.folder / name).is_file() else None

    def view(self, store: CameraStore, latest: bool | None = None) -> str | None:
        return _address("view.jpg", store, latest=latest)

    def snapshot(self, store: CameraStore, event_id: int, name: str | None, version: object) -> str | None:
        return (
            _address(f"events/{event_id}/snapshot.jpg", store, v=version) if name or not store.live else None
        )

    def clip(self, store: CameraStore, event_id: int, name: str | None) -> str | None:
        return name and _address(f"events/{event_id}/clip.mp4", store)

    def still(self, store: CameraStore, source: RunSource, time: float, box: Box | None = None) -> str | None:
        return None if store.live else _address("still.jpg", store, source=source.id, time=time, box=box)

    def original(self, store: CameraStore, source: RunSource) -> str | None:
        return _address("original", store, source=source.id)

    def cut(self, store: CameraStore, **what: object) -> str | None:
        return _address("cut.mp4", store, **what)

    def background(self, store: CameraStore, row: int) -> str | None:
        return _address("background.jpg", store, row=row)


def _address(path: str, store: CameraStore, **query: object) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"api/{path}?{urlencode({'camera': store.name} | given, doseq=True, errors='replace')}"
