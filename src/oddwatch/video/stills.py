"""Images as footage: a folder that is one numbered sequence, or the bursts that a trail camera takes."""

import functools
import itertools
import re
import statistics
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from oddwatch.video.listing import visible_entries
from oddwatch.video.names import times_in_names
from oddwatch.video.similarity import VIEW_SIZE, view_of
from oddwatch.video.times import parse_time, wall_clock

IMAGE_CODECS = {".jpg": "mjpeg", ".jpeg": "mjpeg", ".tif": "tiff"} | {
    f".{name}": name for name in ("png", "tiff", "bmp", "webp", "pgm", "ppm")
}
_NUMBER = re.compile(r"\d+")
_LONGEST_STEP = 5.0  # seconds within a burst; frames further apart are not compared
_MOST_IN_A_SECOND = 60  # more images with one time were dated when they were exported
_SHORTEST_TIME_LAPSE = 10  # images
_PAIRS_COMPARED = 6
_PROBED = 3  # images of a family, to see whether they carry times
_EXIF_FOLDER, _TAKEN, _TAKEN_FRACTION, _DIGITISED, _CHANGED = 0x8769, 0x9003, 0x9291, 0x9004, 0x0132


@dataclass(frozen=True)
class Sequence:
    """Images that are the frames of one source."""

    files: list[Path]
    start: datetime | None = None
    time_from: str | None = None
    times: list[float] | None = None
    """Seconds from the first, if they are known."""


@dataclass(frozen=True)
class StillsFolder:
    sequence: Sequence
    """The largest family of images whose names differ only in their numbers. It may be empty."""
    bursts: list[Sequence]
    """Images that tell their time, in runs without a gap, unless they are one run or a time-lapse.

    A lone photograph is a burst of one.
    """

    @functools.cached_property
    def burst_of(self) -> dict[str, Sequence]:
        return {file.name: burst for burst in self.bursts for file in burst.files}


def stills_in(folder: Path) -> StillsFolder:
    """Raises OSError if the folder cannot be listed."""
    status = folder.stat()
    return _stills_in(folder, (status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size))


def sequence_at(path: Path) -> Sequence | None:
    """The images of a folder, or of the burst that `path` begins. None for any other file."""
    if path.is_dir():
        return stills_in(path).sequence
    if path.suffix.lower() not in IMAGE_CODECS or not path.exists():
        return None
    stills = stills_in(path.parent)
    burst = stills.burst_of.get(path.name, stills.sequence)
    return burst if burst.times and burst.files[0].name == path.name else None


def is_stills(path: Path) -> bool:
    return sequence_at(path) is not None


def files_of(path: Path) -> list[Path]:
    """The files behind a source: a video, or one image for each frame."""
    sequence = sequence_at(path)
    return sequence.files if sequence else [path]


@functools.lru_cache(4)  # each of a folder's thousand bursts is opened by the name of its first image
def _stills_in(folder: Path, version: object) -> StillsFolder:
    families = defaultdict(list)
    for entry in visible_entries(folder):
        path = folder / entry.name
        if path.suffix.lower() in IMAGE_CODECS and _NUMBER.search(path.stem) and not entry.is_dir():
            families[_NUMBER.sub("0", entry.name.lower())].append(path)
    largest = max(families.values(), key=len, default=[])
    bursts = [burst for family in families.values() for burst in _bursts(family)]
    if len(largest) > 1 and [burst.files for burst in bursts] == [largest]:
        return StillsFolder(bursts[0], [])
    return StillsFolder(Sequence(largest if len(largest) > 1 else []), bursts)


