"""Scans a set once, judges its stored tracks in several ways, and says how each did."""

import tempfile
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import oddwatch
from oddwatch.evaluation import Comparison, Metrics
from oddwatch.evaluation.clips import Clip
from oddwatch.runs import Run
from oddwatch.runs.judging import judge
from oddwatch.runs.linking import relink
from oddwatch.store.checkpoints import Extensions
from support.ablations import ABLATIONS
from support.sets import locate

HINDSIGHT, ONLINE, LATE_ONLINE = "hindsight", "online", "online, from the fourth day"
PAPER, PAPER_FROZEN = "paper", "paper, frozen"

_OPTIONS = {
    ONLINE: {"online": True},
    LATE_ONLINE: {"online": True},
    PAPER: {"method": "paper"},
    PAPER_FROZEN: {"method": "paper", "freeze": True},
}
# The cue that is right for each kind of label.
_REASONS = {
    "collapse": "fallen",
    "fall": "fallen",
    "left-object": "left",
    "loitering": "lingering",
    "night-visitor": "time",
    "off-path": "place",
    "oversize": "shape",
    "panic": "crowd",
    "running": "fast",
    "taken-object": "taken",
    "turn-back": "turning",
    "wrong-direction": "direction",
}


@dataclass
class Outcome:
    seconds: float
    cues: list[str]
    """Of all events, the strongest first."""
    metrics: Metrics | None = None
    """None for footage without labels."""
    reasons: tuple[int, int] = (0, 0)
    """How many labels had the right cue on their strongest event, of those whose kind has one."""


def try_set(name: str, variant: str, ways: list[str]) -> dict[str, Outcome]:
    """Each way is one of the constants above or a key of `ABLATIONS`. The paper's must each come alone."""
    inputs, labels = locate(name, variant)
    outcomes, options = {}, None
    with tempfile.TemporaryDirectory() as folder:
        for way in sorted(ways, key=lambda way: (way in _OPTIONS, way in ABLATIONS)):
            if options != _OPTIONS.get(way, {}):
                options = _OPTIONS.get(way, {})
                # Into the same folder, so that only the first scan decodes.
                result = oddwatch.scan(inputs, folder, report=False, **options)
                if any(warning.kind == "unread" for warning in result.warnings):
                    raise RuntimeError(f"{name} could not be read in full")
            if way in ABLATIONS:
                with ABLATIONS[way](), Run.open(folder).open_store() as store:
                    judge(store, Extensions())
                    relink(store)
            outcomes[way] = _outcome(Run.open(folder), labels, late=way == LATE_ONLINE)
    return outcomes


def _outcome(run: Run, labels: Path | None, late: bool) -> Outcome:
    events = sorted(run.events, key=lambda event: -event.score)
    if labels is None:
        return Outcome(run.seconds, [event.cue for event in events])
    comparison = Comparison(run, labels)
    if late:
        fourth = min(clip.source.start_time for clip in comparison.clips).date() + timedelta(days=3)
        comparison.clips = [clip for clip in comparison.clips if clip.source.start_time.date() >= fourth]
    scored = {number for clip in comparison.clips for number, _ in clip.alarms}
    cues = {event.id: event.cue for event in events if event.id in scored}
    rights = [right for clip in comparison.clips for right in _right_reasons(clip, cues)]
    return Outcome(run.seconds, list(cues.values()), comparison.metrics(), (sum(rights), len(rights)))


def _right_reasons(clip: Clip, cues: dict[int, str]) -> list[bool]:
    """`cues` is by the id of each event, the strongest first."""
    rights = []
    for label in (label for label in clip.labels if label.kind in _REASONS):
        during = {
            number
            for number, part in clip.alarms
            if part.first_frame <= label.last_frame and part.last_frame >= label.first_frame
        }
        rights.append(next((cue for n, cue in cues.items() if n in during), None) == _REASONS[label.kind])
    return rights
