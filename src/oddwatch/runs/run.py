"""A scan's results, read from its folder."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from oddwatch.atomic import replacing
from oddwatch.errors import OddwatchError
from oddwatch.events.results import Event, FrameResult, Learned, Scale
from oddwatch.runs import folder as files
from oddwatch.runs.records import EVENT, FORMAT, LEARNED, MOMENT, RunSource, RunWarning
from oddwatch.runs.scores import Scores, read_scores
from oddwatch.settings import Settings


@dataclass
class Run:
    """What `events.json` holds, and the way to the rest of the folder. It can be opened during a scan."""

    folder: Path
    finished: bool = True
    settings: Settings = field(default_factory=Settings)
    """As they were used: `warmup` is filled in."""
    fps: float | None = None
    """The frame rate that the user put in place of the footage's own times."""
    scale: Scale | None = None
    """None until warm-up has ended."""
    threshold: float | None = None
    warnings: list[RunWarning] = field(default_factory=list)
    sources: list[RunSource] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    @classmethod
    def open(cls, folder: str | PathLike[str]) -> "Run":
        path = Path(folder) / files.EVENTS
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise OddwatchError(f"{path}: written by a newer oddwatch (format {stored['format']})")
            return _RUN.validate_python(stored | {"folder": folder})
        except (FileNotFoundError, NotADirectoryError):
            raise OddwatchError(f"{folder}: not the folder of a scan: it has no {files.EVENTS}") from None
        except OSError as error:
            raise OddwatchError(f"{path}: cannot read: {error.strerror}") from None
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise OddwatchError(f"{path}: damaged: {place}: {problem['msg']}") from None
        except (ValueError, KeyError, TypeError, RecursionError):
            raise OddwatchError(f"{path}: damaged, or not written by a scan") from None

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
        return sum(source.duration for source in self.sources)

    @cached_property
    def learned(self) -> Learned | None:
        """None until the scan has finished. It has no patches from footage outside this run."""
        path = self.folder / files.LEARNED
        try:
            return LEARNED.validate_json(path.read_bytes()) if path.exists() else None
        except ValidationError:
            raise OddwatchError(f"{path}: damaged") from None

    def scores(self) -> dict[str, Scores]:
        """The rows of `scores.csv`, by source."""
        return read_scores(self.folder / files.SCORES, self.finished)

    def moments(self) -> Iterator[FrameResult]:
        """In order, the analysed frames that have spots or that do not follow the one before."""
        path = self.folder / files.MOMENTS
        try:
            with path.open("rb") as file:
                yield from (MOMENT.validate_json(line) for line in file if line.endswith(b"\n"))
        except OSError as error:
            raise OddwatchError(f"{path}: cannot read: {error.strerror}") from None
        except ValidationError:
            raise OddwatchError(f"{path}: damaged") from None

    def events_at(self, sensitivity: float | None = None, threshold: float | None = None) -> list[Event]:
        """The events that a scan with this sensitivity, or this threshold, would have found."""
        return self.retuned(sensitivity, threshold).events

    def retuned(self, sensitivity: float | None = None, threshold: float | None = None) -> "Run":
        """This run at another sensitivity or threshold, with no clips. `save` makes the change last."""
        from oddwatch.events.linking import link_events  # it loads OpenCV, which reading does not need

        settings = self.settings
        if sensitivity is not None or threshold is not None:
            sensitivity = settings.sensitivity if sensitivity is None else sensitivity
            settings = settings.model_copy(update={"sensitivity": sensitivity, "threshold": threshold})
        if self.scale is None:
            return replace(self, settings=settings)
        threshold = settings.threshold or self.scale.threshold(settings.sensitivity)
        lowest = min(self.scale.threshold(10), self.threshold or threshold)
        if threshold < lowest:
            raise OddwatchError(f"{self.folder}: a threshold below {lowest:.4g} needs a new scan")
        events = link_events(self.moments(), self.scale, threshold, settings.zones)
        return replace(self, settings=settings, threshold=threshold, events=list(self.dated(events)))

    def dated(self, events: Iterable[Event]) -> Iterator[Event]:
        """The events with their time of day."""
        sources = {source.source: source for source in self.sources}
        for event in events:
            source = sources.get(event.source)
            yield replace(event, time_of_day=source.time_of_day(event.start) if source else None)

    def save(self, events: Iterable[Event] | None = None) -> None:
        """Write `events.json`, one event to a line. `events` streams them in place of `self.events`."""
        head = {"format": FORMAT} | _RUN.dump_python(self, exclude={"folder", "events"})
        with files.locked(self.folder), replacing(self.folder / files.EVENTS) as file:
            file.write(b"{\n")
            for key, value in head.items():
                file.write(f'"{key}": {json.dumps(value, default=_as_text)},\n'.encode())
            file.write(b'"events": [')
            for index, event in enumerate(self.events if events is None else events):
                file.write((b",\n" if index else b"\n") + EVENT.dump_json(event))
            file.write(b"\n]}\n")


def _as_text(value: object) -> str:
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_RUN = TypeAdapter(Run)
