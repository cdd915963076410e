"""For how long an event that keeps recurring still alarms, in twelve hours of a drawn path.

    python benchmarks/recurring.py

It prints a row for each interval, which takes about six minutes.
"""

import sys

from support import ROOT

from oddwatch import Detector
from oddwatch.demo.stage import Actor, Stage, walkers
from oddwatch.events.results import Event
from oddwatch.pipeline.scan.threads import single_threaded_libraries

sys.path.append(str(ROOT))
from tests.support import scenes

SECONDS, FPS = 12 * 3600, 5
KINDS = {
    "On the lawn": scenes.on_the_lawn,
    "Wrong way": scenes.wrong_way,
    "Running": scenes.runner,
    "Loitering": scenes.loiterer,
}


def overlaps(actor: Actor, start: float, end: float) -> bool:
    return start < actor.marks[-1][0] + 2 and end > actor.marks[0][0]


def watch(actors: list[Actor]) -> list[Event]:
    detector, stage, events = Detector(), Stage([], scenes.SIZE), []
    for start in range(0, SECONDS, 30):
        stage.actors = [actor for actor in actors if overlaps(actor, start, start + 30)]  # draws far faster
        for picture, time in stage.film(30, FPS, start):
            events += detector.push(picture, start + time).ended
    return events + detector.flush().ended


def row(minutes: int) -> str:
    starts = range(360, SECONDS - 300, 60 * minutes)
    staged = [[make(start + 60 * turn) for start in starts] for turn, make in enumerate(KINDS.values())]
    odd = [actor for kind in staged for actor in kind]
    events = watch(walkers(SECONDS) + odd)
    cells = [f"{minutes} min"]
    for kind in staged:
        missed = [a for a in kind if not any(overlaps(a, event.start, event.end) for event in events)]
        first_miss = f", all until hour {missed[0].marks[0][0] / 3600:.1f}" if missed else ""
        cells.append(f"{len(kind) - len(missed)} of {len(kind)}{first_miss}")
    false_alarms = sum(not any(overlaps(a, event.start, event.end) for a in odd) for event in events)
    return f"| {' | '.join(cells)} | {false_alarms} |"


if __name__ == "__main__":
    print(f"| Each recurs every | {' | '.join(KINDS)} | False alarms |\n{'|---' * (len(KINDS) + 2)}|")
    with single_threaded_libraries():
        for interval in (5, 30):
            print(row(interval), flush=True)
