"""Small staged footage for tests of whole scans, and ways to run and compare them."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from oddwatch.demo.stage import Stage, crossing, walkers
from oddwatch.runs import Run
from oddwatch.video.writing import write_video

COMMAND = [sys.executable, "-m", "oddwatch"]
RUNNERS = (22, 38)  # when someone starts across at more than three times walking speed
SECONDS = 50


def stage(size=(256, 144), runners=RUNNERS):
    return Stage(walkers(SECONDS) + [crossing(start, 2.6) for start in runners], size)


def film(path, start=0, seconds=SECONDS, size=(256, 144), runners=RUNNERS):
    """Write a stretch of the one scene that these tests share."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_encoded(start, seconds, size, runners))
    return path


@cache
def _encoded(start, seconds, size, runners):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clip.mp4"
        write_video(path, stage(size, runners).film(seconds, 10, start), 10)
        return path.read_bytes()


def run_command(*arguments, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextmanager
def read_only(folder):
    """Gives the start of a command line that cannot write there. Root must give up a capability for that."""
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def start_command(*arguments):
    # Tests that a shell put in the background ignore Ctrl-C, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True)


def results(folder, ids=True):
    """All that a scan found, in a form that must be equal however the scan was run."""
    exported = json.loads((folder / "events.json").read_text())
    if not ids:
        exported["events"] = sorted((event | {"id": 0} for event in exported["events"]), key=json.dumps)
    run = Run.open(folder)
    with run.open_store() as store:
        subjects = [(s.id, s.start, s.end, s.began, s.track.tobytes()) for s in store.subjects.select()]
    return exported, (folder / "scores.csv").read_text(), list(run.moments()), run.learned, subjects


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (met := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)
    return met
