"""The paper's method on busy 512x384 video: speed against DVR-Scan, the first dictionary, and memory.

    python benchmarks/paper_speed.py [--quick]

`--quick` leaves out the memory of the 30-minute clip.
"""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1")  # as the command sets it

import sys
import tempfile
import time
from pathlib import Path

from support.clips import FPS, Clip
from support.peer import dvr_scan_command
from support.processes import measure, measure_scan

from oddwatch.features.observer import Sampler
from oddwatch.features.timeline import Timeline
from oddwatch.model import methods
from oddwatch.model.paper.scorer import WindowScorer
from oddwatch.settings import Settings
from oddwatch.video.frame import Frame
from oddwatch.video.reading import Reader

SIZE = (512, 384)
SHORT, FIVE_MINUTES, LONG = (Clip(SIZE, seconds=seconds) for seconds in (120, 300, 1800))
PAPER = ("--method", "paper")
LEAST_RATIO, MOST_SECONDS, MOST_MEGABYTES = 0.4, 15, 600


def learning_seconds(clip: Clip) -> float:
    """From the described footage to the first dictionary and its threshold."""
    settings = Settings(method="paper")
    observer, timeline, observations = methods.make_observer(settings, SIZE), Timeline(), []
    with Reader(clip.path()) as reader:
        for frame in reader.read(Sampler(methods.shortest_step(settings)).take):
            assert isinstance(frame, Frame)
            observations += observer.push(frame, "", frame.number, frame.time)
    for observation in observations:
        timeline.place(observation)
    began = time.perf_counter()
    WindowScorer(SIZE, settings.paper).warm_up(observations)
    return time.perf_counter() - began


def rows():
    """Each is a name, a figure, a target and whether that was met."""
    measure_scan(Clip(SIZE, seconds=10).path(), *PAPER)  # compiles the kernels
    peer = measure(*dvr_scan_command(SHORT.path())).seconds
    speed = SHORT.frames / peer
    yield "DVR-Scan with its defaults, 2 minutes", f"{speed:.0f} frames/s", "", True
    ratio = peer / measure_scan(SHORT.path(), *PAPER).seconds
    yield (
        "The same clip, defaults",
        f"{ratio * speed:.0f} frames/s, {ratio:.2f}x",
        f"{LEAST_RATIO}x",
        ratio >= LEAST_RATIO,
    )
    with tempfile.TemporaryDirectory() as folder:
        every_frame = Path(folder) / "settings.toml"
        every_frame.write_text(f"[paper]\nframe_rate = {FPS}\npoint_tau = 3\ncuboid_frames = 16\n")
        ratio = peer / measure_scan(SHORT.path(), *PAPER, "--config", every_frame).seconds
    yield "The same clip, no frame left out", f"{ratio * speed:.0f} frames/s, {ratio:.2f}x", "", True
    seconds = learning_seconds(FIVE_MINUTES)
    yield "First dictionary from 5 minutes", f"{seconds:.1f} s", f"{MOST_SECONDS} s", seconds < MOST_SECONDS
    for clip in [FIVE_MINUTES] if "--quick" in sys.argv else [FIVE_MINUTES, LONG]:
        peak = measure_scan(clip.path(), *PAPER, "--warmup", 300).peak_megabytes
        name = f"Peak memory, {clip.seconds // 60} minutes with 5 of warm-up"
        yield name, f"{peak:.0f} MB", f"{MOST_MEGABYTES} MB", peak < MOST_MEGABYTES


def main() -> int:
    print("| Measure | Result | Target |\n|---|---|---|")
    all_met = True
    for name, figure, target, met in rows():
        print(f"| {name} | {figure} | {target}{'' if met else ', MISSED'} |", flush=True)
        all_met &= met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
