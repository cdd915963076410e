"""Scores and tracks as pandas tables. pandas is the caller's to install."""

from typing import TYPE_CHECKING

import numpy as np

from oddwatch.store.camera import CameraStore
from oddwatch.store.history import Scores
from oddwatch.store.records import RunSource

if TYPE_CHECKING:
    import pandas


def scores_table(scores: dict[str, Scores], fill: list[RunSource] | None) -> "pandas.DataFrame":
    """Args:
    scores: By source.
    fill: Give every frame of these sources a row, with the last score before it, or NaN before the first.
    """
    import pandas

    if fill is not None:
        scores = {s.source: _every_frame(scores[s.source], s) for s in fill if s.source in scores}
    columns = {
        name: np.concatenate([getattr(rows, name) for rows in scores.values()] or [[]])
        for name in ("frame", "time", "score")
    }
    codes = np.repeat(np.arange(len(scores)), [len(rows.frame) for rows in scores.values()])
    return pandas.DataFrame({"source": pandas.Categorical.from_codes(codes, list(scores)), **columns})


def tracks_table(store: CameraStore) -> "pandas.DataFrame":
    import pandas

    sources = {source.id: source for source in store.sources.all()}
    subjects = list(store.subjects.select())
    about = pandas.DataFrame(
        [(s.id, s.label, sources[s.source_id].source, s.start, *sources[s.source_id].size) for s in subjects],
        columns=["subject", "label", "source", "start", "width", "height"],
    )
    table = about.loc[about.index.repeat([len(s.track) for s in subjects])].reset_index(drop=True)
    time, x, y, w, h, frame = np.concatenate([np.empty((0, 6)), *(s.track for s in subjects)]).T
    width, height = (table.pop(side).to_numpy(float) for side in ("width", "height"))
    box = {"x": x * width, "y": y * height, "w": w * width, "h": h * height}
    pixels = {name: np.rint(values).astype(int) for name, values in box.items()}
    times = (table.pop("start").to_numpy(float) + time).round(3)
    return table.assign(frame=frame.astype(int), time=times, **pixels)


def _every_frame(scores: Scores, source: RunSource) -> Scores:
    frames = np.arange(source.frames)
    held = np.searchsorted(scores.frame, frames, side="right") - 1
    times = np.interp(frames, [*scores.frame, source.frames], [*scores.time, source.duration])
    return Scores(frames, times, np.where(held >= 0, scores.score[held], np.nan))
