"""A video file or a folder of images, open until it is closed."""

from pathlib import Path
from typing import Self

from oddwatch.video.file_track import FileTrack
from oddwatch.video.image_track import ImageTrack


class OpenSource:
    def __init__(self, path: Path, fps: float | None, seekable: bool = False) -> None:
        self.path = path
        self._track = ImageTrack(path, fps) if path.is_dir() else FileTrack(path, fps, seekable)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._track.close()
