"""How `0.1.0-states.tar.xz` was made. It runs with oddwatch 0.1.0 only, and the archive never changes.

    python make_0_1_0.py

It saves runs, models, a batch and a live folder in every state that a user may have left them in, and then
lets 0.1.0 go on with each. `next.json` in the archive records what came of that.
"""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import threading
import time
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

import httpx
from oddwatch.scanning.feed import Still
from oddwatch.scanning.learner import Learner

import oddwatch
from oddwatch.demo.stage import Stage, crossing, walkers
from oddwatch.video.reading import Reader
from oddwatch.video.writing import write_video

ROOT = Path("/tmp/oddwatch-sample")  # runs hold absolute paths; tests replace this one as they unpack
COMMAND = [sys.executable, "-m", "oddwatch"]
MODIFIED = 1_714_550_400  # whole seconds, which every file system and archive keeps

RUNNERS, WRONG_WAY = (44, 66), 75
SCENE = Stage(
    [*walkers(90), *(crossing(at, 2.6) for at in RUNNERS), crossing(WRONG_WAY, leftward=True, coat=3)],
    (256, 144),
)
FILES = {"footage/1.mp4": (0, 30), "footage/2.mp4": (30, 30), "later/3.mp4": (60, 28)}  # start, seconds
SMALL = {"atoms": 24, "height": 72, "cuboid_size": 8, "point_sigma": 1.2, "most_points": 10}
METHODS = {"default": {"warmup": 35}, "paper": {"warmup": 12, "sensitivity": 7, "paper": SMALL}}
STOPS = {"warming": 8.0, "mid-event": 46.4}  # seconds into the scene
ZONE = {"name": "windows", "mode": "ignore", "polygon": [[0, 0], [1, 0], [1, 0.2], [0, 0.2]]}
CAMERAS = """[cameras.yard]
url = "later/3.mp4"

[cameras.gate]
url = "footage/1.mp4"
warmup = 300

[alerts]
cooldown = 0
webhook = "${SAMPLE_WEBHOOK}"

[retention]
days = 100000
"""


def film():
    for name, (start, seconds) in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        write_video(Path(name), SCENE.film(seconds, 10, start), 10)
        os.utime(name, (MODIFIED + start + seconds,) * 2)
    for camera, names in {"yard": ["1.mp4", "2.mp4"], "gate": ["1.mp4"]}.items():
        Path("archive", camera).mkdir(parents=True)
        for name in names:
            shutil.copy2(Path("footage", name), Path("archive", camera))


def frames():
    """Each frame of the scene as its file, picture, time in the file and time in the scene."""
    for name, (start, _) in FILES.items():
        with Reader(Path(name)) as reader:
            for frame in reader.read():
                yield name, frame, frame.time, round(start + frame.time, 3)


def play(detector, start, stop):
    updates = []
    for name, picture, seconds, in_scene in frames():
        if start <= in_scene < stop:
            if seconds == 0:
                updates.append(detector.cut(name))
            updates.append(detector.push(picture, seconds))
    return updates


def brief(event):
    return {key: event[key] for key in ("id", "source", "start", "end", "score", "box", "cue")}


def scan(method, state, **more):
    options = METHODS[method] | {"method": method, "report": False} | more
    oddwatch.scan("footage", f"runs/{method}-{state}", **options)


def scan_until(seconds, method, state):
    take = Learner.take

    def take_then_stop(self, record):
        take(self, record)
        if isinstance(record, Still) and FILES[self._entry.about.source][0] + record.time >= seconds:
            self.checkpoint()
            raise KeyboardInterrupt

    with mock.patch.object(Learner, "take", take_then_stop), contextlib.suppress(KeyboardInterrupt):
        scan(method, state)


def save_runs_and_models(method):
    Path("models").mkdir(exist_ok=True)
    scan(method, "finished", report=True)
    for state, seconds in STOPS.items():
        scan_until(seconds, method, state)
    detector, start = oddwatch.Detector(oddwatch.Settings(method=method, **METHODS[method])), 0
    events = []
    for state, stop in (STOPS | {"finished": 60}).items():
        events += [event for update in play(detector, start, stop) for event in update.ended]
        oddwatch.save_model(detector, f"models/{method}-{state}.model")
        start = stop
    detector.teach("runner", max(events, key=lambda event: event.score))
    oddwatch.save_model(detector, f"models/{method}-taught.model")


