"""Replaces the report's own files and no others.

A file is the report's own if the ledger lists its name and checksum. So one that the user added, or
edited, is never deleted: if it is in the way, it is renamed.
"""

import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ValidationError

from oddwatch.app.review.names import EVIDENCE
from oddwatch.atomic import replacing, writing

_LEDGER = ".review.json"
_DRAFTS = ".review-drafts"


class _Ledger(BaseModel):
    format: int = 1
    files: dict[str, list[int]] = {}
    """Two checksums for a name mean that it was being replaced."""


class Edition:
    """The next set of the report's files. They are drafted out of sight, and `publish` swaps them in."""

    def __init__(self, folder: Path, spare: Callable[[str], bool]) -> None:
        self._folder = folder
        self._old = _read_ledger(folder / _LEDGER)
        self._spare = spare

    def draft(self, name: str) -> Path:
        """Where to write the file that will be called `name`."""
        path = self._folder / _DRAFTS / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def find(self, name: str) -> Path | None:
        """Where that file is for now, if this edition has it."""
        if (path := self._folder / _DRAFTS / name).exists():
            return path
        return self._folder / name if self._is_spared(name) else None

    def listing(self, folder: str) -> list[str]:
        """The names of this edition's files in one of its folders."""
        drafted = {f"{folder}/{path.name}" for path in (self._folder / _DRAFTS / folder).glob("*")}
        return sorted(drafted | {n for n in self._old if n.startswith(f"{folder}/") and self._is_spared(n)})

    def publish(self, before_removing: Callable[[], None] = lambda: None) -> list[str]:
        """Returns a note for each of the user's files that had to be renamed."""
        drafts = self._folder / _DRAFTS
        paths = [path for path in drafts.rglob("*") if path.is_file()]
        new = {path.relative_to(drafts).as_posix(): [_checksum(path)] for path in paths}
        self._save(self._old | {name: self._old.get(name, []) + sums for name, sums in new.items()})
        notes = []
        for name, sums in new.items():
            target = self._folder / name
            if target.exists() and not _matches(target, self._old.get(name, []) + sums):
                notes.append(f"{name} was not as oddwatch wrote it, so it is kept as {_set_aside(target)}")
            target.parent.mkdir(exist_ok=True)
            (drafts / name).replace(target)
        before_removing()
        spared = set(filter(self._is_spared, self._old))
        for name in self._old.keys() - new.keys() - spared:
            if _matches(self._folder / name, self._old[name]):
                (self._folder / name).unlink()
        self._save({name: self._old[name] for name in spared} | new)
        return notes

    def _is_spared(self, name: str) -> bool:
        return name in self._old and self._spare(name) and (self._folder / name).is_file()

    def _save(self, files: dict[str, list[int]]) -> None:
        with replacing(self._folder / _LEDGER) as file:
            file.write(_Ledger(files=files).model_dump_json().encode())


@contextmanager
def next_edition(folder: Path, spare: Callable[[str], bool]) -> Iterator[Edition]:
    """`spare` picks the old files that stay although they are not drafted again."""
    drafts = folder / _DRAFTS
    shutil.rmtree(drafts, ignore_errors=True)  # those of a report that was killed
    try:
        with writing(folder):
            yield Edition(folder, spare)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def remove_report(folder: Path) -> None:
    """Delete the report's own files, except for evidence, which may outlive its footage."""
    with next_edition(folder, spare=lambda name: name.startswith(f"{EVIDENCE}/")) as empty:
        empty.publish()


def _read_ledger(path: Path) -> dict[str, list[int]]:
    try:
        files = _Ledger.model_validate_json(path.read_bytes()).files
    except (FileNotFoundError, ValidationError):
        return {}
    return {name: sums for name, sums in files.items() if _stays_inside(PurePosixPath(name))}


def _stays_inside(name: PurePosixPath) -> bool:
    return not name.is_absolute() and ".." not in name.parts


def _matches(path: Path, checksums: list[int]) -> bool:
    return path.is_file() and _checksum(path) in checksums


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def _set_aside(path: Path) -> str:
    names = (path.with_stem(f"{path.stem}-kept-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists())).name
