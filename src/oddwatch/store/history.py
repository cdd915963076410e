"""What is kept of every frame: tracks to judge it from, and the result of judging it."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from pydantic import TypeAdapter

from oddwatch.events.results import FrameResult, Scale
from oddwatch.store.database import Database
from oddwatch.store.records import RunSource
from oddwatch.store.renaming import renamed

AS_IT_CAME = 0
"""The judgement of frames that have no tracks: the paper's method, and runs of version 0.1."""
SCORE_ROW = np.dtype([("frame", "<i8"), ("time", "<f8"), ("score", "<f8")])
_RESULTS = TypeAdapter(list[FrameResult])


@dataclass
class Scores:
    """One source's scores, as parallel arrays. A row holds from its frame until the next row."""

    frame: np.ndarray
    time: np.ndarray
    score: np.ndarray


class History:
    """A new judgement is written beside the present one, which readers see until `adopt` replaces it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add_tracks(self, blocks: Iterable[tuple[RunSource, bytes]]) -> None:
        rows = [(source.id, zlib.compress(data, 1)) for source, data in blocks]
        self._database.run_many("INSERT INTO tracks VALUES (NULL, ?, ?)", rows)

    def tracks(self, source: RunSource) -> Iterator[bytes]:
        """Each block of one source, in order."""
        for row in self._database.pages("SELECT row, data FROM tracks", "source_id = ?", source.id):
            with self._database.parsing():
                data = zlib.decompress(row["data"])
            yield data

    def tracked_sources(self) -> set[int]:
        """The ids of the sources that have tracks."""
        return {row[0] for row in self._database.run("SELECT DISTINCT source_id FROM tracks")}

    def rename(self, names: Mapping[str, str]) -> None:
        """Give the results of these sources, by their old names, their new ones."""
        with self._database.transaction(), self._database.parsing():
            for row, packed in self._database.pages("SELECT row, details FROM results"):
                details = zlib.compress(renamed(zlib.decompress(packed), names), 1)
                self._database.run("UPDATE results SET details = ? WHERE row = ?", details, row)

    def last_track(self) -> int:
        """It changes whenever tracks are added, and is 0 while there are none."""
        return int(self._database.run("SELECT coalesce(max(row), 0) FROM tracks")[0][0])

    def has_results_without_tracks(self) -> bool:
        return bool(self._database.run("SELECT 1 FROM results WHERE judgement = ? LIMIT 1", AS_IT_CAME))

    def last_result(self) -> int:
        """It changes whenever results are added."""
        return int(self._database.run("SELECT coalesce(max(row), 0) FROM results")[0][0])

    def with_names(self, results: list[FrameResult], names: Mapping[str, str]) -> list[FrameResult]:
        """These results, with the sources that are keys of `names` renamed."""
        return self._parse(renamed(_RESULTS.dump_json(results), names)) if names else results

    def add_results(
        self, source: RunSource, results: Sequence[FrameResult], scale: Scale, judgement: int = AS_IT_CAME
    ) -> None:
        """Store consecutive frames of one source. Of a frame that adds nothing to events, only the score."""
        scores = np.array([(r.frame, r.time, r.score) for r in results], SCORE_ROW)
        self.add_block(
            source, scores, [r for r in results if r.detections or not r.follows], scale, judgement
        )

    def add_block(
        self, source: RunSource, scores: np.ndarray, details: list[FrameResult], scale: Scale, judgement: int
    ) -> None:
        self._database.run(
            "INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            *(source.id, judgement, float(scale.level), float(scale.step)),
            *(zlib.compress(data, 1) for data in (scores.tobytes(), _RESULTS.dump_json(details))),
        )

    def next_judgement(self) -> int:
        """The number under which to add new results. What an interrupted judgement left is removed."""
        self._database.run("DELETE FROM results WHERE judgement > ?", self._present)
        return self._present + 1

    def adopt(self, judgement: int) -> None:
        with self._database.transaction():
            self._database.put("judgement", judgement)
            self._database.run("DELETE FROM results WHERE judgement > 0 AND judgement < ?", judgement)

    def results(self) -> Iterator[tuple[Scale, Iterator[FrameResult]]]:
        """In order, the frames that have detections or follow no other, in runs that share a scale."""
        for scale, blocks in groupby(self._blocks("details"), key=lambda block: block[1]):
            yield scale, (result for _, _, data in blocks for result in self._parse(data))

    def score_blocks(self) -> Iterator[tuple[str, np.ndarray]]:
        """In order, the name of a source and some of its rows of `SCORE_ROW`."""
        return ((name, np.frombuffer(data, SCORE_ROW)) for name, _, data in self._blocks("scores"))

    def scores(self) -> dict[str, Scores]:
        """Every analysed frame's score, by source."""
        blocks: dict[str, list[np.ndarray]] = {}
        for name, rows in self.score_blocks():
            blocks.setdefault(name, []).append(rows)
        joined = {name: np.concatenate(rows) for name, rows in blocks.items()}
        return {name: Scores(rows["frame"], rows["time"], rows["score"]) for name, rows in joined.items()}

    @property
    def _present(self) -> int:
        return int(self._database.get("judgement", AS_IT_CAME))

    def _blocks(self, column: str) -> Iterator[tuple[str, Scale, bytes]]:
        select = f"SELECT row, source, level, step, {column} FROM results JOIN sources ON id = source_id"
        for judgement in sorted({AS_IT_CAME, self._present}):
            for _, name, level, step, packed in self._database.pages(select, "judgement = ?", judgement):
                with self._database.parsing():
                    data = zlib.decompress(packed)
                yield name, Scale(level, step), data

    def _parse(self, data: bytes) -> list[FrameResult]:
        with self._database.parsing():
            return _RESULTS.validate_json(data)
