"""What a batch keeps of each camera: small, however long the camera's run."""

import heapq
from dataclasses import dataclass, field, replace

from oddwatch.events.results import Event, Evidence
from oddwatch.runs import Run
from oddwatch.runs.folder import REPORT

MOST_RANKED = 300
_MOST_PROBLEMS = 5


@dataclass
class Ranked:
    strength: float
    """The score over its camera's threshold, since each camera may have a threshold of its own."""
    camera: str
    event: Event


@dataclass
class Outcome:
    camera: str
    seconds: float = 0.0
    events: int = 0
    problems: list[str] = field(default_factory=list)
    """Why no events would not mean that nothing happened."""
    scanned: bool = False
    complete: bool = False
    reported: bool = False
    strongest: list[Ranked] = field(default_factory=list)

    @classmethod
    def of(cls, run: Run) -> "Outcome":
        camera = run.folder.name
        problems = [str(warning) for warning in run.warnings if warning.kind in {"unread", "short"}]
        if len(problems) > _MOST_PROBLEMS:
            problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS} more, listed in events.json"]
        ranked = [Ranked(e.score / (run.threshold or 1), camera, _for_a_card(e)) for e in run.events]
        reported = (run.folder / REPORT).exists()
        return cls(camera, run.seconds, len(run.events), problems, True, run.complete, reported, best(ranked))


def best(ranked: list[Ranked]) -> list[Ranked]:
    return heapq.nsmallest(MOST_RANKED, ranked, key=lambda r: (-r.strength, r.camera, r.event.id))


def _for_a_card(event: Event) -> Event:
    parts = [replace(part, track=part.track[:: 1 + len(part.track) // 20]) for part in event.parts]
    return replace(event, evidence=Evidence(), parts=parts)
