"""What is usual in one view: its cues, and the visits in progress that they will learn from."""

import copy
import math
from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np

from oddwatch.events.results import Label
from oddwatch.features.extraction import feature_widths
from oddwatch.features.tables import columns_of, from_columns, join
from oddwatch.features.tracks import GONE, POINT, SUBJECT, Tracks, shown_boxes
from oddwatch.model.courses import Courses
from oddwatch.model.cues.base import DAY, LEARNED, Context, Cue, Experience, Visit
from oddwatch.model.cues.behaviour import BehaviourCue
from oddwatch.model.cues.crowd import CrowdCue
from oddwatch.model.cues.fallen import FallenCue
from oddwatch.model.cues.kind import KindCue
from oddwatch.model.cues.size import SizeCue
from oddwatch.model.cues.speed import SpeedCue
from oddwatch.model.cues.things import LeftCue, TakenCue
from oddwatch.model.cues.time_of_day import TimeCue
from oddwatch.model.plugins import Plugins
from oddwatch.model.speeds import SpeedStatistics
from oddwatch.state import State

_ADRIFT = 0.12  # picture heights


class Baseline:
    """`aspect` is the analysed picture's width over its height."""

    def __init__(self, aspect: float, plugins: Plugins) -> None:
        self.aspect, self.experience = aspect, Experience()
        reasons = {extractor.name: extractor.reason for extractor in plugins.extractors}
        self.behaviour = BehaviourCue(feature_widths(plugins.extractors), reasons)
        self.speed = SpeedCue(SpeedStatistics(aspect))
        self.crowd = CrowdCue(self.speed)
        self._courses, self._fallen = Courses(aspect), FallenCue()
        own = [TimeCue(), self._fallen, LeftCue(), TakenCue(), KindCue(), SizeCue()]
        self.cues: list[Cue] = [self.behaviour, self.speed, *own, *copy.deepcopy(list(plugins.cues))]
        """Those that score points, which the crowd cue does not."""
        self._open = np.zeros(0, POINT)  # the pieces of visits in progress
        self._extra: dict[str, np.ndarray] = {}  # what else is known of them, row by row
        self._source, self._start = "", math.nan

    def context(
        self,
        labels: Mapping[int, Label],
        hindsight: bool = False,
        own_copy: bool = False,
        studying: bool = False,
    ) -> Context:
        return Context(self.experience, labels, hindsight, studying, own_copy)

    def derived(self, tracks: Tracks) -> Tracks:
        """A copy with the columns that are not stored. Each frame must come once in a pass, and in order."""
        if not tracks.frames["follows"][0]:
            self.begin_pass()
        if len(tracks.points):
            tracks = replace(tracks, points=tracks.points.copy())
            self._courses.derive(tracks)
            self._fallen.derive(tracks)
        return tracks

    def begin_pass(self) -> None:
        self._courses = Courses(self.aspect)
        self._fallen.begin_pass()

    def learn(self, tracks: Tracks, context: Context) -> None:
        """Learn from footage, and from the visits that have ended."""
        self._count_time(tracks)
        for cue in (*self.cues, self.crowd):
            cue.observe(tracks, context)
        if tracks.source != self._source and len(self._open):
            self._extra["times"] = np.full(len(self._open), np.nan)
        self._source = tracks.source
        rows = np.flatnonzero(tracks.points["piece"])
        if len(rows):
            frames = tracks.frames[tracks.frames["clock"].searchsorted(tracks.points["clock"][rows])]
            boxes = shown_boxes(tracks.points["box"][rows], frames, self.aspect)
            extra = {
                "times": frames["time"],
                "when": tracks.start + frames["time"],
                "boxes": boxes,
            }
            extra |= {f"feature {name}": values[rows] for name, values in tracks.features.items()}
            if len(self._open) and extra.keys() == self._extra.keys():
                self._open = join([self._open, tracks.points[rows]])
                self._extra = {name: np.concatenate([self._extra[name], extra[name]]) for name in extra}
            else:
                self._open, self._extra = tracks.points[rows], extra
        self.end_visits(context, float(tracks.frames["clock"][-1]) - GONE)

    def end_visits(self, context: Context, before: float = math.inf) -> None:
        """Learn the visits that were last seen `before` that clock."""
        subjects = self._open["subject"]
        over = ~np.isin(subjects, subjects[self._open["clock"] >= before]) if len(subjects) else subjects
        if not over.any():
            return
        for subject in reversed(dict.fromkeys(subjects[over][::-1].tolist())):
            rows = np.flatnonzero(subjects == subject)
            self.experience.tracks += 1
            if len(rows) >= 2 and self._open["confidence"][rows].max() > LEARNED:
                self._learn_visit(subject, rows, context)
        self._open, self._extra = (
            self._open[~over],
            {name: values[~over] for name, values in self._extra.items()},
        )

    def state(self) -> State:
        return {
            "experience": asdict(self.experience),
            "cues": {cue.name: cue.state() for cue in (*self.cues, self.crowd)},
            "courses": self._courses.state(),
            "open": columns_of(self._open),
            "extra": self._extra,
            "source": self._source,
        }

    def restore(self, state: State) -> None:
        self.experience = Experience(**state["experience"])
        for cue in (*self.cues, self.crowd):
            if cue.name in state["cues"]:
                cue.restore(state["cues"][cue.name])
        self._courses.restore(state["courses"])
        self._open, self._extra, self._source = (
            from_columns(state["open"], POINT),
            state["extra"],
            state["source"],
        )

    def _count_time(self, tracks: Tracks) -> None:
        frames, experience = tracks.frames, self.experience
        steps = frames["step"] * frames["watched"]
        present = frames["clock"].searchsorted(tracks.points["clock"][tracks.points["kind"] == SUBJECT])
        counts = np.bincount(present, minlength=len(frames))
        experience.adrift_seconds += float(steps @ (np.abs(frames["drift"][:, :, 2]).max(axis=1) > _ADRIFT))
        experience.subject_seconds += float(steps @ counts)
        experience.seconds += float(steps.sum())
        experience.empty_seconds += float(steps[counts == 0].sum())
        if not math.isnan(tracks.start):
            experience.days += (tracks.start + float(frames["time"][-1])) // DAY > max(
                experience.last, 0
            ) // DAY
            experience.first = min(experience.first, tracks.start + float(frames["time"][0]))
            experience.last = max(experience.last, tracks.start + float(frames["time"][-1]))

    def _learn_visit(self, subject: int, rows: np.ndarray, context: Context) -> None:
        extra = {name: values[rows] for name, values in self._extra.items()}
        features = {
            name.removeprefix("feature "): v for name, v in extra.items() if name.startswith("feature ")
        }
        when = float(extra["when"][-1])
        visit = Visit(
            subject,
            self._source,
            self._open[rows],
            features,
            extra["times"],
            extra["boxes"],
            when,
        )
        for cue in (*self.cues, self.crowd):
            cue.learn(visit, context)
        self.experience.visits += int(visit.pieces["kind"][0] == SUBJECT)
