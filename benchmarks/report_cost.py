"""What the report adds to a scan, and how quickly its page responds when it is very large.

    python benchmarks/report_cost.py [scan] [page]

The scans are real. Their events are then replaced by evenly spread ones that flag exactly 5% of the footage,
so that the figure does not depend on what the detector finds. The page needs Chromium on PATH.
"""

import shutil
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from support import FOOTAGE
from support.clips import Clip
from support.processes import ODDWATCH, measure

from oddwatch.app.review import build_report
from oddwatch.events.reasons import REASONS
from oddwatch.events.results import Event, Evidence, Measure, Part, Scale, TrackPoint
from oddwatch.runs import Run, RunSource
from oddwatch.runs import folder as files
from oddwatch.store.folders import open_run_store
from oddwatch.store.history import AS_IT_CAME, SCORE_ROW

FLAGGED, EVENT_SECONDS = 0.05, 6
WEEK_HOURS, WEEK_EVENTS, ROWS_A_SECOND = 168, 5000, 5

# A scan has loaded these before it comes to the report.
_LOADED = "import av, cv2, oddwatch.runs, oddwatch.app.review, oddwatch.video.reading, oddwatch.runs.export"


def planted(number: int, source: RunSource, start: float, score: float) -> Event:
    width, height = source.size
    times = (start + np.arange(0, EVENT_SECONDS + 0.1, 0.2)).tolist()
    track = [
        TrackPoint(
            round(t * source.fps),
            t,
            (step * width // 40, height // 2, width // 12, height // 5),
            score,
            (0.3, 0),
        )
        for step, t in enumerate(times)
    ]
    span = (start, times[-1], track[0].frame, track[-1].frame)
    cue, reason = list(REASONS.items())[number % len(REASONS)]
    code = np.random.default_rng(number).random(20).round(4).tolist()
    evidence = Evidence([Measure("speed", "picture heights a second", 0.3, 0.1)], code, code[::-1])
    peak, parts = track[len(track) // 2], [Part(source.source, source.size, *span, track)]
    return Event(
        number, source.source, *span, peak.time, peak.frame, score, peak.box, cue, reason, [], evidence, parts
    )


def scan_row(name: str, video: Path, folder: Path) -> str:
    scan = measure(ODDWATCH, "scan", video, "--out", folder, "--no-report", "--overwrite")
    run = Run.open(folder)
    (source,) = run.sources
    count = round(FLAGGED * source.duration / EVENT_SECONDS)
    starts = (np.arange(count) + 0.5) * source.duration / count + 0.7
    with run.open_store() as store:
        store.events.replace_all(
            [planted(n, source, start, 9 + n % 3) for n, start in enumerate(starts.tolist())]
        )
    loading = measure(sys.executable, "-c", _LOADED)
    report = measure(sys.executable, "-c", f"{_LOADED}; oddwatch.app.review.build_report({str(folder)!r})")
    added, added_cpu = report.seconds - loading.seconds, report.cpu_seconds - loading.cpu_seconds
    cells = [name, count, f"{scan.seconds:.1f} s", f"{added:.2f} s", f"{added / scan.seconds:.0%}"]
    return "| " + " | ".join(map(str, [*cells, f"{added_cpu / scan.cpu_seconds:.0%}"])) + " |"


def scan_table(folder: Path) -> None:
    videos = {
        "512x384, 25 fps, 10 min": Clip((512, 384), seconds=600).path(),
        "1920x1080, 25 fps, 4 min": Clip((1920, 1080), seconds=240).path(),
    }
    if (walkway := FOOTAGE / "walkway/clips/scene.mp4").exists():
        videos["walkway, 20 min"] = walkway
    measure(ODDWATCH, "scan", Clip((512, 384), seconds=30).path(), "--out", folder)  # compiles
    print("| Footage, 5% flagged | Events | Scan | Report | Added time | Added CPU time |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, video in videos.items():
        print(scan_row(name, video, folder), flush=True)


def write_week(folder: Path) -> None:
    """A week in files of an hour. The footage itself is absent, so there are no pictures."""
    random, monday = np.random.default_rng(0), datetime(2024, 5, 6)
    sources = [
        RunSource(
            f"{h:03}.mp4", f"{folder}/{h:03}.mp4", 3600, 90000, (1920, 1080), 25, monday + timedelta(hours=h)
        )
        for h in range(WEEK_HOURS)
    ]
    scores = np.zeros(3600 * ROWS_A_SECOND, SCORE_ROW)
    scores["time"], scores["score"] = (
        np.arange(len(scores)) / ROWS_A_SECOND,
        random.gamma(2, 0.4, len(scores)),
    )
    folder.mkdir()
    with open_run_store(folder, create=True) as store, store.transaction():
        store.scale = Scale(5, 0.4)
        store.put("finished", True)
        for source in sources:
            store.sources.save(source)
            store.history.add_block(source, scores, [], store.scale, AS_IT_CAME)
        for n in range(WEEK_EVENTS):
            source = sources[n * WEEK_HOURS // WEEK_EVENTS]
            event = planted(n + 1, source, random.uniform(0, 3590), 5 + random.exponential())
            event.time_of_day = source.time_of_day(event.start)
            store.events.save(event)


def page_table(folder: Path) -> None:
    write_week(folder)
    began = time.perf_counter()
    build_report(folder)
    print(f"| A week of scores and {WEEK_EVENTS:,} events | |\n|---|--:|")
    print(f"| Writing the report, without clips | {time.perf_counter() - began:.1f} s |")
    print(f"| Size of the page | {(folder / files.REPORT).stat().st_size / 1e6:.1f} MB |")
    change = "(e => {{ e.value = '{}'; e.dispatchEvent(new Event('{}')) }})(document.getElementById('{}'))"
    actions = {
        "Moving the slider": change.format(WEEK_EVENTS - 1, "input", "how-many"),
        "Sorting by time": change.format("time", "change", "order"),
        "Next event": "document.getElementById('next').click()",
        "Zooming the timeline": "document.querySelector('[aria-label=\"Zoom in\"]').click()",
    }
    painted = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((folder / files.REPORT).as_uri())
        page.locator(".card").first.wait_for()
        opened = page.evaluate(f"async () => {{ {painted}; return performance.now() }}")
        print(f"| Opening it | {opened:.0f} ms |")
        for name, action in actions.items():
            steps = f"const began = performance.now(); {action}; {painted}; return performance.now() - began"
            print(f"| {name} | {page.evaluate(f'async () => {{ {steps} }}'):.0f} ms |")


if __name__ == "__main__":
    for table in sys.argv[1:] or ["scan", "page"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"scan": scan_table, "page": page_table}[table](Path(scratch) / "run")
        print()
