"""A video file or a sequence of images, open until it is closed."""

from pathlib import Path
from typing import Self

from oddwatch.errors import OddwatchError
from oddwatch.video.file_track import FileTrack
from oddwatch.video.image_track import ImageTrack
from oddwatch.video.stills import sequence_at


class OpenSource:
    def __init__(self, path: Path, fps: float | None, track: int | None, seekable: bool = False) -> None:
        self.path = path
        try:
            sequence = sequence_at(path)
        except OSError as error:
            raise OddwatchError(f"{path}: {error.strerror}") from None
        self._track = ImageTrack(path, sequence, fps) if sequence else FileTrack(path, fps, track, seekable)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._track.close()
