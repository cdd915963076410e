"""Pictures and clips that are made from the footage when the page asks for them."""

import math
import shutil
import tempfile
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from oddwatch.app.cameras import NotFound, given_fps
from oddwatch.app.review.clips import Stretch
from oddwatch.app.review.footage import Footage
from oddwatch.app.review.pictures import PictureList
from oddwatch.app.review.stills import Still
from oddwatch.store.camera import CameraStore

Result = TypeVar("Result")

_MOST_OPEN = 4  # cameras whose footage stays open, since the first seek in a long file is slow
_MOST_CLIPS = 32  # that stay on disk, since a player asks for one in several requests


class MediaMaker:
    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="oddwatch-"))
        self._lock = threading.Lock()
        self._footage: dict[CameraStore, tuple[object, Footage]] = {}
        self._clips: dict[str, Path] = {}

    def close(self) -> None:
        for _, footage in self._footage.values():
            footage.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def picture(self, store: CameraStore, choose: Callable[[PictureList], Still | None]) -> bytes | None:
        """A JPEG, or None if the footage does not have it."""

        def render(footage: Footage) -> bytes | None:
            still = choose(PictureList(footage.sources, footage.clip_size))
            if not still:
                return None
            footage.problems.pop(still.source, None)  # a file may have been moved, or put back
            found = (next(footage.frames(still.source, time - 0.002, math.inf), None) for time in still.times)
            frames = list(filter(None, found))
            return still.render(frames) if frames else None

        return None if store.live else self._run(store, render)

    def clip(self, store: CameraStore, shown: list[Stretch]) -> Path:
        def write(footage: Footage) -> bool:
            for part, _, _ in shown:
                footage.problems.pop(part.source, None)
            return footage.write_clip(path, shown)

        key = repr((store.name, shown))
        if found := self._clips.get(key):
            return found
        path = self.scratch / f"{uuid.uuid4().hex}.mp4"
        if store.live or not self._run(store, write):
            raise NotFound("that footage cannot be read")
        with self._lock:
            self._clips.setdefault(key, path)
            while len(self._clips) > _MOST_CLIPS:
                self._clips.pop(next(iter(self._clips))).unlink(missing_ok=True)
        return path

    def _run(self, store: CameraStore, work: Callable[[Footage], Result]) -> Result:
        version = store.sources.version()
        with self._lock:
            known, footage = self._footage.pop(store, (None, None))
            stale = [footage] if footage and known != version else []
            if not footage or stale:
                footage = Footage(store.sources.all(), given_fps(store))
            self._footage[store] = version, footage
            if len(self._footage) > _MOST_OPEN:
                stale.append(self._footage.pop(next(iter(self._footage)))[1])
            job = footage.pool.submit(work, footage)
        for old in stale:
            old.pool.shutdown()  # which finishes what was asked of it
            old.close()
        return job.result()
