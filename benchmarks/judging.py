"""Judging a busy camera-day again from the store, beside the scan that would decode it.

    python benchmarks/judging.py [HOURS]

Ten drawn minutes of two-way traffic, with an incident a minute, are scanned. Their tracks are then repeated,
each time with new subjects and at a later time, until there are 24 hours.
"""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1")  # as the command sets it

import resource
import sys
import tempfile
import time
from dataclasses import replace
from datetime import datetime, timedelta

from support.sets import DRAWN, locate

import oddwatch
from oddwatch.features.tracks import Tracks
from oddwatch.runs.judging import judge
from oddwatch.runs.linking import relink
from oddwatch.store.checkpoints import Extensions
from oddwatch.store.folders import open_run_store


def later(block: Tracks, seconds: float, subjects: int) -> bytes:
    """The block as it would be `seconds` on, after that many more subjects."""
    frames, points, clusters = (table.copy() for table in (block.frames, block.points, block.clusters))
    for table in (frames, points, clusters):
        table["clock"] += seconds
    for ids in (points["subject"], points["author"], clusters["subject"]):
        ids[ids > 0] += subjects
    return replace(block, frames=frames, points=points, clusters=clusters).to_bytes()


def repeat(store, hours):
    """Returns how many times the store then holds its footage."""
    (first,) = store.sources.all()
    blocks = [Tracks.from_bytes(first.source, data) for data in store.history.tracks(first)]
    subjects = max(int(block.points["subject"].max(initial=0)) for block in blocks)
    laps = max(round(3600 * hours / first.duration), 1)
    for lap in range(1, laps):
        seconds = lap * first.duration
        source = replace(
            first, id=0, source=f"{lap}.mp4", start_time=first.start_time + timedelta(seconds=seconds)
        )
        with store.transaction():
            store.sources.save(source)
            store.history.add_tracks((source, later(block, seconds, lap * subjects)) for block in blocks)
    return laps


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main(hours):
    inputs, _ = locate(DRAWN)
    oddwatch.scan(inputs)  # compiles
    with tempfile.TemporaryDirectory() as folder:
        scan = timed(lambda: oddwatch.scan(inputs, folder, report=False, start_time=datetime(2024, 5, 1)))
        with open_run_store(folder) as store:
            laps = repeat(store, hours)
            print(f"{hours:g} hours take {store.path.stat().st_size / 1e6:.0f} MB in the store.\n")
            print("| Step | Seconds | Share of a scan, % |\n|---|---|---|")
            steps = {
                "Judging the tracks again": lambda: judge(store, Extensions()),
                "Linking events, as after a change of sensitivity or zones": lambda: relink(store),
            }
            for name, step in steps.items():
                seconds = timed(step)
                print(f"| {name} | {seconds:.1f} | {100 * seconds / (laps * scan):.1f} |", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"\nPeak memory: {peak:.0f} MB.")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 24)
