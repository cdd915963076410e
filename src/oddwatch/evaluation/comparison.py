"""One run beside its labels, and the figures that follow."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.evaluation.clips import LEAD_IN, Clip, scored_clips
from oddwatch.evaluation.delays import Hit, hits
from oddwatch.evaluation.labels import add_boxes, add_labels
from oddwatch.evaluation.matching import false_alarms, found_labels
from oddwatch.evaluation.published import add_published, is_published
from oddwatch.evaluation.regions import region_criteria
from oddwatch.evaluation.roc import Roc
from oddwatch.runs import Run

Location = str | PathLike[str]


@dataclass
class Count:
    found: int = 0
    labelled: int = 0


@dataclass
class Miss:
    source: str
    start: float
    end: float
    kind: str


@dataclass
class Metrics:
    """Shares, rates and areas run from 0 to 1. One that the labels cannot give is None."""

    clips: int
    frames: int
    seconds: float
    found: int
    labelled: int
    kinds: dict[str, Count]
    false_alarms: int
    false_alarms_per_hour: float
    usual_time_flagged: float | None
    frame_auc: float | None
    equal_error_rate: float | None
    rbdc: float | None
    tbdc: float | None
    missed: list[Miss]
    false_alarm_ids: list[int | str]
    """For a batch, each is text: the camera, a slash and the id."""
    labelled_without_boxes: int
    """The labels for which "found" means only the right time, since their place is not known."""
    mean_clip_auc: float | None
    """Frame AUC within each clip, averaged over the clips that have both usual and unusual frames."""
    clips_averaged: int
    clips_not_labelled: int
    """Videos of the run that a data set's labels do not name. They are not scored."""
    clips_not_scanned: int
    """Videos that a data set's labels name and the run lacks."""
    hits: list[Hit] = field(default_factory=list)
    """The labels that were found."""
    found_early: int = 0
    """How many of them only by an event that had been raised long before."""
    median_delay: float | None = None
    """In seconds, over the others."""


class Comparison:
    """Reads the labels, and refuses any that do not fit the run. The arguments are those of `evaluate`."""

    def __init__(
        self, run: Run | Location, labels: Location, boxes: Location | None = None, skip_missing: bool = False
    ) -> None:
        self.runs = [run] if isinstance(run, Run) else _open_runs(Path(run))
        for each in self.runs:
            if not each.finished:
                raise OddwatchError(f"{each.folder}: the scan has not finished")
        self.clips = scanned = [clip for each in self.runs for clip in scored_clips(each)]
        if not scanned:
            raise OddwatchError(
                f"{self.runs[0].folder}: no footage was scored outside a folder named {LEAD_IN}"
            )
        labels = Path(labels, "labels.csv") if Path(labels, "labels.csv").exists() else Path(labels)
        if boxes is None and labels.name == "labels.csv" and labels.with_name("boxes.csv").exists():
            boxes = labels.with_name("boxes.csv")
        self._not_scanned = 0
        try:
            if is_published(labels):
                self.clips, self._not_scanned = add_published(labels, scanned)
            else:
                add_labels(labels, scanned, skip_missing)
        except OSError as error:
            raise OddwatchError(f"{error.filename}: cannot read: {error.strerror}") from None
        self._not_labelled = len(scanned) - len(self.clips)
        if boxes is not None:
            add_boxes(Path(boxes), self.clips, skip_missing)

    @cached_property
    def roc(self) -> Roc | None:
        """Pooled over all clips, on the scores as written."""
        usual, unusual = zip(*map(_usual_and_unusual, self.clips), strict=True)
        return Roc.of(np.concatenate(usual), np.concatenate(unusual))

    @cached_property
    def hits(self) -> list[Hit]:
        return hits(self.clips)

    @property
    def delays(self) -> list[float]:
        """In rising order. An event that was going on anyway would pass for a quick one, and is left out."""
        return sorted(hit.delay for hit in self.hits if not hit.early)

    def metrics(self) -> Metrics:
        kinds, missed = self._found()
        false = false_alarms(self.clips)
        seconds = sum(float(clip.times[-1] - clip.times[0]) for clip in self.clips)
        rbdc, tbdc = region_criteria(self.clips) or (None, None)
        areas = [roc.area for clip in self.clips if (roc := Roc.of(*_usual_and_unusual(clip)))]
        return Metrics(
            clips=len(self.clips),
            frames=sum(clip.frames for clip in self.clips),
            seconds=seconds,
            found=sum(count.found for count in kinds.values()),
            labelled=sum(count.labelled for count in kinds.values()),
            kinds=kinds,
            false_alarms=len(false),
            false_alarms_per_hour=3600 * len(false) / seconds if false else 0.0,
            usual_time_flagged=self._usual_time_flagged(),
            frame_auc=self.roc.area if self.roc else None,
            equal_error_rate=self.roc.equal_error_rate if self.roc else None,
            rbdc=rbdc,
            tbdc=tbdc,
            missed=missed,
            false_alarm_ids=[f"{camera}/{n}" if len(self.runs) > 1 else n for camera, n in false],
            labelled_without_boxes=sum(
                not len(clip.regions_in(label.first_frame, label.last_frame))
                for clip in self.clips
                for label in clip.unusual_labels
            ),
            mean_clip_auc=float(np.mean(areas)) if areas else None,
            clips_averaged=len(areas),
            clips_not_labelled=self._not_labelled,
            clips_not_scanned=self._not_scanned,
            hits=self.hits,
            found_early=sum(hit.early for hit in self.hits),
            median_delay=round(float(np.median(self.delays)), 3) if self.delays else None,
        )

    def _found(self) -> tuple[dict[str, Count], list[Miss]]:
        kinds: dict[str, Count] = {}
        missed = []
        for clip in self.clips:
            for label, found in found_labels(clip):
                count = kinds.setdefault(label.kind, Count())
                count.labelled += 1
                count.found += found
                if not found:
                    start, end = clip.times[[label.first_frame, label.last_frame]].round(3).tolist()
                    missed.append(Miss(clip.source.source, start, end, label.kind))
        return dict(sorted(kinds.items())), sorted(missed, key=lambda miss: (miss.source, miss.start))

    def _usual_time_flagged(self) -> float | None:
        usual = flagged = 0.0
        for clip in self.clips:
            usual_seconds = np.diff(clip.times) * ~clip.covered(clip.labels)
            usual += float(usual_seconds.sum())
            flagged += float(usual_seconds[clip.covered([part for _, part in clip.alarms])].sum())
        return flagged / usual if usual else None


def _open_runs(folder: Path) -> list[Run]:
    """A scan's folder is one run, and a batch's holds one for each camera."""
    cameras = [] if (folder / "events.json").exists() else sorted(folder.glob("*/events.json"))
    return [Run.open(events.parent) for events in cameras] or [Run.open(folder)]


def _usual_and_unusual(clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    """The scores of each kind of frame."""
    scores = clip.scores()
    return scores[~clip.covered(clip.labels)], scores[clip.covered(clip.unusual_labels)]


def evaluate(
    run: Run | Location, labels: Location, boxes: Location | None = None, skip_missing: bool = False
) -> Metrics:
    """How well a run agrees with labels.

    Args:
        run: A run, or the folder of a scan or a batch.
        labels: A CSV file, a folder that holds `labels.csv`, or a file or folder of the labels of UCSD,
            Avenue, ShanghaiTech or UCF-Crime.
        boxes: A CSV file of true boxes. Beside `labels.csv`, `boxes.csv` is read without being asked for.
        skip_missing: Leave out a CSV row that names a video which the run did not score.
    """
    return Comparison(run, labels, boxes, skip_missing).metrics()
