"""Ten hours of footage against one: time should grow tenfold and memory not at all.

    python benchmarks/long_footage.py [HOURS]

HOURS is the shorter length. The footage is two drawn minutes with one runner, small and repeated without
encoding again, so that the store and events grow with the run and decoding hides none of that cost.
"""

import sys
import tempfile
from pathlib import Path

from support.clips import repeat
from support.processes import ODDWATCH, measure, measure_scan

from oddwatch.demo.stage import Stage, crossing, walkers
from oddwatch.runs import Run
from oddwatch.store.folders import STORE
from oddwatch.video.writing import write_video

FPS, LAP = 5, 120


def main(hours: float) -> None:
    print("| Hours | Events | Seconds | CPU seconds | Peak MB | Store, MB |\n|---|---|---|---|---|---|")
    figures = []
    with tempfile.TemporaryDirectory() as name:
        lap, footage = Path(name, "lap.mp4"), Path(name, "long.mp4")
        write_video(lap, Stage([*walkers(LAP), crossing(70, 2.6)], (256, 144)).film(LAP, FPS), FPS)
        measure_scan(lap)  # compiles
        for length in (hours, 10 * hours):
            out = Path(name, f"run-{length}")
            repeat(lap, footage, round(length * 3600 * FPS))
            cost = measure(ODDWATCH, "scan", footage, "--out", out, "--no-report")
            stored = (out / STORE).stat().st_size / 1e6
            figures.append((cost.seconds, cost.cpu_seconds, cost.peak_megabytes, stored))
            cells = " | ".join(f"{figure:.1f}" for figure in figures[-1])
            print(f"| {length:g} | {len(Run.open(out).events)} | {cells} |", flush=True)
    print("| Ratio | | " + " | ".join(f"{b / a:.2f}x" for a, b in zip(*figures, strict=True)) + " |")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1)