@contextlib.contextmanager
def watching(status):
    """A watch whose webhook answers with `status`. Gives its process, its API and the alerts posted."""
    posted = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = os.environ | {"SAMPLE_WEBHOOK": f"http://127.0.0.1:{server.server_port}/"}
        command = [*COMMAND, "watch", "cameras.toml", "--out", "live", "--port", "0"]
        with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as watch:
            address = next(m[1] for line in watch.stderr if (m := re.search(r"the page is at (\S+)/", line)))
            with httpx.Client(base_url=address, timeout=60) as api:
                yield watch, api, posted
            watch.communicate()
        server.shutdown()


def save_live_folder():
    """`yard` has a model, a lesson, a kept event, a zone and a sensitivity. `gate` is still learning."""
    Path("cameras.toml").write_text(CAMERAS)
    Path("live/models").mkdir(parents=True)
    detector = oddwatch.load_model("models/default-finished.model")
    oddwatch.save_model(detector, "live/models/yard.model")
    with watching(503) as (watch, api, _):
        api.patch("/api/cameras/yard", json={"zones": [ZONE], "sensitivity": 5.5}).raise_for_status()
        while len(events := api.get("/api/events?camera=yard").json()) < 2:
            time.sleep(0.2)
        api.patch(f"/api/events/{events[-1]['id']}", json={"usual": True}).raise_for_status()
        api.patch(f"/api/events/{events[-2]['id']}", json={"kept": True}).raise_for_status()
        time.sleep(2)
        shutil.copytree("live", "live-killed")  # as a power cut leaves it: an event open, the log not merged
        watch.terminate()


def rows(table):
    with contextlib.closing(sqlite3.connect("live/events.sqlite")) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {table}")]


def run_record(folder):
    run = json.loads(Path(folder, "events.json").read_text())
    return {"finished": run["finished"], "events": [brief(event) for event in run["events"]]}


def go_on():
    """What 0.1.0 does next with each sample."""
    record = {"models": {}, "runs": {}}
    for path in sorted(Path("models").iterdir()):
        detector = oddwatch.load_model(path)
        learned, start = asdict(detector.learned()), STOPS.get(path.stem.split("-", 1)[1], 60)
        before = {"settings": detector.settings.model_dump(mode="json"), "threshold": detector.threshold}
        updates = [*play(detector, start, 88), detector.flush()]
        record["models"][path.stem] = before | {
            "saved_at": start,
            "learned": {key: learned[key] for key in ("activity", "velocity")},
            "events": [brief(asdict(event)) for update in updates for event in update.ended],
            "scores": [[m.source, m.frame, m.score] for update in updates for m in update.moments],
        }
    for folder in sorted(Path("runs").iterdir()):
        record["runs"][folder.name] = {"saved": run_record(folder)}
    record["batch"] = {"saved": {name: run_record(f"batch/{name}") for name in ("gate", "yard")}}

    for folder in ("footage", "archive/yard"):
        shutil.copy2("later/3.mp4", folder)
    for name in record["runs"]:
        method, state = name.split("-", 1)
        scan(method, state)
        record["runs"][name]["next"] = run_record(f"runs/{name}")
    subprocess.run(BATCH, check=True)
    record["batch"]["next"] = {name: run_record(f"batch/{name}") for name in ("gate", "yard")}

    saved = {table: rows(table) for table in ("events", "outbox", "adjustments")}
    with watching(200) as (_, _, posted):
        pass
    new = [json.loads(row["event"]) | {"id": row["id"]} for row in rows("events")[len(saved["events"]) :]]
    sent = [[alert["type"], alert.get("id")] for alert in posted]
    record["live"] = {"saved": saved, "next": {"events": [brief(event) for event in new], "sent": sent}}
    return record


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


BATCH = [*COMMAND, "batch", "archive", "--out", "batch", "--warmup", "35", "--workers", "1"]

if __name__ == "__main__":
    archive, saved = Path(__file__).resolve().with_name("0.1.0-states.tar.xz"), ROOT.with_suffix(".saved")
    ROOT.mkdir()
    with contextlib.chdir(ROOT):
        film()
        for method in METHODS:
            save_runs_and_models(method)
        subprocess.run(BATCH, check=True)
        save_live_folder()
        shutil.copytree(ROOT, saved)
        (saved / "next.json").write_text(json.dumps(go_on()))
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        packed.add(saved, ".", filter=anonymous)
    shutil.rmtree(ROOT)
    shutil.rmtree(saved)
