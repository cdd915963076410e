"""`scores.csv`: one row for each analysed frame."""

import csv
import io
import warnings
from pathlib import Path

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.store.history import Scores

HEADER = "source,frame,time,score\n"
_ROW = np.dtype([("source", np.int64), ("frame", np.int64), ("time", np.float64), ("score", np.float64)])


def format_rows(source: str, rows: np.ndarray) -> bytes:
    """The lines for some of a source's rows of `SCORE_ROW`."""
    cell = io.StringIO()
    csv.writer(cell, lineterminator="\r\n").writerow([source])
    name = cell.getvalue().removesuffix("\r\n")
    return "".join(
        f"{name},{frame},{time:.3f},{score:.6g}\n" for frame, time, score in rows.tolist()
    ).encode()


def read_scores(path: Path) -> dict[str, Scores]:
    """Scores by source, in the order of the file."""
    numbers: dict[str, int] = {}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # NumPy warns of a file with no rows
            if file.readline().strip() != HEADER.strip():
                raise ValueError(f"its first line should be {HEADER.strip()}")
            rows = np.loadtxt(
                file,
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
