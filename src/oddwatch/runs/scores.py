"""`scores.csv`: one row for each analysed frame."""

import csv
import io
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.results import FrameResult

HEADER = "source,frame,time,score\n"
_ROW = np.dtype([("source", np.int64), ("frame", np.int64), ("time", np.float64), ("score", np.float64)])


@dataclass
class Scores:
    """One source's rows, as parallel arrays. A row holds from its frame until the next row."""

    frame: np.ndarray
    time: np.ndarray
    score: np.ndarray


def format_rows(moments: Iterable[FrameResult]) -> bytes:
    text = io.StringIO()
    rows = ((m.source, m.frame, f"{m.time:.3f}", f"{m.score:.6g}") for m in moments)
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def read_scores(path: Path, finished: bool) -> dict[str, Scores]:
    """Scores by source, in the order of the file. The last row of an unfinished run may be half written."""
    numbers: dict[str, int] = {}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # NumPy warns of a file with no rows
            if file.readline().strip() != HEADER.strip():
                raise ValueError(f"its first line should be {HEADER.strip()}")
            rows = np.loadtxt(
                file if finished else (line for line in file if line.endswith("\n")),
                _ROW,
                delimiter=",",
                quotechar='"',
                comments=None,
                converters={0: lambda source: numbers.setdefault(source, len(numbers))},
                ndmin=1,
            )
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read the scores: {error.strerror}") from None
    except ValueError as error:
        raise OddwatchError(f"{path}: not the scores of a scan: {error}") from None
    rows = rows[np.argsort(rows["source"], kind="stable")]
    groups = np.split(rows, np.searchsorted(rows["source"], range(1, len(numbers))))
    return {name: Scores(g["frame"], g["time"], g["score"]) for name, g in zip(numbers, groups, strict=False)}
