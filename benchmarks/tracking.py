"""How well a default scan boxes and follows subjects: the figures of docs/detector.md.

Boxes are scored against each set's `subjects.csv`, and tracks against the true ones of `vtest`.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas
from scipy.optimize import linear_sum_assignment
from support import FOOTAGE
from support.sets import locate

import oddwatch
from oddwatch.runs import Run

BOX = ["x", "y", "w", "h"]
UNSEEN = ["ucsd-ped2", "avenue-part", "campus-10", "campus-12", "umn-2"]
TRAINED_ON = ["falls", "platform"]
EDGE = 0.25  # seconds for which a track's first and last boxes also hold


@contextmanager
def scanned(name: str) -> Iterator[Run]:
    with tempfile.TemporaryDirectory() as folder:
        oddwatch.scan(locate(name)[0], folder, report=False)
        yield Run.open(folder)


def every_frame(run: Run, edge: float = 0) -> pandas.DataFrame:
    """The tracks of a run, with the frames between their rows filled in."""
    rates, filled = {source.source: source.frames / source.duration for source in run.sources}, []
    for (source, subject), rows in run.tracks_table().groupby(["source", "subject"]):
        more = int(edge * rates[source])
        frames = np.arange(rows.frame.min() - more, rows.frame.max() + more + 1)
        columns = {name: np.interp(frames, rows.frame, rows[name]) for name in BOX}
        filled.append(pandas.DataFrame(columns).assign(clip=Path(source).name, subject=subject, frame=frames))
    return pandas.concat(filled)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of boxes given as x, y, w and h along the last axis."""
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(-1)
    return shared / (a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared)


def box_figures(run: Run, reference: Path) -> tuple[float, float, float]:
    """Recall, precision and F1, in percent. A box on an unsure reference box is neither right nor wrong."""
    ours, truth = every_frame(run, EDGE), pandas.read_csv(reference)
    sizes, right, wrong = {Path(source.source).name: source.size for source in run.sources}, 0, 0
    for (clip, frame), true in truth.groupby(["clip", "frame"]):
        boxes = ours[(ours["clip"] == clip) & (ours.frame == frame)][BOX].to_numpy() / np.tile(sizes[clip], 2)
        overlaps = np.nan_to_num(iou(boxes[:, None], true[BOX].to_numpy()))  # an empty frame has a row of NaN
        sure = true.sure.to_numpy() == 1
        pairs = linear_sum_assignment(overlaps * sure, maximize=True)
        matched = pairs[0][(overlaps * sure)[pairs] >= 0.5]
        right += len(matched)
        wrong += np.delete((overlaps * ~sure).max(axis=1) < 0.3, matched).sum()
    wanted = truth.sure.sum()
    return 100 * right / wanted, 100 * right / (right + wrong), 200 * right / (right + wrong + wanted)


def idf1_of(run: Run) -> float:
    """Ristani et al. (2016), in percent: each true track is paired with at most one of ours, for good."""
    names = ["frame", "id", *BOX]
    truth = pandas.read_csv(FOOTAGE / "vtest-tracks.txt", header=None, usecols=range(6), names=names)
    ours = every_frame(run)
    pairs = truth.assign(frame=truth.frame - 1).merge(ours, on="frame", suffixes=("_true", ""))
    hits = pairs[iou(pairs[BOX].to_numpy(), pairs[[f"{name}_true" for name in BOX]].to_numpy()) >= 0.5]
    counts = pandas.crosstab(hits.id, hits.subject).to_numpy()
    return 200 * counts[linear_sum_assignment(counts, maximize=True)].sum() / (len(truth) + len(ours))


def main() -> None:
    print("| Set | Recall | Precision | F1 |\n|---|---|---|---|")
    for name in UNSEEN + TRAINED_ON:
        with scanned(name) as run:
            figures = box_figures(run, FOOTAGE / name / "subjects.csv")
        print("| {} | {:.0f} | {:.0f} | {:.0f} |".format(name, *figures), flush=True)
    with scanned("samples/vtest") as run:
        print(f"\nIDF1 on vtest: {idf1_of(run):.0f}")


if __name__ == "__main__":
    main()
