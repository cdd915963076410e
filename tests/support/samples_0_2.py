"""What oddwatch 0.2.0 left on disk, on a machine in Berlin, unpacked so that it can be used where it lies.

footage/                 a minute of walkers from noon, in FIRST and SECOND. SECOND has someone on the lawn
                         at 3 s, and a runner at 14 s
later/                   LATER: a runner at 6 s, and someone who walks the wrong way from 15 s
runs/METHOD-STATE        `scan footage` with `OPTIONS[METHOD]`: warming, mid-visit or finished. A finished one
                         has clips, a zone, an event marked as usual and an important one with a note
runs/default-labelled    finished, with every subject labelled as a person
runs/default-from-model  `scan later --model models/default-finished.model`
models/METHOD-STATE      the same states, from a `Detector`; taught: with the runner taught as usual;
                         scanned: what `--save-model` wrote for the finished run, with its lesson
archive/, batch/         `batch archive`, with the cameras gate and yard. yard has verdicts and a zone
cameras.toml, live/      a watch whose webhook, $SAMPLE_WEBHOOK, was down. yard has a taught event, a kept
                         one, a zone and a sensitivity; gate is in its warm-up
live-killed/             the same folder while its second event was open
next.json                what each held, and what 0.2.0 found next, given LATER
"""

import json
import sqlite3
import tarfile
from contextlib import closing

from .samples import OPTIONS as _OLD_OPTIONS
from .samples import SAMPLES

FIRST, SECOND = "footage/yard_20240501_120000.mp4", "footage/yard_20240501_120030.mp4"
LATER = "later/yard_20240501_120100.mp4"
OPTIONS = _OLD_OPTIONS | {"default": {"warmup": 25}}
_MADE_IN = "/tmp/oddwatch-sample"


def unpack(folder, *parts):
    """Unpack the footage and `parts`, or all, as if 0.2.0 had run in `folder`. Returns `next.json`.

    Sources are named relative to `folder`, so make it the working directory.
    """
    wanted = tuple(f"./{part}" for part in (*parts, "footage", "later", "next.json")) if parts else "./"
    with tarfile.open(SAMPLES / "0.2.0-states.tar.xz", "r|xz") as archive:
        archive.extractall(folder, (m for m in archive if m.name.startswith(wanted)), filter="data")
    places = _MADE_IN, str(folder.resolve())
    for path in folder.rglob("camera.sqlite"):
        with closing(sqlite3.connect(path)) as store, store:
            store.execute("UPDATE sources SET path = CAST(replace(path, ?, ?) AS BLOB)", places)
            store.execute("UPDATE state SET value = replace(value, ?, ?) WHERE key = 'request'", places)
    return json.loads((folder / "next.json").read_text())
