"""Whatever happens to an archive, and in whatever order, its run stays true to it.

After each step no verdict or only clip is lost, no footage counts twice, and the events are those that one
scan of all that footage finds. ODDWATCH_SEEDS=100 tries more sequences.
"""

import json
import os
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from unittest import mock
from zoneinfo import ZoneInfo

import pytest
from support.clips import clip

import oddwatch
from oddwatch.pipeline.scan import scanner
from oddwatch.store.folders import open_run_store

STEPS = ["add", "delete", "move", "replace", "grow", "interrupt", "overwrite", "mark", "change_zone"]
ZONES = ["UTC", "Europe/Berlin", "America/Los_Angeles", "Asia/Kolkata"]
MORNING = datetime(2026, 9, 1, 8)
USUAL = "walk walk walk walk"


@dataclass(eq=False)
class Recording:
    """Seconds `start` to `stop` of the script that was filmed at this hour."""

    hour: int
    script: str
    seed: int
    start: int
    stop: int
    path: Path | None = None
    """None while it is not in the archive."""
    whole: int = 0
    """What `stop` may grow to."""

    @property
    def began(self):
        return MORNING + timedelta(hours=self.hour, seconds=self.start)

    def write(self, folder):
        return clip(
            folder / f"cam_{self.began:%Y%m%d_%H%M%S}.mp4", self.script, self.seed, self.start, self.stop
        )


