"""A scan's results, read from its folder."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError

from oddwatch.errors import OddwatchError
from oddwatch.events.results import Event, FrameResult, Learned, Scale
from oddwatch.runs import tables
from oddwatch.runs.coverage import run_warnings, watched_seconds
from oddwatch.runs.folder import EVENTS, FORMAT, SCORES
from oddwatch.runs.scores import read_scores
from oddwatch.settings import Settings
from oddwatch.store.camera import CameraStore
from oddwatch.store.folders import is_run, look_at_run
from oddwatch.store.history import Scores
from oddwatch.store.records import RunSource, RunWarning

if TYPE_CHECKING:
    import pandas


@dataclass
class Run:
    """What `events.json` holds, and the way to the rest. It can be opened during a scan."""

    folder: Path
    finished: bool = True
    settings: Settings = field(default_factory=Settings)
    """Those in force, with `warmup` filled in."""
    fps: float | None = None
    """The frame rate that the user put in place of the footage's own times."""
    scale: Scale | None = None
    """None until some footage has been judged."""
    threshold: float | None = None
    warnings: list[RunWarning] = field(default_factory=list)
    sources: list[RunSource] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    @classmethod
    def open(cls, folder: str | PathLike[str]) -> "Run":
        """Read the folder's store or, if it has only them, `events.json` and `scores.csv`."""
        if not is_run(Path(folder)):
            return cls.from_export(Path(folder))
        with look_at_run(folder) as store:
            return cls.of(store)

    @classmethod
    def from_export(cls, folder: Path) -> "Run":
        """From `events.json` alone."""
        return _read_export(folder)

    @classmethod
    def of(cls, store: CameraStore) -> "Run":
        settings, scale, finished = store.choices.settings(), store.scale, store.get("finished", False)
        settings = settings.model_copy(update={"warmup": store.get("warmup", settings.warmup)})
        return cls(
            store.folder,
            finished,
            settings,
            store.get("request", {}).get("fps"),
            scale,
            _threshold(settings, scale),
            sorted(store.sources.warnings() + run_warnings(store), key=lambda warning: bool(warning.source)),
            [source for source in store.sources.all() if source.frames],
            [stored.event for stored in store.events.select()],
        )

    def open_store(self) -> CameraStore:
        """For a `with` block. The store of an older release is not upgraded, and cannot be written to."""
        return look_at_run(self.folder)

    @property
    def complete(self) -> bool:
        """Whether all the footage was analysed."""
        return self.finished and not any(warning.kind == "unread" for warning in self.warnings)

    @property
    def conclusive(self) -> bool:
        """Whether no events would mean that nothing unusual happened."""
        return self.complete and not any(warning.kind == "short" for warning in self.warnings)

    @property
    def seconds(self) -> float:
        """Of footage that was watched: without gaps, damage, and blind or frozen stretches."""
        return watched_seconds(self.sources, self.warnings)

    @cached_property
    def learned(self) -> Learned | None:
        """None until the scan has finished. It has no patches from footage outside this run."""
        with self.open_store() as store:
            return store.learned

    def scores(self) -> dict[str, Scores]:
        """The score of every analysed frame, by source."""
        if not is_run(self.folder):
            return read_scores(self.folder / SCORES)
        with self.open_store() as store:
            return store.history.scores()

    def moments(self) -> Iterator[FrameResult]:
        """In order, the analysed frames that have detections or that do not follow the one before."""
        with self.open_store() as store:
            yield from (result for _, results in store.history.results() for result in results)

    def events_at(self, sensitivity: float | None = None, threshold: float | None = None) -> list[Event]:
        """The events at this sensitivity, or this threshold. Nothing is saved."""
        return self.retuned(sensitivity, threshold).events

    def retuned(self, sensitivity: float | None = None, threshold: float | None = None) -> "Run":
        """This run at another sensitivity or threshold, in memory. `oddwatch report` makes that last."""
        from oddwatch.runs.linking import preview  # it loads OpenCV, which reading does not need

        level = {"sensitivity": sensitivity, "threshold": threshold}
        level = {name: value for name, value in level.items() if value is not None}
        with self.open_store() as store:
            settings = store.choices.settings(**level).model_copy(update={"warmup": self.settings.warmup})
            events = [stored.event for stored in preview(store, **level)]
        return replace(self, settings=settings, threshold=_threshold(settings, self.scale), events=events)

    def scores_table(self, every_frame: bool = False) -> "pandas.DataFrame":
        """`source`, `frame`, `time` and `score`. With `every_frame`, also between analysed frames."""
        return tables.scores_table(self.scores(), self.sources if every_frame else None)

    def tracks_table(self) -> "pandas.DataFrame":
        """One row for each point of each subject's track, with its box in pixels."""
        with self.open_store() as store:
            return tables.tracks_table(store)


RUN = TypeAdapter(Run)


def _threshold(settings: Settings, scale: Scale | None) -> float | None:
    return (settings.threshold or scale.threshold(settings.sensitivity)) if scale else None


def _read_export(folder: Path) -> Run:
    path = folder / EVENTS
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise OddwatchError(f"{path}: written by a newer oddwatch (format {stored['format']})")
        return RUN.validate_python(stored | {"folder": folder})
    except (FileNotFoundError, NotADirectoryError):
        raise OddwatchError(f"{folder}: not the folder of a scan: it has no {EVENTS}") from None
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read: {error.strerror}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise OddwatchError(
            f"{path}: damaged: {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        ) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise OddwatchError(f"{path}: damaged, or not written by a scan") from None
