"""Questions put to a store of 200,000 subjects, beside reading the same file from start to end.

python benchmarks/store.py [SUBJECTS]
"""

import sys
import tempfile
import time
from datetime import datetime, timedelta

import numpy as np

from oddwatch.events.results import Part, Subject, TrackPoint
from oddwatch.runs import RunSource
from oddwatch.store.folders import open_run_store

FIRST, HOURS, POINTS = datetime(2024, 5, 1), 30 * 24, 25
IN_AREA = "x0 < 0.15 AND x1 > 0.1 AND y0 < 0.15 AND y1 > 0.1"


def fill(store, count):
    """A month of files an hour long, with five-second visits in random places."""
    random = np.random.default_rng(0)
    for hour, numbers in enumerate(np.array_split(np.arange(count), HOURS)):
        source = RunSource(f"{hour}.mp4", duration=3600, start_time=FIRST + timedelta(hours=hour))
        subjects = []
        for number in numbers.tolist():
            start, x, y = random.integers([3590, 1500, 900]).tolist()
            track = [TrackPoint(n, start + n / 5, (x + 12 * n, y, 60, 150), 0, (0, 0)) for n in range(POINTS)]
            part = Part(source.source, (1920, 1080), start, start + 5, 0, POINTS, track)
            subjects.append(Subject(number + 1, [part], [0.0] * 32))
        with store.transaction():
            store.sources.save(source)
            store.subjects.add(subjects, {source.source: source}.get)


def timed(work):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def main(count):
    with tempfile.TemporaryDirectory() as folder, open_run_store(folder, create=True) as store:
        fill(store, count)
        data, reading = timed(store.path.read_bytes)
        print(f"{count:,} subjects take {len(data) / 1e6:.0f} MB, which is read in {reading:.2f} s.\n")
        print("| Question | Matches | Seconds | Against reading the file |\n|---|---|---|---|")
        day = f"began BETWEEN {FIRST.timestamp()} AND {FIRST.timestamp() + 86400}"
        for name, where in {"An area": IN_AREA, "A day": day, "Both": f"{day} AND {IN_AREA}"}.items():
            found, seconds = timed(lambda where=where: list(store.subjects.select(where)))
            print(f"| {name} | {len(found):,} | {seconds:.2f} | {seconds / reading:.1f}x |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