class Archive:
    def __init__(self, seed):
        self.random, self.zone, self.serial = random.Random(seed), "UTC", count(1000)
        usual = [Recording(hour, USUAL, hour, 0, 24) for hour in (1, 5, 9)]
        # Two incidents, one of which runs across three files.
        self.absent = [Recording(3, "idle odd idle", 3, *span) for span in ((0, 8), (8, 10), (10, 18))]
        self.absent += [
            Recording(7, "odd idle", 7, 0, 7, whole=12),
            Recording(10, "walk walk", 10, 0, 6, whole=12),
        ]
        self.random.shuffle(self.absent)
        self.in_run = usual + [self.absent.pop() for _ in range(3)]
        for recording in self.in_run:
            recording.path = recording.write(Path("cam"))
        self.forgotten = []
        """Deleted, and then left out by --overwrite."""
        self.notes, self.clips = {}, {}

    def scan(self, **options):
        inputs = self.random.choice(["cam", Path("cam").absolute()])
        return oddwatch.scan(inputs, "run", **options)

    def present(self):
        return [recording for recording in self.in_run if recording.path]

    def removable(self):
        """The first usual file stays, and so do the pieces of an incident that could still be completed."""
        waiting = {recording.hour for recording in self.absent}
        return [r for r in self.present() if r.hour != 1 and r.hour not in waiting]

    def add(self):
        if self.absent:
            self.in_run.append(recording := self.absent.pop())
            recording.path = recording.write(Path("cam"))

    def delete(self):
        if choices := [r for r in self.removable() if r.script != USUAL]:
            recording = self.random.choice(choices)
            recording.path = recording.path.unlink()

    def move(self):
        for recording in self.random.sample(self.present(), 3):
            target = Path("cam", self.random.choice(["", "2026-09-01", "sorted"]), recording.path.name)
            target.parent.mkdir(exist_ok=True)
            recording.path = recording.path.rename(target)

    def replace(self):
        if choices := [r for r in self.removable() if not r.start and r.hour != 3]:
            old = self.random.choice(choices)
            self.in_run.append(new := Recording(old.hour, USUAL, next(self.serial), 0, 24))
            new.path, old.path = new.write(old.path.parent), None

    def grow(self):
        for recording in [r for r in self.present() if r.stop < r.whole][:1]:
            recording.stop = recording.whole
            recording.write(recording.path.parent)

    def mark(self):
        for event in self.random.sample(events := self.listed(), min(len(events), 1)):
            self.notes[event["id"]] = f"note {next(self.serial)}"
            with open_run_store("run") as store:
                store.events.change(event["id"], kept=True, note=self.notes[event["id"]])

    def change_zone(self):
        self.zone = self.random.choice(ZONES)
        self.scan(timezone=self.zone)

    def overwrite(self, stop_after=None):
        self.forgotten += [recording for recording in self.in_run if not recording.path]
        self.in_run = self.present()
        if stop_after is None:
            self.scan(overwrite=True)
        else:
            self.stop(stop_after, overwrite=True)

    def interrupt(self):
        """Stop a scan that has something to read, and move files before it goes on."""
        if self.absent and self.random.random() < 0.5:
            self.add(), self.grow(), self.stop(self.random.randrange(5, 60))
        else:
            self.overwrite(stop_after=self.random.randrange(5, 400))
        self.move()

    def stop(self, records, **options):
        take, calls = scanner.Scanner.take, count(1)

        def take_then_stop(self, record):
            take(self, record)
            if next(calls) == records:
                raise KeyboardInterrupt

        with (
            mock.patch.object(scanner.Scanner, "take", take_then_stop),
            mock.patch.object(scanner, "CHECKPOINT_FOOTAGE", 5),
            suppress(KeyboardInterrupt),
        ):
            self.scan(**options)

    def listed(self):
        return json.loads(Path("run/events.json").read_text())["events"]

    def check(self, references):
        result, events = self.scan(), {event["id"]: event for event in self.listed()}
        assert {number: events[number]["note"] for number in self.notes} == self.notes

        zone = ZoneInfo(self.zone)
        assert Counter((source.start_time, source.frames) for source in result.sources) == Counter(
            (r.began.replace(tzinfo=zone), 10 * (r.stop - r.start)) for r in self.in_run
        )
        assert {Path(s.path) for s in result.sources} >= {r.path.absolute() for r in self.present()}

        gone = {r.hour for r in self.in_run + self.forgotten if not r.path}
        for number, (hour, name) in self.clips.items():
            assert Path("run", name).exists() or not (hour in gone or number in self.notes)
        self.clips = {n: (hour_of(e), e["clip"]) for n, e in events.items() if e["clip"]} | {
            n: known for n, known in self.clips.items() if known[0] in gone
        }

        # A verdict or an only clip keeps an event listed, though it is a piece of another, or has no file.
        forgotten = {r.hour for r in self.forgotten}
        found = [e for e in events.values() if hour_of(e) not in forgotten]
        expected = [e for e in self.fresh(references) if hour_of(e) not in forgotten]
        assert all(any(alike(e, other) for other in found) for e in expected), (spans(found), spans(expected))
        unmarked = [e for e in found if e["id"] not in self.notes]
        assert all(any(alike(e, other) for other in expected) for e in unmarked), (
            spans(found),
            spans(expected),
        )
        assert len(unmarked) <= len(expected)
        assert all(
            datetime.fromisoformat(e["time_of_day"]).utcoffset() == zone.utcoffset(MORNING)
            for e in events.values()
        )

    def fresh(self, references):
        """The events of one scan of all the footage in the run, deleted or not."""
        key = frozenset((r.hour, r.seed, r.start, r.stop) for r in self.in_run)
        if key not in references:
            folder = Path(f"all-{len(references)}")
            files = [r.write(folder / str(r.seed)) for r in self.in_run]
            oddwatch.scan(files, folder / "run", report=False)
            references[key] = json.loads((folder / "run/events.json").read_text())["events"]
        return references[key]


def began(event):
    return datetime.fromisoformat(event["time_of_day"]).replace(tzinfo=None)


def hour_of(event):
    return began(event).hour - MORNING.hour


def span(event):
    start = (began(event) - MORNING).total_seconds()
    return start, start + sum(part["end"] - part["start"] for part in event["parts"]), len(event["parts"])


def spans(events):
    return sorted(map(span, events))


def alike(event, other):
    """The tracker has seen other footage before, so the ends may differ by a few frames."""
    return span(event) == pytest.approx(span(other), abs=0.9)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ODDWATCH_SEEDS", 2))))
def test_a_run_stays_true_to_an_archive_that_changes(tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    archive, references = Archive(seed), {}
    archive.scan(timezone=archive.zone)
    archive.check(references)
    assert archive.listed()
    for step in archive.random.sample([*STEPS, "add", "mark"], len(STEPS) + 2):
        print(step)
        getattr(archive, step)()
        archive.check(references)
