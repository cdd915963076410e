"""How long questions and the page take on a large archive: 30 cameras, 30 days and 200,000 subjects.

The stores are filled with made-up visits, one five-minute file after another. Each time is the best of three,
and is also given as a ratio to the peer: plain SQLite reading every subject's row once.

    python benchmarks/search_scale.py [--cameras 30] [--days 30] [--subjects 200000] [--keep DIR]
"""

import argparse
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from oddwatch.app.cameras import opened
from oddwatch.app.web.server import listen, serving_site
from oddwatch.app.web.site import Site
from oddwatch.events.results import Event, Evidence, Label, Part, Scale, Subject, TrackPoint
from oddwatch.pipeline.watch.config import WebConfig
from oddwatch.store.folders import BATCH_MARKER, open_run_store
from oddwatch.store.records import RunSource

START, FILE_SECONDS, SIZE = datetime(2026, 9, 1), 300, (1280, 720)
POINTS, VECTOR, EVENT_SHARE = 30, 48, 0.02
CRATE = "0.40,0.50,0.08,0.16"


def scene_jpegs(random):
    """Eight lightings of a scene with a crate, and then eight without."""
    ground = cv2.resize(random.uniform(60, 200, (22, 32)), (320, 216), interpolation=cv2.INTER_CUBIC)
    crate = ground.copy()
    crate[108:142, 128:153] = np.indices((34, 25))[0] // 6 % 2 * 80 + 40
    lit = [
        view * gain + random.normal(0, 2, view.shape)
        for view in (crate, ground)
        for gain in np.linspace(0.4, 1.1, 8)
    ]
    return [
        cv2.imencode(".jpg", view.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
        for view in lit
    ]


def walk(random, source, start):
    ends = random.uniform((0, 100), (1200, 500), (2, 2))
    places = np.linspace(*ends, POINTS).astype(int).tolist()
    track = [TrackPoint(n, start + n / 4, (x, y, 60, 160), 6.0, (0.1, 0)) for n, (x, y) in enumerate(places)]
    return Part(source, SIZE, start, track[-1].time, 0, POINTS, track)


def fill(folder, seed, days, count):
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    with open_run_store(folder, create=True) as store, store.transaction():
        store.scale = Scale(5, 0.5)
        store.put("finished", True)
        sources = {}
        for number in range(days * 86400 // FILE_SECONDS):
            name, began = (
                f"/recordings/{folder.name}/{number}.mp4",
                START + timedelta(seconds=number * FILE_SECONDS),
            )
            sources[name] = RunSource(
                name, name, FILE_SECONDS, 3000, SIZE, 10, began, time_origin="file name"
            )
            store.sources.save(sources[name])
        in_order, jpegs = list(sources.values()), scene_jpegs(random)
        for number, second in enumerate(np.sort(random.uniform(0, days * 86400, count)), 1):
            source = in_order[int(second // FILE_SECONDS)]
            part = walk(random, source.source, float(second % FILE_SECONDS))
            label = "cat" if number % 10 == 0 else "person"
            store.subjects.set_labels({number: Label(label)})
            store.subjects.add([Subject(number, [part], random.normal(size=VECTOR).tolist())], sources.get)
            jpeg = jpegs[8 * (number > 0.7 * count) + number % 8]
            values = source.id, part.end, source.unix_time(part.end), jpeg
            store.run("INSERT INTO backgrounds VALUES (NULL, ?, 0, ?, ?, 0, ?)", *values)
            if number % round(1 / EVENT_SHARE) == 1:
                peak = part.track[POINTS // 2]
                when = part.start, part.end, 0, POINTS, peak.time, peak.frame
                what = float(random.uniform(5, 12)), peak.box, "place", "movement where there is usually none"
                event = Event(store.events.last_id() + 1, source.source, *when, *what, [], Evidence(), [part])
                event.time_of_day, event.label, event.subjects = (
                    source.time_of_day(part.start),
                    label,
                    [number],
                )
                store.events.save(event)


def best(work):
    def once():
        started = time.perf_counter()
        return work(), time.perf_counter() - started

    return min((once() for _ in range(3)), key=lambda pair: pair[1])


def read_everything(folder):
    total = 0
    for path in folder.glob("*/*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            total += len(database.execute("SELECT * FROM subjects").fetchall())
    return total


def measure(folder, days):
    night = START + timedelta(days=days // 2, hours=3)
    hour = {"from": night.isoformat(), "to": (night + timedelta(hours=1)).isoformat()}
    questions = {
        "area, one camera": {"camera": "camera-01", "area": CRATE},
        "changed, one camera": {"camera": "camera-01", "area": CRATE, "changed": "true"},
        "like": {"camera": "camera-01", "like": "1"},
        "one hour, all cameras": hour,
        "label, all cameras": {"label": "cat"},
        "every visit, all cameras": {},
        "area, all cameras": {"area": CRATE},
    }
    subjects, peer = best(lambda: read_everything(folder))

    def row(name, found, seconds):
        print(f"| {name} | {found:,} | {seconds:.2f} | {seconds / peer:.2f} |", flush=True)

    print("| What | Results | Seconds | Ratio to the peer |\n|---|---|---|---|")
    row("peer: SQLite reads every subject", subjects, peer)
    config = WebConfig(port=0, token=None)
    with (
        opened(folder) as cameras,
        listen(config) as socket,
        serving_site(Site(folder, cameras, config), socket) as url,
    ):
        with httpx.Client(base_url=url, timeout=600) as http:
            for name, query in questions.items():
                row(
                    f"API: {name}",
                    *best(lambda query=query: http.get("api/find", params=query).json()["total"]),
                )
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

            def open_page():
                with closing(browser.new_page()) as page:
                    started = time.perf_counter()
                    page.goto(url, wait_until="commit")
                    page.locator(".card").first.wait_for(timeout=600_000)
                    seconds = time.perf_counter() - started
                    page.locator("#calendar").wait_for(timeout=600_000)
                    return int(page.inner_text("#figures .found dd").replace(",", "")), seconds

            row("page, until it shows cards", *min((open_page() for _ in range(3)), key=lambda pair: pair[1]))
    for name in list(questions)[:4]:
        options = [
            word for key, value in questions[name].items() for word in (f"--{key}", value) if word != "true"
        ]
        command = [sys.executable, "-m", "oddwatch", "find", folder, "--json", *options]
        row(
            f"command: {name}",
            *best(lambda command=command: subprocess.check_output(command).count(b'"source"')),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=30)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--subjects", type=int, default=200_000)
    parser.add_argument("--keep", type=Path, help="Build the archive here, or use the one that is here.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        if not (folder / BATCH_MARKER).exists():
            for number in range(1, given.cameras + 1):
                fill(folder / f"camera-{number:02}", number, given.days, -(-given.subjects // given.cameras))
            (folder / BATCH_MARKER).write_text("{}")
        measure(folder, given.days)


if __name__ == "__main__":
    main()
