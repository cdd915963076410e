"""Telling whether a file is still the footage that was scanned. Recorders reuse names, and even sizes."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

_SAMPLES = 16  # places in a file, or files of a sequence
_SAMPLE_BYTES = 16384


def measure(path: Path) -> tuple[int, int, str]:
    """A source's bytes, its last change in nanoseconds, and its fingerprint. Raises OSError."""
    files = source_files(path)
    return *size_and_date(files), fingerprint(files)


def source_files(path: Path) -> list[Path]:
    from oddwatch.video.stills import files_of  # it loads FFmpeg, which reading results does not need

    return files_of(path)


def size_and_date(files: Sequence[Path]) -> tuple[int, int]:
    found = [file.stat() for file in files]
    return sum(status.st_size for status in found), max((status.st_mtime_ns for status in found), default=0)


def fingerprint(files: Sequence[Path], length: int | None = None) -> str:
    """A digest of samples spread over a source, which costs the same at any size.

    Args:
        files: One video file, or the images of a sequence.
        length: Take only this many bytes from the start of a file that has grown since.
    """
    digest = hashlib.sha256()
    for path in files[:: max(1, len(files) // _SAMPLES)]:
        size = path.stat().st_size if length is None or len(files) > 1 else length
        digest.update(b"%d:" % size)
        with path.open("rb") as file:
            for sample in range(_SAMPLES):
                file.seek(max(size - _SAMPLE_BYTES, 0) * sample // (_SAMPLES - 1))
                digest.update(file.read(min(size, _SAMPLE_BYTES)))
    return digest.hexdigest()[:24]