def _bursts(files: list[Path]) -> list[Sequence]:
    """A photograph that tells no time is on its own, if others tell theirs or if each shows another view."""
    taken, time_from = _times_taken(files)
    known = [wall_clock(when) for when in taken if when]
    if not known:
        return list(map(_lone, files)) if _are_unrelated(files) else []
    if _is_time_lapse(known) or any(
        len(list(same)) > _MOST_IN_A_SECOND for _, same in itertools.groupby(known)
    ):
        return []
    runs: list[list[tuple[Path, datetime]]] = []
    lone = []
    last = next(when for when in taken if when)
    for file, when in zip(files, taken, strict=True):
        if when is None and _small_grey(file) is not None:
            lone.append(_lone(file))
            continue
        when = when or last  # a damaged image stays in its burst, where it is reported
        if not runs or not 0 <= (wall_clock(when) - wall_clock(last)).total_seconds() <= _LONGEST_STEP:
            runs.append([])
        runs[-1].append((file, when))
        last = when
    return [
        Sequence([file for file, _ in run], run[0][1], time_from, list(_seconds(run))) for run in runs
    ] + lone


def _lone(file: Path) -> Sequence:
    when = _exif_time(file)
    return Sequence([file], when, "EXIF" if when else None, [0.0])


def _are_unrelated(files: list[Path]) -> bool:
    """Whether most images show another view than the next. The frames of a film do not."""
    starts = range(0, len(files) - 1, max((len(files) - 1) // _PAIRS_COMPARED, 1))
    unlike = 0
    for compared, start in enumerate(starts, 1):
        first, second = (
            view_of(grey) if (grey := _small_grey(f)) is not None else None for f in files[start : start + 2]
        )
        unlike += bool(first and second and not first.resembles(second, same_light=True))
        if compared - unlike >= len(starts) / 2:
            return False
    return bool(unlike)


def _small_grey(image: Path) -> np.ndarray | None:
    """None if it is damaged."""
    if not image.is_file():
        return None
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(image) as opened:
            opened.draft("L", VIEW_SIZE)
            return np.asarray(opened.convert("L").resize(VIEW_SIZE, Image.Resampling.BOX))
    except Exception:  # Pillow raises many kinds for a damaged image, which decoding will report
        return None


def _seconds(run: list[tuple[Path, datetime]]) -> Iterator[float]:
    """Images that share a time are spread over that second, or as far as the next."""
    seconds = [(wall_clock(when) - wall_clock(run[0][1])).total_seconds() for _, when in run]
    counts = [(second, len(list(same))) for second, same in itertools.groupby(seconds)]
    for (second, count), (following, _) in itertools.pairwise([*counts, (seconds[-1] + 1, 0)]):
        yield from (round(second + min(following - second, 1) * n / count, 6) for n in range(count))


def _is_time_lapse(times: list[datetime]) -> bool:
    if len(times) < _SHORTEST_TIME_LAPSE:
        return False
    steps = [(later - earlier).total_seconds() for earlier, later in itertools.pairwise(times)]
    usual = statistics.median(steps)
    return usual > _LONGEST_STEP and sum(abs(step - usual) < 0.2 * usual for step in steps) > 0.8 * len(steps)


def _times_taken(files: list[Path]) -> tuple[list[datetime | None], str | None]:
    if any(map(_exif_time, files[:_PROBED] + files[-1:])):
        return [_exif_time(file) for file in files], "EXIF"
    probed = times_in_names(files[:_PROBED] + files[-1:]).values()
    time_from = next((name.time_from for name in probed if name.start), None)
    if not time_from or time_from.startswith("folder name"):
        return [], None
    return [name.start for name in times_in_names(files).values()], time_from


def _exif_time(image: Path) -> datetime | None:
    if image.suffix.lower() not in {".jpg", ".jpeg", ".tif", ".tiff", ".webp"} or not image.is_file():
        return None
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(image) as opened:
            main = opened.getexif()
            tags = main.get_ifd(_EXIF_FOLDER)
            # Editors set the last of these when they save, so it counts only in a camera's own JPEG.
            changed = main.get(_CHANGED) if opened.format != "TIFF" else None
    except Exception:  # Pillow raises many kinds for a damaged image, which decoding will report
        return None
    when = parse_time(tags.get(_TAKEN)) or parse_time(tags.get(_DIGITISED)) or parse_time(changed)
    fraction = str(tags.get(_TAKEN_FRACTION)).strip("\0 ")
    return when + timedelta(seconds=float(f"0.{fraction}")) if when and fraction.isdecimal() else when
