"""`oddwatch batch`: one worker against two, what each kind of task costs, and 1,000 camera-days from that.

    python benchmarks/batch.py [FILES]

The archive is one camera with FILES two-minute files of busy 720p. Each worker is held to one core, since a
lone worker's decoder would otherwise use both. That needs Linux.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from support.clips import Clip
from support.processes import ODDWATCH, measure, measure_scan

from oddwatch.pipeline.batch import tasks
from oddwatch.pipeline.scan.planning import planned
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.store.checkpoints import Extensions
from oddwatch.video.cameras import find_camera

CLIP = Clip((1280, 720))
CAMERA_DAYS, DAY = 1000, 86400


def whole_commands(root: Path, footage: float) -> None:
    print("| Command | Cores | Seconds | Times real time | Against one worker |\n|---|---|---|---|---|")
    cores, seconds = sorted(os.sched_getaffinity(0)), []
    for workers in (1, 2):
        os.sched_setaffinity(0, cores[:workers])
        out = root.with_name(f"out-{workers}")
        seconds.append(
            measure(ODDWATCH, "batch", root, "--out", out, "--workers", workers, "--no-report").seconds
        )
    seconds.append(measure_scan(root).seconds)
    os.sched_setaffinity(0, cores)
    names = ["`batch --workers 1` | 1", "`batch --workers 2` | 2", "`scan` | 2"]
    for name, taken in zip(names, seconds, strict=True):
        print(f"| {name} | {taken:.1f} | {footage / taken:.0f} | {seconds[0] / taken:.2f}x |")


def task_costs(camera: Path) -> tuple[float, float, float]:
    """For a second of footage: CPU seconds to observe and to track, and bytes spooled in between."""
    found, skipped = find_camera([camera])
    out = camera.parent.with_name("costs")
    with planned([camera], found, skipped, out, ScanSettings(report=False), Extensions()) as (
        plan,
        _,
        waiting,
    ):
        spool = plan.folder / "spool"
    for source in waiting[:2]:  # the first file loads the kernels
        began = time.process_time()
        outline = tasks.observe(plan.feed, [source], spool, 10**10)[source.path]
        observed, spooled = time.process_time(), spool.stat().st_size
        tasks.track(plan, [source], {source.path: (spool, outline)})
    learned = time.process_time()
    return (observed - began) / CLIP.seconds, (learned - observed) / CLIP.seconds, spooled / CLIP.seconds


def projection(observe: float, learn: float, spooled: float) -> None:
    video = CLIP.path().stat().st_size / CLIP.seconds
    print("\n| For one camera-day | |\n|---|---|")
    print(f"| Observing | {observe * DAY / 60:.1f} core-minutes |")
    print(f"| Tracking | {learn * DAY / 60:.1f} core-minutes |")
    print(f"| Video read | {video * DAY / 1e9:.1f} GB |")
    print(f"| Spool written, read and deleted, if workers outnumber cameras | {spooled * DAY / 1e9:.1f} GB |")
    print(f"| Workers that one camera can keep busy | {(observe + learn) / learn:.1f} |")
    print(f"\nProjected, not measured: {CAMERA_DAYS:,} camera-days.\n")
    print(
        "| Workers | Hours, as 100 cameras | Hours, as one camera | Storage traffic for 100 cameras, MB/s |"
    )
    print("|---|---|---|---|")
    footage = CAMERA_DAYS * DAY
    for workers in (2, 16, 128, 1024):
        many, one = (footage * max((observe + learn) / workers, learn / cameras) for cameras in (100, 1))
        traffic = footage * (video + 2 * spooled * (workers > 100)) / many / 1e6
        print(f"| {workers} | {many / 3600:,.1f} | {one / 3600:,.1f} | {traffic:,.0f} |")
    print("\nThe limit is each camera's tracking, which goes in order, and then the speed of shared storage.")


def main(files: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        camera = Path(name, "archive", "camera")
        camera.mkdir(parents=True)
        for number in range(files):
            (camera / f"{number}.mp4").write_bytes(CLIP.path().read_bytes())
        costs = task_costs(camera)
        whole_commands(camera.parent, files * CLIP.seconds)
    projection(*costs)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 12)
