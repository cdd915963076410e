"""How `0.2.0-states.tar.xz` was made. It runs with oddwatch 0.2.0 only, and the archive never changes.

    TZ=Europe/Berlin python make_0_2_0.py

It saves runs, models, a batch and a live folder in every state that a user may have left them in, and then
lets 0.2.0 go on with each. `next.json` in the archive records what came of that.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import threading
import time
from dataclasses import asdict
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

import httpx

import oddwatch
from oddwatch.demo.stage import Stage, crossing, walkers
from oddwatch.objects import FoundObject
from oddwatch.pipeline.scan.feed import Still
from oddwatch.pipeline.scan.scanner import Scanner
from oddwatch.runs.judging import refresh
from oddwatch.store.folders import open_run_store
from oddwatch.video.reading import Reader
from oddwatch.video.writing import write_video

ROOT = Path("/tmp/oddwatch-sample")  # runs hold absolute paths; tests replace this one as they unpack
COMMAND = [sys.executable, "-m", "oddwatch"]
BATCH = [*COMMAND, "batch", "archive", "--out", "batch", "--workers", "1"]
NOON = datetime(2024, 5, 1, 12)

RUNNERS, ON_THE_LAWN, WRONG_WAY = (44, 66), 31, 75
ODD = [crossing(ON_THE_LAWN, y=0.97, coat=2), crossing(WRONG_WAY, leftward=True, coat=3)]
SCENE = Stage([*walkers(90), *(crossing(at, 2.6) for at in RUNNERS), *ODD], (256, 144))
FILES = {  # start, seconds
    "footage/yard_20240501_120000.mp4": (0, 30),
    "footage/yard_20240501_120030.mp4": (30, 30),
    "later/yard_20240501_120100.mp4": (60, 28),
}
FIRST, SECOND, LATER = FILES
SMALL = {"atoms": 24, "height": 72, "cuboid_size": 8, "point_sigma": 1.2, "most_points": 10}
METHODS = {"default": {"warmup": 25}, "paper": {"warmup": 12, "sensitivity": 7, "paper": SMALL}}
STOPS = {"warming": 8.0, "mid-visit": 45.6}  # seconds into the scene
ZONE = {"name": "windows", "mode": "ignore", "polygon": [[0, 0], [1, 0], [1, 0.2], [0, 0.2]]}
NOTE = "police ref 4711"
CAMERAS = f"""[cameras.yard]
url = "{LATER}"

[cameras.gate]
url = "{FIRST}"
warmup = 300

[alerts]
cooldown = 0
webhook = "${{SAMPLE_WEBHOOK}}"

[retention]
days = 100000
"""


def film():
    for name, (start, seconds) in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        write_video(Path(name), SCENE.film(seconds, 10, start), 10)
        os.utime(name, (NOON.timestamp() + start + seconds,) * 2)  # whole seconds, which every archive keeps
    for camera, names in {"yard": [FIRST, SECOND], "gate": [FIRST]}.items():
        Path("archive", camera).mkdir(parents=True)
        for name in names:
            shutil.copy2(name, Path("archive", camera))


def play(detector, start, stop):
    """Push the scene's frames from second `start` to second `stop`."""
    updates = []
    for name, (offset, _) in FILES.items():
        with Reader(Path(name)) as reader:
            for frame in reader.read():
                if start <= round(offset + frame.time, 3) < stop:
                    if frame.time == 0:
                        updates.append(detector.cut(name, NOON + timedelta(seconds=offset)))
                    updates.append(detector.push(frame, frame.time))
    return updates


def brief(event):
    keys = ("id", "source", "start", "end", "score", "box", "cue", "label", "time_of_day", "clip")
    return {key: event[key] for key in (*keys, "reviewed", "kept", "usual", "note") if key in event}


def all_people(picture):
    return [FoundObject("person", 0.9, (0.3 * len(picture), 0, 0.4 * len(picture), len(picture)))]


def scan(method, state, **more):
    options = METHODS[method] | {"method": method, "report": False} | more
    oddwatch.scan("footage", f"runs/{method}-{state}", **options)


def scan_until(seconds, method, state):
    take = Scanner.take

    def take_then_stop(self, record):
        take(self, record)
        if isinstance(record, Still) and FILES[self._source.source][0] + record.time >= seconds:
            self.save()
            raise KeyboardInterrupt

    with mock.patch.object(Scanner, "take", take_then_stop), contextlib.suppress(KeyboardInterrupt):
        scan(method, state)


def give_verdicts(folder):
    """The strongest event is important and has a note, the next is usual, and the windows are ignored."""
    with open_run_store(folder) as store:
        ids = [known.event.id for known in store.events.select("shown ORDER BY score DESC")]
        store.events.change(ids[0], reviewed=True, kept=True, note=NOTE)
        for event_id in ids[1:2]:
            store.events.change(event_id, reviewed=True, usual=True)
        store.choices.choose(zones=[ZONE])
        refresh(store)


