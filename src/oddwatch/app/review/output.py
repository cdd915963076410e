"""Replaces the report's own files and no others.

A file is the report's own if the manifest lists its name and checksum. So one that the user added, or
edited, is never deleted: if it is in the way, it is renamed.
"""

import shutil
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ValidationError

from oddwatch.app.review.names import CLIPS, EVIDENCE
from oddwatch.atomic import replacing, writing
from oddwatch.runs.export import checksum, set_aside

_MANIFEST = ".review.json"
_DRAFTS = ".review-drafts"


class _Manifest(BaseModel):
    format: int = 1
    files: dict[str, list[int]] = {}
    """Two checksums for a name mean that it was being replaced."""
    stamps: dict[str, str] = {}
    """What each file was made from, so that it is made again only when that changes."""


class StagedOutput:
    """The report's files. New ones are drafted out of sight, and `publish` swaps them in."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.notes: list[str] = []
        """One for each of the user's files that had to be renamed."""
        self._manifest = _read_manifest(folder / _MANIFEST)
        self._stamps: dict[str, str] = {}

    def draft(self, name: str, stamp: str = "") -> Path:
        """Where to write the file that will be called `name`."""
        path = self.folder / _DRAFTS / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._stamps[name] = stamp
        return path

    def find(self, name: str) -> Path | None:
        """That file's draft or, if there is none, the file."""
        return next(
            (path for path in (self.folder / _DRAFTS / name, self.folder / name) if path.is_file()), None
        )

    def is_current(self, name: str, stamp: str = "") -> bool:
        """Whether the file is there, as it was written, and was made from `stamp`."""
        return self._manifest.stamps.get(name, "") == stamp and self.is_intact(name)

    def is_intact(self, name: str) -> bool:
        drafted = (self.folder / _DRAFTS / name).is_file()
        return drafted or _matches(self.folder / name, self._manifest.files.get(name, []))

    def publish(self) -> None:
        drafts, files = self.folder / _DRAFTS, self._manifest.files
        new = {p.relative_to(drafts).as_posix(): [checksum(p)] for p in drafts.rglob("*") if p.is_file()}
        files.update({name: files.get(name, []) + sums for name, sums in new.items()})
        self._save()
        for name, sums in new.items():
            target = self.folder / name
            if target.exists() and not _matches(target, files[name]):
                self.notes.append(
                    f"{name} was not as oddwatch wrote it, so it is kept as {set_aside(target).name}"
                )
            target.parent.mkdir(exist_ok=True)
            (drafts / name).replace(target)
            files[name], self._manifest.stamps[name] = sums, self._stamps.get(name, "")
        self._save()

    def remove(self, unwanted: Callable[[str], bool]) -> None:
        """Delete those of the report's own files that `unwanted` picks. Evidence always stays."""
        for name in list(self._manifest.files):
            if unwanted(name) and not name.startswith(f"{EVIDENCE}/"):
                if _matches(self.folder / name, self._manifest.files.pop(name)):
                    (self.folder / name).unlink()
                self._manifest.stamps.pop(name, None)
        self._save()

    def _save(self) -> None:
        with replacing(self.folder / _MANIFEST) as file:
            file.write(self._manifest.model_dump_json().encode())


@contextmanager
def staged_output(folder: Path) -> Iterator[StagedOutput]:
    drafts = folder / _DRAFTS
    shutil.rmtree(drafts, ignore_errors=True)  # those of a report that was killed
    try:
        with writing(folder):
            yield StagedOutput(folder)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def remove_report(folder: Path, pictures: Container[str | None], clips: Container[str | None]) -> None:
    """Delete the report's own files, except for evidence. Clips may outlive their footage.

    Args:
        folder: The run.
        pictures: Those to spare.
        clips: The only ones to delete.
    """
    with staged_output(folder) as output:
        output.remove(lambda name: name in clips if name.startswith(f"{CLIPS}/") else name not in pictures)


def _read_manifest(path: Path) -> _Manifest:
    try:
        manifest = _Manifest.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return _Manifest()
    manifest.files = {
        name: sums for name, sums in manifest.files.items() if _stays_inside(PurePosixPath(name))
    }
    return manifest


def _stays_inside(name: PurePosixPath) -> bool:
    return not name.is_absolute() and ".." not in name.parts


def _matches(path: Path, checksums: list[int]) -> bool:
    return path.is_file() and checksum(path) in checksums
