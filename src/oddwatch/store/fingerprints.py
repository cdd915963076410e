"""Telling whether a file is still the footage that was scanned. Recorders reuse names, and even sizes."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oddwatch.store.records import RunSource

_SAMPLES = 16  # places in a file, or files of a sequence
_SAMPLE_BYTES = 16384


def measure(path: Path) -> tuple[int, int, str]:
    """A source's bytes, its last change in nanoseconds, and its fingerprint. Raises OSError."""
    files = source_files(path)
    return *size_and_date(files), fingerprint(files)


def take_fingerprint(source: RunSource) -> str:
    """Fill in a source's `fingerprint` and `extent`, if it has none and its file can be read."""
    from oddwatch.video.padding import written_length

    with suppress(OSError):  # reading it will say why
        if not source.fingerprint and (files := source_files(Path(source.path))) and files[0].is_file():
            # A recorder fills a file of fixed size bit by bit, perhaps between two samples.
            extent = (
                len(files) if len(files) > 1 else min(written_length(files[0]) or source.bytes, source.bytes)
            )
            source.fingerprint, source.extent = fingerprint(files, extent), extent
    return source.fingerprint


def begins_with(path: Path, source: RunSource) -> bool:
    """Whether the files at `path` hold all the bytes of `source`, and perhaps more. Raises OSError."""
    files = source_files(path)
    if not files:
        raise FileNotFoundError
    size = size_and_date(files)[0]
    if not source.fingerprint:  # its file was gone when a run of version 0.1 was upgraded
        return source.bytes in (0, size)
    if len(files) > 1:
        count = source.extent or source.frames
        return fingerprint(files[:count]) == source.fingerprint or fingerprint(files) == source.fingerprint
    length = source.extent or source.bytes
    return size >= length and fingerprint(files, length) == source.fingerprint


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
