"""Finds the footage among the files and folders that a user names."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.video.listing import visible_entries
from oddwatch.video.opening import list_tracks
from oddwatch.video.padding import is_blank
from oddwatch.video.stills import IMAGE_CODECS, Sequence, stills_in

# A file with one of these is footage, and an error if it cannot be read. Any other is taken if it opens.
_VIDEO_SUFFIXES = re.compile(
    r"\.(mp4|m4[vs]|mov|qt|3gp|3g2|mkv|webm|avi|divx|ts|mts|m2ts|m2t|ps|mpe?g|m[12]v|vob|mod|tod|h?26[45]|avc"
    r"|hevc|dav|asf|wmv|flv|f4v|ogv|mxf|dv|mjpe?g|ivf|y4m|nut)([._](te?mp|part|partial|download))?_?$",
    re.IGNORECASE,
)
_PREVIEW_SUFFIXES = {".lrv", ".lrf", ".thm"}
_MASKS = re.compile(r"(.+)_gt", re.IGNORECASE)
_THUMBNAILS_PER_CLIP = 4
_NOT_VIDEO = "not a video file"


@dataclass(frozen=True)
class Skipped:
    """Something among the inputs that is not a source."""

    path: Path
    reason: str
    unreadable: bool = False
    """True if footage may have been missed, False for thumbnails, notes and the like."""


@dataclass
class Footage:
    sources: list[Path] = field(default_factory=list)
    """Video files, folders of numbered images and the first images of bursts, spelled from their inputs."""
    skipped: list[Skipped] = field(default_factory=list)
    stills: dict[Path, Sequence] = field(default_factory=dict)
    inputs: dict[Path, int] = field(default_factory=dict)
    """For each source, which input led to it."""


def find_sources(inputs: Iterable[str | Path], exclude: Path | None = None, bursts: bool = True) -> Footage:
    """Inputs keep their order, and a folder's tree is taken in natural order. Nothing is taken twice.

    Args:
        inputs: Files and folders. A named file is a source whatever it holds.
        exclude: A folder to leave out.
        bursts: Whether images that tell their time are parted into bursts.
    """
    search = _Search(bursts, {_identity(exclude)} if exclude and exclude.exists() else set())
    for number, given in enumerate(inputs):
        path = Path(given)
        if "://" in str(given) and not os.path.lexists(path):
            raise OddwatchError("a network address is not a file: use `oddwatch watch` for cameras")
        before = len(search.found.sources)
        try:
            search.take_named(path)
        except OSError as error:
            raise OddwatchError(f"{path}: {error.strerror}") from None
        search.found.inputs |= dict.fromkeys(search.found.sources[before:], number)
    if not search.found.sources:
        causes = [f" ({item.path}: {item.reason})" for item in search.found.skipped if item.unreadable]
        raise OddwatchError(
            f"no video files or numbered images were found in the folders given{''.join(causes[:1])}"
        )
    return search.found


def is_video(path: Path) -> bool:
    """Whether its name says so."""
    return bool(_VIDEO_SUFFIXES.search(path.name))


@dataclass
class _Search:
    bursts: bool
    seen: set[object]
    found: Footage = field(default_factory=Footage)

    def take_named(self, path: Path) -> None:
        if path.is_dir():
            self._take_tree(path)
            return
        path.stat()
        if self.bursts and path.suffix.lower() in IMAGE_CODECS:
            stills = stills_in(path.parent)
            burst = stills.burst_of.get(path.name)
            if not burst and stills.sequence.times and path in stills.sequence.files:
                burst = stills.sequence
            if burst:
                self._take(path := burst.files[0], burst)
                return
        self._take(path)

    def _take_tree(self, root: Path) -> None:
        """Images in a tree that also has clips are their thumbnails, unless there are many more.

        Bursts that a camera has dated itself are footage in any case.
        """
        found, before = self.found, len(self.found.sources)
        self._take_folder(root, named=True)
        tree = found.sources[before:]
        clips = sum(source not in found.stills for source in tree)
        images: dict[Path, int] = {}
        for source in tree:
            for file in found.stills[source].files if source in found.stills else ():
                images[file.parent] = images.get(file.parent, 0) + 1
        del found.sources[before:]
        for source in tree:
            sequence = found.stills.get(source)
            if (
                sequence is None
                or (sequence.time_from == "EXIF" and len(sequence.files) > 1)
                or images[sequence.files[0].parent] > _THUMBNAILS_PER_CLIP * clips
            ):
                found.sources.append(source)
            else:
                found.skipped += [Skipped(image, _NOT_VIDEO) for image in found.stills.pop(source).files]

    def _take_folder(self, folder: Path, named: bool = False) -> None:
        if not self._is_new(folder):
            return
        entries = {folder / entry.name: entry.is_dir() for entry in visible_entries(folder)}
        if not named and is_output_folder(folder):
            self.found.skipped.append(Skipped(folder, "the results of another scan"))
            return
        if (masked := _MASKS.fullmatch(folder.name)) and folder.with_name(masked[1]).exists():
            self.found.skipped.append(Skipped(folder, "ground-truth masks"))
            return
        sequences = self._sequences(folder, [path for path, is_folder in entries.items() if not is_folder])
        images = {file for sequence in sequences.values() for file in sequence.files}
        if folder in sequences:
            self.found.sources.append(folder)
            self.found.stills[folder] = sequences[folder]
        for path, is_folder in entries.items():
            try:
                if is_folder:
                    self._take_folder(path)
                elif path in sequences:
                    self._take(path, sequences[path])
                elif path in images:
                    continue
                elif reason := _why_not_footage(path):
                    self.found.skipped.append(Skipped(path, reason))
                else:
                    self._take(path)
            except OSError as error:
                self.found.skipped.append(Skipped(path, str(error.strerror), unreadable=True))

    def _sequences(self, folder: Path, files: list[Path]) -> dict[Path, Sequence]:
        """The sources that the folder's images make, by their paths."""
        if not any(file.suffix.lower() in IMAGE_CODECS for file in files):
            return {}
        stills, has_clips = stills_in(folder), any(map(is_video, files))
        if self.bursts and stills.bursts:
            sequences = {burst.files[0]: burst for burst in stills.bursts}
            whole = stills.sequence  # of another family, which tells no time
            sequences |= {folder: whole} if whole.files and whole.files[0].name not in stills.burst_of else {}
        else:
            sequences = {folder: stills.sequence} if stills.sequence.files else {}
        return {
            path: found for path, found in sequences.items() if found.time_from == "EXIF" or not has_clips
        }

    def _take(self, path: Path, sequence: Sequence | None = None) -> None:
        if self._is_new(path):
            self.found.sources.append(path)
            self.found.stills |= {path: sequence} if sequence else {}

    def _is_new(self, path: Path) -> bool:
        identity = _identity(path)
        new = identity not in self.seen
        self.seen.add(identity)
        return new


def is_output_folder(folder: Path) -> bool:
    marks = [[".batch"], ["camera.sqlite"], ["events.json", "scores.csv"], ["state/request.json"]]
    return any(all((folder / name).exists() for name in names) for names in marks)


def _why_not_footage(path: Path) -> str | None:
    if path.suffix.lower() in _PREVIEW_SUFFIXES:
        return "a camera's preview of another file"
    if not is_video(path):
        return None if path.suffix.lower() not in IMAGE_CODECS and list_tracks(path) else _NOT_VIDEO
    return "blank: nothing has been recorded into it yet" if path.is_file() and is_blank(path) else None


def _identity(path: Path) -> object:
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
