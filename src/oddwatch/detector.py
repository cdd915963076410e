"""The one detector that files, live cameras and the Python API all drive."""

import math
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from datetime import datetime

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.lessons import Lesson
from oddwatch.events.linking import EventLinker
from oddwatch.events.results import Condition, Event, FrameResult, Label, Learned, Scale, Update
from oddwatch.events.zones import WatchedArea
from oddwatch.features.observer import ArrayPicture, Observation, Observer, Picture
from oddwatch.features.timeline import Timeline
from oddwatch.features.tracks import Tracks
from oddwatch.model import methods
from oddwatch.model.peaks import find_spots
from oddwatch.model.scoring import ScoreMap, Scorer
from oddwatch.model.summary import Atlas
from oddwatch.settings import LONGEST_DEFAULT_WARMUP, Settings


class Detector:
    """Learns what is usual for one camera from the frames pushed into it, and reports what is not.

    Nothing is reported during warm-up; when it ends, its frames are scored all at once. After that a frame
    is scored within two seconds of footage. A detector is for one thread at a time.
    """

    scoring = True
    condition: Condition = "ok"

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        scoring: bool = True,
        cues: Sequence[object] = (),
        extractors: Sequence[object] = (),
    ) -> None:
        self.scoring = scoring
        """If false, the default method only tracks, and `judge` does the rest."""
        self.source = ""
        self.view: tuple[int, int] | None = None
        """Width and height of the first picture. They fix the grid on which the camera is learned."""
        self.scale: Scale | None = None
        """None until warm-up ends."""
        self.lessons: dict[str, Lesson] = {}
        self.footage: list[str] = []
        self._next_frame = 0
        self._observer: Observer | None = None
        self._scorer: Scorer | None = None
        self._timeline = Timeline()
        self._unscored: deque[Observation] = deque()
        self._atlas = Atlas()
        self._linker = EventLinker()
        self.configure(settings or Settings())

    def configure(self, settings: Settings) -> None:
        """Go on with another sensitivity, threshold, zones, mask or `freeze`. What was learned stays."""
        if self.view and (settings.method, settings.paper) != (self.settings.method, self.settings.paper):
            raise OddwatchError(f"the model was learned with other method settings ({self.settings.method})")
        self._area = WatchedArea(settings.zones, settings.mask)
        self.settings: Settings = settings

    @property
    def threshold(self) -> float | None:
        """The score that raises an event; None until warm-up ends."""
        if self.scale is None:
            return None
        return self.settings.threshold or self.scale.threshold(self.settings.sensitivity)

    @property
    def seconds_seen(self) -> float:
        return self._timeline.clock

    def push(self, frame: np.ndarray | Picture, time: float, number: int | None = None) -> Update:
        """Take the next frame, shown `time` seconds into its source.

        `number` is the frame's place in the source, for callers that leave frames out.
        """
        return self.take(self.observe(frame, time, number))

    def observe(
        self, frame: np.ndarray | Picture, time: float, number: int | None = None
    ) -> list[Observation]:
        """The half of `push` that learns nothing. One thread may call it while another calls `take`."""
        if not math.isfinite(time):
            raise OddwatchError(f"a frame's time must be a number of seconds, not {time}")
        picture = ArrayPicture(frame) if isinstance(frame, np.ndarray) else frame
        number = self._next_frame if number is None else number
        self._next_frame = number + 1
        if self._observer is None:
            self._observer = methods.make_observer(self.settings, self.view or picture.size)
            self.view = self.view or picture.size
        return self._observer.push(picture, self.source, number, float(time))

    def cut(self, source: str | None = None, start: datetime | None = None) -> Update:
        """Say that the next frame does not follow the last: it opens `source`, or comes after a gap.

        `start` is the real time at second 0 of `source`, if it is known.
        """
        update = self.take(self._observer.flush() if self._observer else [])
        if source is not None:
            self.source, self._next_frame = source, 0
        return update

    def flush(self) -> Update:
        """Score every frame pushed so far and end open events. An unfinished warm-up ends here."""
        update = self.cut()
        if self._scorer is None and self._unscored:
            self._end_warmup(update)
        if self._scorer:
            self._report(self._scorer.flush(), update)
        update.ended += self._linker.flush()
        return update

    def take(self, observations: Iterable[Observation]) -> Update:
        """Learn from and score frames that `methods.make_observer` described, perhaps on another machine."""
        update = Update()
        for observation in observations:
            self.view = self.view or observation.size
            self._timeline.place(observation)
            if self.settings.method == "default":
                from oddwatch.store.packing import dump

                update.tracks.append(Tracks(observation.source, dump(observation)))
                if not self.scoring:
                    continue
            if self._scorer:
                self._score(self._scorer, observation, not self.settings.freeze, update)
                continue
            self._unscored.append(observation)
            if observation.clock >= (self.settings.warmup or LONGEST_DEFAULT_WARMUP):
                self._end_warmup(update)
        return update

    def judge(
        self,
        history: Callable[[], Iterable[Tracks]],
        prior: "Detector | None" = None,
        labels: Mapping[int, Label] | None = None,
        known: Container[str] = (),
    ) -> Iterator[FrameResult]:
        """Forget what was learned, learn from stored tracks, and give the result of every frame in them.

        Args:
            history: Gives the blocks from `Update.tracks` in order, each time that it is called.
            prior: A detector whose knowledge is the starting point. It is not changed.
            labels: What subjects are, by `Subject.id`.

        `scale` is set before the first result, and the detector has learned all by the last.
        """
        from oddwatch.store.packing import dump, parse

        other = parse(dump(prior)) if prior else Detector()
        other.flush()
        other.configure(self.settings)
        other.scoring, other.view = True, self.view
        for block in history():
            results = other.take([parse(block.data)]).moments
            self.scale = other.scale
            yield from results
        results = other.flush().moments
        self.scale, self._scorer, self._atlas = other.scale, other._scorer, other._atlas
        yield from results

    def label(self, subject: int, label: Label) -> None:
        """Say what a subject in view is."""

    def in_view(self) -> dict[int, tuple[int, int, int, int]]:
        """The box of each subject in the last frame, by `Subject.id`."""
        return {}

    def count_subjects_from(self, first: int) -> None:
        """Give later subjects ids of `first` or more."""

    def ongoing(self) -> list[Event]:
        """The events that are open, as they stand now."""
        return [trail.event() for trail in self._linker._trails if trail.id]

    def teach(self, name: str, event: Event) -> None:
        """From now on, treat the like of `event` as usual where it happened."""
        self.lessons[name] = Lesson.from_event(event)

    def unteach(self, name: str) -> None:
        self.lessons.pop(name, None)

    def learned(self) -> Learned:
        return self._atlas.summary()

    def _end_warmup(self, update: Update) -> None:
        assert self.view
        footage = list(self._unscored)
        self._unscored.clear()
        self._scorer = methods.make_scorer(self.settings, self.view)
        self.scale = self._scorer.warm_up(footage)
        for observation in footage:
            self._score(self._scorer, observation, False, update)

    def _score(self, scorer: Scorer, observation: Observation, learn: bool, update: Update) -> None:
        if not observation.follows:
            self._report(scorer.flush(), update)
        self._unscored.append(observation)
        self._report(scorer.push(observation, learn), update)

    def _report(self, maps: list[ScoreMap], update: Update) -> None:
        scale, threshold = self.scale, self.threshold
        assert scale and threshold is not None
        floor = scale.release(min(threshold, scale.threshold(10)))
        for verdict in maps:
            seen = self._unscored.popleft()
            scores = verdict.scores * self._area.cells(verdict.scores.shape)
            score, spots = find_spots(scores, floor, verdict, seen, self.lessons.values())
            moment = FrameResult(
                seen.source, seen.frame, seen.time, seen.size, seen.clock, seen.follows, score, spots
            )
            self._atlas.add(seen, verdict.codes, usual=not spots)
            started, ended = self._linker.push(moment, scale, threshold, self.settings.zones)
            update.moments.append(moment)
            update.started += started
            update.ended += ended
