"""Plays folders of recordings through `oddwatch watch`, at their own times. It fails if a check does.

python benchmarks/replay.py same FOLDER     the alerts are the events of `scan --online`
python benchmarks/replay.py soak            memory, model and database stay bounded over 30 days
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
import psutil
from support import ROOT
from support.processes import ODDWATCH

from oddwatch.demo.stage import WALK, Stage, crossing
from oddwatch.video.writing import write_video

sys.path.append(str(ROOT))
from tests.support.servers import Receiver
from tests.support.watching import Watch, write_config

CLIPS_A_DAY, RETAINED_DAYS = 24, 7
GROWTH = 1.15  # the most by which anything may grow in the second half of a soak


def same(folder: Path, recordings: Path) -> bool:
    scan = [ODDWATCH, "scan", recordings, "--out", folder / "run", "--online", "--no-report"]
    subprocess.run(scan, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    scanned = json.loads((folder / "run/events.json").read_text())["events"]
    with Receiver() as receiver:
        config = write_config(
            folder / "cameras.toml", {"door": recordings}, f'[alerts]\nwebhook = "{receiver.url()}"'
        )
        with Watch(config, folder / "out") as watch:
            watch.process.wait()
    sent = {alert["id"] for alert in receiver.taken if alert["type"] == "start"}

    def incident(event: dict) -> tuple[float, float, str, float]:
        began = datetime.fromisoformat(event["time_of_day"]).timestamp()
        return (
            round(began, 1),
            round(event["end"] - event["start"], 1),
            event["cue"],
            round(event["score"], 1),
        )

    ended = watch.lines("end")
    wanted, found = {incident(event) for event in scanned}, {incident(event) for event in ended}
    due = [event for event in ended if not event["late"]]
    print(f"{len(scanned)} events in the scan and {len(ended)} in the watch, {len(wanted & found)} the same")
    print(f"{len(due)} came after the warm-up, and {len(sent)} were sent")
    print(f"{sum(bool(event['clip'] and event['snapshot']) for event in due)} of them have both pictures")
    for side, extra in (("scan", wanted - found), ("watch", found - wanted)):
        for each in sorted(extra):
            print(f"only in the {side}:", each)
    for event in due:
        if event["id"] not in sent:
            print("withheld:", event["withheld"], incident(event))
    return bool(due) and wanted == found and sent == {event["id"] for event in due}


def film_days(folder: Path, days: int) -> None:
    """A triggered camera. No two clips are alike, and about one a day is of someone who runs off the path."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for day in range(days):
        for minute in np.sort(random.choice(np.arange(7 * 60, 22 * 60), CLIPS_A_DAY, replace=False)):
            odd = day and random.random() < 1 / CLIPS_A_DAY
            pace, y = (
                (0.3, random.uniform(0.3, 0.95))
                if odd
                else (random.uniform(0.9, 1.1), random.uniform(0.6, 0.7))
            )
            walk = crossing(1, WALK * pace, y, random.random() < 0.5, int(random.integers(5)))
            when = datetime(2026, 3, 1) + timedelta(days=day, minutes=int(minute))
            write_video(
                folder / f"{when:%Y%m%d_%H%M%S}.mp4", Stage([walk], (256, 144)).film(WALK * pace + 2), 10
            )


def soak(folder: Path, days: int) -> bool:
    film_days(folder / "days", days)
    out, by_day = folder / "out", {}
    config = write_config(
        folder / "cameras.toml", {"door": folder / "days"}, f"[retention]\ndays = {RETAINED_DAYS}"
    )

    def size(pattern: str) -> float:
        with suppress(FileNotFoundError):  # retention is at work
            return sum(path.stat().st_size for path in out.glob(pattern)) / 1e6
        return 0.0

    with Watch(config, out) as watch:
        process = psutil.Process(watch.process.pid)
        while watch.process.poll() is None:
            with suppress(httpx.HTTPError, psutil.Error):  # it has just ended
                day = int(watch.metric("oddwatch_connections_total")[0] - 1) // CLIPS_A_DAY + 1
                sizes = [size(pattern) for pattern in ("models/*.model", "cameras/*.sqlite", "events/*/*")]
                by_day[day] = np.maximum(by_day.get(day, 0), [process.memory_info().rss / 1e6, *sizes])
            time.sleep(0.2)
    print("| Day | Memory, MB | Model, MB | Database, MB | Clips, MB |\n|---|---|---|---|---|")
    for day in sorted(by_day.keys() & {1, *range(5, days + 1, 5)}):
        print(f"| {day} | {' | '.join(f'{value:.2f}' for value in by_day[day])} |")
    print(f"{len(watch.lines('start'))} events; exit status {watch.process.returncode}")
    half, last = (
        np.max([v for day, v in by_day.items() if 0 < day <= end], axis=0) for end in (days // 2, days)
    )
    return watch.process.returncode == 0 and bool((last <= GROWTH * half)[:3].all())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    checks = parser.add_subparsers(dest="check", required=True)
    checks.add_parser("same").add_argument("recordings", type=Path)
    checks.add_parser("soak").add_argument("--days", type=int, default=30)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        passed = (
            same(Path(folder), given.recordings.absolute())
            if given.check == "same"
            else soak(Path(folder), given.days)
        )
    sys.exit(0 if passed else "FAILED")


if __name__ == "__main__":
    main()
