"""Everything that a user waits for, other than a long scan.

    python benchmarks/waits.py [--quick]

`--quick` leaves out the large inputs: 2,000 files, a folder of images and `evaluate` on a million frames.
"""

import sys
import tempfile
import time
from pathlib import Path

import av
import evaluate_speed
import input_speed
from support.clips import Clip
from support.processes import ODDWATCH, Cost, best, measure, measure_scan

import oddwatch
from oddwatch.pipeline.scan.threads import single_threaded_libraries

SMALL, FULL_HD = (512, 384), (1920, 1080)


def row(wait: str, cost: Cost, target: str = "") -> None:
    print(f"| {wait} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.peak_megabytes:.0f} | {target} |")


def commands(folder: Path) -> None:
    print("| Wait | Seconds | CPU seconds | Peak MB | Target |\n|---|---|---|---|---|")
    row("Python, doing nothing", best([measure(sys.executable, "-c", "") for _ in range(5)]))
    row("`--help`", best([measure(ODDWATCH, "--help") for _ in range(5)]), "0.3 s")
    short, run = Clip(SMALL, seconds=10).path(), folder / "run"
    uncached = ["env", f"NUMBA_CACHE_DIR={folder / 'cache'}", ODDWATCH]
    row("First scan, compiling", measure(*uncached, "scan", short, "--out", run, "--no-report"), "20 s")
    for size in (SMALL, FULL_HD):
        path = Clip(size, seconds=10).path()
        row(f"10 s at {size[0]}x{size[1]}", best([measure_scan(path) for _ in range(3)]), "1.5 s")
    row("10 s at 512x384, with its report", measure(ODDWATCH, "scan", short, "--out", folder / "reported"))
    scan = [ODDWATCH, "scan", Clip(SMALL).path(), "--out", run, "--no-report"]
    row("2 min at 512x384", measure(*scan, "--overwrite"))
    row("The same command again", measure(*scan))
    row("`report` on those 2 min", measure(ODDWATCH, "report", run))


def pushing() -> None:
    print("| `Detector.push`, RGB at 25 fps | ms a frame | CPU ms a frame |\n|---|---|---|")
    for size in (SMALL, FULL_HD):
        with av.open(Clip(size, seconds=10).path()) as container:
            frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)][:100]
        frames += frames[::-1]
        detector = oddwatch.Detector(oddwatch.Settings(warmup=6))
        with single_threaded_libraries():
            for lap in range(2):  # the first lap is the warm-up
                began, began_cpu = time.perf_counter(), time.process_time()
                for number, frame in enumerate(frames, lap * len(frames)):
                    detector.push(frame, number / 25)
        wall, cpu = time.perf_counter() - began, time.process_time() - began_cpu
        print(f"| {size[0]}x{size[1]} | {1e3 * wall / len(frames):.2f} | {1e3 * cpu / len(frames):.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        commands(Path(name))
    print()
    pushing()
    if "--quick" not in sys.argv:
        for other in (input_speed, evaluate_speed):
            print()
            other.main()
