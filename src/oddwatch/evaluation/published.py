"""The labels of UCSD, Avenue, ShanghaiTech and UCF-Crime, in the files that their makers publish.

These list every test video, so any other footage in a run is there to be learned from.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted

from oddwatch.errors import OddwatchError
from oddwatch.evaluation.clips import UNUSUAL, Clip, ClipNames, Label, folded
from oddwatch.evaluation.masks import marked_regions, marked_spans
from oddwatch.evaluation.sheet import read_text

_UCSD_LINE = re.compile(r"\{\s*(end\s*\+\s*1|\d{1,6})\s*\}\.gt_frame\s*=\s*\[?([^\];\n]*)")
_UCSD_RANGE = re.compile(r"(\d{1,9})(?::(\d{1,9}))?")
_UCF_LINE = re.compile(r"(\S+)\s+([^\W\d]\S*)((?:\s+-?\d{1,9}\s+-?\d{1,9})+)")
_AVENUE_NAME = re.compile(r"(\d+)_label")
_IN_A_FOLDER = ("*.m", "*.npy", "*_label.mat", "Temporal_Anomaly_Annotation*.txt", "*_gt")
_DEEPEST = 3  # levels of folders that are searched
_SLACK = 2  # frames by which decoders differ on a video's length


@dataclass
class _Entry:
    """One video's ground truth. It is read only if the run has that video."""

    path: Path
    name: str
    add_to: Callable[[Clip], None]


def is_published(path: Path) -> bool:
    """Whether `path` is for `add_published`, and is not a sheet."""
    if path.is_dir() or path.suffix.lower() in (".m", ".mat", ".npy"):
        return True
    return bool(_UCF_LINE.fullmatch(read_text(path).lstrip()[:1000].partition("\n")[0].strip()))


def add_published(path: Path, clips: list[Clip]) -> tuple[list[Clip], int]:
    """Label the clips from a file or a folder. Gives those that it names, and how many others it names."""
    names, labelled, absent = ClipNames(clips), {}, set()
    read: dict[tuple[Clip, bool], Path] = {}
    for entry in (entry for file in _files(path) for entry in _entries(file)):
        clip = _clip_for(entry, names)
        if clip is None:
            absent.add(entry.name)
            continue
        # Frame labels and pixel masks may both be there; two of a sort are two data sets.
        other = read.setdefault((clip, _has_pixels(entry.path)), entry.path)
        if other != entry.path:
            raise OddwatchError(
                f"{other} and {entry.path} both label {clip.source.source}: name one data set"
            )
        entry.add_to(clip)
        labelled[clip] = True
    if not labelled:
        example = f', such as "{min(absent)}"' if absent else ""
        raise OddwatchError(f"{path}: the run scored none of the videos that it names{example}")
    return [clip for clip in clips if clip in labelled], len(absent)


def _files(path: Path) -> list[Path]:
    """Pixel masks come last, since they give labels only where nothing else has."""
    if not path.is_dir() or (path.name.endswith("_gt") and _pictures(path)):
        return [path]
    for depth in range(_DEEPEST):
        found = [file for pattern in _IN_A_FOLDER for file in path.glob("*/" * depth + pattern)]
        found = [file for file in found if not file.name.startswith(".") and _holds_labels(file)]
        if found:
            return sorted(natsorted(found), key=_has_pixels)
    raise OddwatchError(
        f"{path}: holds no labels.csv, and no labels of UCSD, Avenue, ShanghaiTech or UCF-Crime"
    )


def _holds_labels(path: Path) -> bool:
    if path.name.endswith("_gt"):
        return path.is_dir() and bool(_pictures(path))
    return path.suffix != ".m" or b"gt_frame" in path.read_bytes()  # Avenue comes with MATLAB programs


