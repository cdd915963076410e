"""The default method: track subjects, and judge them by this camera's visits."""

import copy
import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping

from oddwatch.events.results import Box, Condition, FrameResult, Label, Learned, Scale, Update
from oddwatch.events.zones import WatchedArea
from oddwatch.features.extraction import TrackExtractor
from oddwatch.features.observer import Observation
from oddwatch.features.sizes import default_size
from oddwatch.features.tracks import Tracks, shown_boxes
from oddwatch.model.cues.fallen import FallenCue
from oddwatch.model.detections import SCALE, Reporter
from oddwatch.model.plugins import Plugins
from oddwatch.model.scorer import Scorer
from oddwatch.model.summary import summarise
from oddwatch.settings import LONGEST_DEFAULT_WARMUP, Settings
from oddwatch.state import State

_STEP = 0.5  # seconds of the clock that are scored together
_BLOCK = 60.0  # seconds of the clock that are stored together
_MOST_LABELS = 1000


class SubjectMethod:
    """A `Method`. Its tracking and its judging share only the tracks, so either can run without the other."""

    def __init__(
        self, view: tuple[int, int], settings: Settings, area: WatchedArea, plugins: Plugins
    ) -> None:
        self.scale: Scale | None = None
        size = default_size(view)
        self._aspect, self._plugins = size[0] / size[1], plugins
        self.extractor = TrackExtractor(size, plugins.extractors, plugins.subject_detector)
        self.scorer = Scorer(self._aspect, plugins, Reporter(settings, area))
        self._frames: list[Tracks] = []  # not yet scored
        self._block: list[Tracks] = []  # not yet handed out
        self._warmup: list[Tracks] = []
        self._falls = FallenCue()  # looks through the warm-up
        self._learn_until = 0.0  # the clock, under `freeze`: a fall ends the warm-up, but not the learning
        self._latest: Tracks | None = None

    def configure(self, settings: Settings, area: WatchedArea) -> None:
        self.scorer.reporter.settings, self.scorer.reporter.area = settings, area

    def take(
        self,
        seen: Observation,
        condition: Condition,
        jumped: bool,
        start: float,
        scoring: bool,
        update: Update,
    ) -> None:
        settings = self.scorer.reporter.settings
        # A live camera can keep frames waiting only while it reports nothing.
        warming = self.scale is None and seen.clock < (settings.warmup or LONGEST_DEFAULT_WARMUP)
        patient = warming or not scoring
        for tracks in self.extractor.take(seen, condition, jumped, start, patient, update):
            self._queue(tracks, scoring, update)

    def _queue(self, tracks: Tracks, scoring: bool, update: Update) -> None:
        self._latest = tracks
        if self._frames and (
            _period(tracks, _STEP) != _period(self._frames[0], _STEP)
            or tracks.source != self._frames[0].source
        ):
            self._pass_on(scoring, update)
        if self._block and (
            _period(tracks, _BLOCK) != _period(self._block[0], _BLOCK)
            or tracks.source != self._block[0].source
        ):
            self._hand_out(update)
        self._frames.append(tracks)
        self._block.append(tracks)

    def cut(self, scoring: bool, update: Update) -> None:
        for tracks in self.extractor.catch_up(update):
            self._queue(tracks, scoring, update)
        self._pass_on(scoring, update)
        self._hand_out(update)

    def flush(self, scoring: bool, update: Update) -> None:
        self.extractor.interrupt(update)
        self._latest = None
        if scoring:
            update.moments += self._finish()

    def judge(
        self,
        history: Callable[[], Iterable[Tracks]],
        prior: "SubjectMethod | None",
        labels: Mapping[int, Label],
        known: Container[str],
    ) -> Iterator[FrameResult]:
        reporter = Reporter(self.scorer.reporter.settings, self.scorer.reporter.area)
        self.scorer, self.scale, self._warmup = Scorer(self._aspect, self._plugins, reporter), None, []
        self._falls, self._learn_until = FallenCue(), 0.0
        if prior:
            self._start_from(prior)
        reporter.labels, self.scorer.known = dict(labels), known
        if reporter.settings.is_online:
            for tracks in history():
                yield from self._follow(tracks)
            yield from self._finish()
        else:
            yield from self._with_hindsight(history)
            self.scorer.conclude()
        reporter.labels, self.scorer.known = {}, ()

    def label(self, subject: int, label: Label) -> None:
        labels = self.scorer.reporter.labels
        labels[subject] = label
        if len(labels) > _MOST_LABELS:
            del labels[next(iter(labels))]

    def in_view(self) -> dict[int, Box]:
        if not (tracks := self._latest):
            return {}
        boxes = shown_boxes(tracks.points["box"], tracks.frames.repeat(len(tracks.points)), self._aspect)
        return {
            s: tuple(box)
            for s, box in zip(tracks.points["subject"].tolist(), boxes.tolist(), strict=True)
            if s > 0
        }

    def count_subjects_from(self, first: int) -> None:
        tracker = self.extractor.finder.tracker
        tracker.next_id = max(tracker.next_id, first)

    def learned(self) -> Learned:
        baselines = self.scorer.baselines.values()
        return summarise(
            max(baselines, key=lambda b: b.experience.seconds) if baselines else self.scorer.baseline(0)
        )

    def state(self) -> State:
        queues = {"frames": self._frames, "block": self._block, "warmup": self._warmup}
        return {
            "warm": self.scale is not None,
            "learn_until": self._learn_until,
            "tracking": self.extractor.state(),
            "scorer": self.scorer.state(),
            **{name: [tracks.state() for tracks in Tracks.merged(queue)] for name, queue in queues.items()},
        }

    def checkpoint(self) -> State:
        return self.extractor.checkpoint()

    def restore(self, state: State, checkpoint: State | None) -> None:
        self.scale = SCALE if state["warm"] else None
        self.extractor.restore(state["tracking"], checkpoint)
        self.scorer.restore(state["scorer"])
        self._frames, self._block, self._warmup = (
            [Tracks.from_state(tracks) for tracks in state[name]] for name in ("frames", "block", "warmup")
        )
        self._learn_until = state.get("learn_until", 0.0)
        for tracks in self._warmup:
            self._falls.first_frame(tracks)

    def _pass_on(self, scoring: bool, update: Update) -> None:
        frames, self._frames = self._frames, []
        if frames and scoring:
            update.moments += self._follow(Tracks.joined(frames))
            views = self.extractor.views.views
            self.scorer.baselines = {v: b for v, b in self.scorer.baselines.items() if v in views}

    def _hand_out(self, update: Update) -> None:
        if self._block:
            update.tracks.append(Tracks.joined(self._block))
        self._block = []

    def _follow(self, tracks: Tracks) -> Iterator[FrameResult]:
        settings = self.scorer.reporter.settings
        if self.scale is None:
            self._learn_until = settings.warmup or LONGEST_DEFAULT_WARMUP
            warming = int(tracks.frames["clock"].searchsorted(self._learn_until))
            warming = min(warming, self._falls.first_frame(tracks))  # a fall cannot wait
            if warming:
                self._warmup.append(tracks.between(0, warming))
            if warming == len(tracks.frames):
                return
            yield from self._end_warmup()
            tracks = tracks.between(warming, len(tracks.frames))
        yield from self.scorer.follow(tracks, learn_until=self._learn_until if settings.freeze else math.inf)

    def _finish(self) -> Iterator[FrameResult]:
        if self.scale is None and self._warmup:
            yield from self._end_warmup()
            self._learn_until = 0.0
        yield from self.scorer.flush()
        self.scorer.conclude()

    def _end_warmup(self) -> Iterator[FrameResult]:
        footage, self._warmup = Tracks.merged(self._warmup), []
        return self._with_hindsight(lambda: footage)

    def _with_hindsight(self, history: Callable[[], Iterable[Tracks]]) -> Iterator[FrameResult]:
        for tracks in history():
            self.scorer.study(tracks)
        self.scorer.conclude(hindsight=True)
        self.scale = SCALE
        for tracks in history():
            yield from self.scorer.judge(tracks)
        yield from self.scorer.flush()

    def _start_from(self, prior: "SubjectMethod") -> None:
        """Take over what `prior` has learned, and what it had seen of an unfinished warm-up."""
        for view, baseline in prior.scorer.baselines.items():
            own = self.scorer.baseline(view)
            own.restore(copy.deepcopy(baseline.state()))
            own.behaviour.dictionary.forget_examples()  # today's file may have the name of yesterday's
        for tracks in prior._warmup:
            self.scorer.study(tracks)
        self.scorer.conclude()
        self.scale = prior.scale


def _period(tracks: Tracks, length: float) -> float:
    return float(tracks.frames["clock"][0]) // length