def save_runs_and_models(method):
    Path("models").mkdir(exist_ok=True)
    scan(method, "finished", report=True)
    give_verdicts(f"runs/{method}-finished")
    scan(method, "finished", report=True, save_model=f"models/{method}-scanned.model")
    for state, seconds in STOPS.items():
        scan_until(seconds, method, state)
    detector, start = oddwatch.Detector(oddwatch.Settings(method=method, **METHODS[method])), 0
    events = []
    for state, stop in (STOPS | {"finished": 60}).items():
        events += [event for update in play(detector, start, stop) for event in update.ended]
        oddwatch.save_model(detector, f"models/{method}-{state}.model")
        start = stop
    detector.teach("runner", max(events, key=lambda event: event.start))
    oddwatch.save_model(detector, f"models/{method}-taught.model")


def save_special_runs():
    scan("default", "labelled", object_detector=all_people)
    oddwatch.scan("later", "runs/default-from-model", model="models/default-finished.model", report=False)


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
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=variables, **pipes) as watch:
            address = next(m[1] for line in watch.stderr if (m := re.search(r"the page is at (\S+)/", line)))
            with httpx.Client(base_url=address, timeout=60) as api:
                yield watch, api, posted
        server.shutdown()


def save_live_folder():
    """`yard` has a model, a lesson, a kept event, a zone and a sensitivity. `gate` is still learning."""
    Path("cameras.toml").write_text(CAMERAS)
    Path("live/models").mkdir(parents=True)
    shutil.copy("models/default-finished.model", "live/models/yard.model")
    with watching(503) as (watch, api, _):
        api.patch("/api/cameras/yard", json={"zones": [ZONE], "sensitivity": 5.5}).raise_for_status()
        while len(events := api.get("/api/events?camera=yard").json()) < 2:
            time.sleep(0.2)
        api.patch(f"/api/events/{events[-1]['id']}", json={"usual": True}).raise_for_status()
        api.patch(f"/api/events/{events[-2]['id']}", json={"kept": True, "note": NOTE}).raise_for_status()
        time.sleep(1)
        shutil.copytree("live", "live-killed")  # as a power cut leaves it, with an event open
        watch.terminate()
        watch.communicate()


def live_events():
    with oddwatch.store.folders.open_live_store(Path("live"), "yard") as store:
        return [brief(known.to_json()) | {"snapshot": known.snapshot} for known in store.events.select()]


def run_record(folder):
    run = json.loads(Path(folder, "events.json").read_text())
    with open_run_store(folder) as store:
        visits = [[row.id, row.began, row.label] for row in store.subjects.select()]
    return {
        "finished": run["finished"],
        "events": [brief(event) for event in run["events"]],
        "visits": visits,
    }


def go_on():
    """What 0.2.0 does next with each sample."""
    record = {"models": {}, "runs": {}}
    for path in sorted(Path("models").iterdir()):
        detector = oddwatch.load_model(path)
        learned, start = asdict(detector.learned()), STOPS.get(path.stem.split("-", 1)[1], 60)
        before = {"settings": detector.settings.model_dump(mode="json"), "threshold": detector.threshold}
        updates = [*play(detector, start, 88), detector.flush()]
        record["models"][path.stem] = before | {
            "saved_at": start,
            "lessons": len(detector.lessons),
            "learned": {key: learned[key] for key in ("activity", "velocity")},
            "events": [brief(asdict(event)) for update in updates for event in update.ended],
            "scores": [[m.source, m.frame, m.score] for update in updates for m in update.moments],
        }
    for folder in sorted(Path("runs").iterdir()):
        record["runs"][folder.name] = {"saved": run_record(folder)}
    record["batch"] = {"saved": {name: run_record(f"batch/{name}") for name in ("gate", "yard")}}

    for folder in ("footage", "archive/yard"):
        shutil.copy2(LATER, folder)
    for method in METHODS:
        for state in ("finished", *STOPS):
            scan(method, state)
            record["runs"][f"{method}-{state}"]["next"] = run_record(f"runs/{method}-{state}")
    subprocess.run(BATCH, check=True)
    record["batch"]["next"] = {name: run_record(f"batch/{name}") for name in ("gate", "yard")}

    saved = live_events()
    with watching(200) as (watch, _, posted):
        watch.communicate()
    sent = [[alert["type"], alert.get("id")] for alert in posted]
    record["live"] = {"saved": saved, "next": {"events": live_events()[len(saved) :], "sent": sent}}
    return record


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    archive, saved = Path(__file__).resolve().with_name("0.2.0-states.tar.xz"), ROOT.with_suffix(".saved")
    ROOT.mkdir()
    with contextlib.chdir(ROOT):
        film()
        for method in METHODS:
            save_runs_and_models(method)
        save_special_runs()
        subprocess.run(BATCH, check=True)
        give_verdicts("batch/yard")
        save_live_folder()
        shutil.copytree(ROOT, saved)
        (saved / "next.json").write_text(json.dumps(go_on()))
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        packed.add(saved, ".", filter=anonymous)
    shutil.rmtree(ROOT)
    shutil.rmtree(saved)