def _has_pixels(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".mat" or (_is_array(path) and _array(path).ndim == 3)


def _entries(path: Path) -> Iterator[_Entry]:
    if path.is_dir():
        yield _Entry(path, path.name.removesuffix("_gt"), partial(_add_pictures, path))
    elif _is_array(path):
        yield _Entry(path, path.stem, partial(_add_array, path))
    elif path.suffix.lower() == ".mat":
        yield _Entry(path, path.stem, partial(_add_cells, path))
    else:
        yield from _ucsd(path) if path.suffix.lower() == ".m" else _ucf_crime(path)


def _clip_for(entry: _Entry, names: ClipNames) -> Clip | None:
    found = names.matching(entry.name)
    if avenue := _AVENUE_NAME.fullmatch(entry.name):
        pattern = re.compile(rf"\D*0*{int(avenue[1])}")
        found = [clip for clip in names.matching("") if pattern.fullmatch(Path(clip.source.source).stem)]
    if avenue or len(found) > 1:  # Avenue numbers its training and its test videos alike
        found = [clip for clip in found if not clip.is_for_training]
    if len(found) > 1:
        sources = " or ".join(clip.source.source for clip in found[:2])
        raise OddwatchError(f'{entry.path}: "{entry.name}" could be {sources}')
    return found[0] if found else None


def _ucsd(path: Path) -> Iterator[_Entry]:
    """A line of MATLAB for each of Test001, Test002 and so on."""
    number = 0
    for line, text in enumerate(read_text(path).splitlines(), start=1):
        code, where = text.partition("%")[0], f"{path}, line {line}"
        if "gt_frame" not in code:
            continue
        match = _UCSD_LINE.search(code[:10_000])
        words = (
            " ".join(match[2].replace(",", " ").split()).replace(" :", ":").replace(": ", ":")
            if match
            else ""
        )
        ranges = [_UCSD_RANGE.fullmatch(word) for word in words.split()]
        if not match or not all(ranges) or ("[" in code and "]" not in code):
            raise OddwatchError(
                f"{where}: expected the like of TestVideoFile{{end+1}}.gt_frame = [5:90, 140:200];"
            )
        number = int(match[1]) if match[1].isdecimal() else number + 1
        spans = [(int(span[1]), int(span[2] or span[1])) for span in ranges if span]
        yield _Entry(path, f"Test{number:03}", partial(_add_spans, where, spans, UNUSUAL))


def _ucf_crime(path: Path) -> Iterator[_Entry]:
    """A line for each video: its name, its class, and pairs of frames, of which -1 -1 stands for none."""
    for line, text in enumerate(read_text(path).splitlines(), start=1):
        where = f"{path}, line {line}"
        if match := _UCF_LINE.fullmatch(text.strip()):
            numbers = list(map(int, match[3].split()))
            spans = [span for span in zip(numbers[::2], numbers[1::2], strict=True) if span != (-1, -1)]
            yield _Entry(path, match[1], partial(_add_spans, where, spans, folded(match[2])))
        elif text.strip():
            raise OddwatchError(f"{where}: expected the like of: Arson011_x264.mp4 Arson 150 420 -1 -1")


def _add_spans(where: str, spans: list[tuple[int, int]], kind: str, clip: Clip) -> None:
    """Frames count from 1, with both ends. A span is cut at the video's end, as UCF-Crime's authors do."""
    for first, last in spans:
        if not 0 <= first <= last:
            raise OddwatchError(f"{where}: frames {first} to {last} should count from 1 and be in order")
        if first > clip.frames:
            raise OddwatchError(
                f"{where}: frame {first} is past the end of {clip.source.source} ({clip.frames})"
            )
        label = Label(max(first, 1) - 1, min(max(last, 1), clip.frames) - 1, kind)
        clip.labels += [label] * (label not in clip.labels)


def _is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _array(path: Path) -> np.ndarray:
    try:
        array: np.ndarray = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read: {error.strerror}") from None
    except (ValueError, EOFError):
        raise OddwatchError(f"{path}: damaged, or not a NumPy array of numbers") from None
    array = array.reshape(-1) if array.ndim == 2 and 1 in array.shape else array
    if array.ndim not in (1, 3) or array.dtype.kind not in "buif":
        raise OddwatchError(
            f"{path}: expected a number or a mask for each frame, not {array.dtype} {array.shape}"
        )
    return array


def _add_array(path: Path, clip: Clip) -> None:
    """ShanghaiTech's `test_frame_mask` or `test_pixel_mask`."""
    array = _array(path)
    if array.ndim == 3:
        frames_last = len(array) != clip.frames == array.shape[2]
        _add_masks(path, np.moveaxis(array, 2, 0) if frames_last else array, clip)
        return
    _check_length(path, len(array), clip)
    if not np.isin(array, (0, 1, 255)).all():
        raise OddwatchError(f"{path}: each frame should be marked 0 for usual or 1 for unusual")
    clip.labels = marked_spans(array[: clip.frames])


def _add_cells(path: Path, clip: Clip) -> None:
    """Avenue's `volLabel`, a MATLAB cell array of masks."""
    from scipy.io.matlab import MatReadError, loadmat

    try:
        masks = list(loadmat(path, variable_names=["volLabel"])["volLabel"].ravel())
    except (OSError, ValueError, TypeError, LookupError, NotImplementedError, MatReadError, zlib.error):
        masks = []
    if not masks or not all(getattr(mask, "ndim", 0) == 2 and mask.dtype.kind in "buif" for mask in masks):
        raise OddwatchError(f"{path}: cannot be read as a MATLAB file with a mask for each frame in volLabel")
    _add_masks(path, masks, clip)


def _pictures(folder: Path) -> list[Path]:
    suffixes = (".bmp", ".png", ".tif", ".tiff")
    return natsorted(file for file in folder.glob("[!.]*") if file.suffix.lower() in suffixes)


def _add_pictures(folder: Path, clip: Clip) -> None:
    """One of UCSD's `_gt` folders."""

    def read(path: Path) -> np.ndarray:
        data = np.fromfile(path, np.uint8)
        mask = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if data.size else None
        if mask is None:
            raise OddwatchError(f"{path}: damaged, or not an image")
        return mask

    pictures = _pictures(folder)
    _check_length(folder, len(pictures), clip)
    _add_regions(marked_regions(map(read, pictures[: clip.frames]), clip.source.size), clip)


def _add_masks(path: Path, masks: np.ndarray | list[np.ndarray], clip: Clip) -> None:
    _check_length(path, len(masks), clip)
    _add_regions(marked_regions(masks[: clip.frames], clip.source.size), clip)


def _add_regions(regions: np.ndarray, clip: Clip) -> None:
    clip.regions = regions
    clip.labels = clip.labels or marked_spans(np.bincount(regions[:, 0].astype(int), minlength=clip.frames))


def _check_length(path: Path, frames: int, clip: Clip) -> None:
    if abs(frames - clip.frames) > _SLACK:
        raise OddwatchError(f"{path}: has {frames} frames, but {clip.source.source} has {clip.frames}")
