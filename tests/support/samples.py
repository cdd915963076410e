"""What oddwatch 0.1.0 left on disk, unpacked so that it can be used where it lies.

footage/1.mp4, 2.mp4     a minute of walkers, with a runner 14 s into 2.mp4
later/3.mp4              what follows: a runner at 6 s, and someone who walks the wrong way from 15 s
runs/METHOD-STATE        `scan footage` with `OPTIONS[METHOD]`: finished, warming or mid-event
models/METHOD-STATE      the same states, and taught: finished, with the runner taught as usual
archive/, batch/         `batch archive --warmup 35`, with the cameras gate and yard
cameras.toml, live/      a watch whose webhook, $SAMPLE_WEBHOOK, was down. yard has a taught event, a kept
                         one, a zone and a sensitivity; gate is in its warm-up
live-killed/             the same folder while its second event was open
next.json                what each held, and what 0.1.0 found next, given 3.mp4
"""

import hashlib
import json
import tarfile
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "formats/samples"
_SMALL = {"atoms": 24, "height": 72, "cuboid_size": 8, "point_sigma": 1.2, "most_points": 10}
OPTIONS = {
    "default": {"warmup": 35},
    "paper": {"method": "paper", "warmup": 12, "sensitivity": 7, "paper": _SMALL},
}
_MADE_IN = b"/tmp/oddwatch-sample"


def unpack(folder, *parts):
    """Unpack the footage and `parts`, or all, as if 0.1.0 had run in `folder`. Returns `next.json`.

    Sources are named relative to `folder`, so make it the working directory.
    """
    wanted = tuple(f"./{part}" for part in (*parts, "footage", "later", "next.json")) if parts else "./"
    with tarfile.open(SAMPLES / "0.1.0-states.tar.xz", "r|xz") as archive:
        archive.extractall(folder, (m for m in archive if m.name.startswith(wanted)), filter="data")
    here = json.dumps(str(folder.resolve()))[1:-1].encode()
    for request in folder.rglob("state/request.json"):
        _relocate(request.parent, here)
    return json.loads((folder / "next.json").read_text())


def assert_same_incidents(events, expected):
    """As many events as were recorded, and each of either list overlaps one of the other."""
    found, wanted = ([(e["source"], e["start"], e["end"]) for e in side] for side in (events, expected))
    assert len(found) == len(wanted), (found, wanted)
    for these, those in ((found, wanted), (wanted, found)):
        for source, start, end in these:
            assert any(o[0] == source and start <= o[2] and o[1] <= end for o in those), (found, wanted)


def _relocate(state, here):
    """A run holds absolute paths, and its checkpoints hold the length of the log that lists them."""
    sources = (state / "sources.jsonl").read_bytes()
    for path in [*state.glob("checkpoint"), *state.glob("before-last-source")]:
        _, tree, arrays = path.read_bytes().split(b"\n", 2)
        tree = json.loads(tree.replace(_MADE_IN, here))
        lengths = tree[1]["lengths"][1]
        lengths["state/sources.jsonl"] = len(
            sources[: lengths["state/sources.jsonl"]].replace(_MADE_IN, here)
        )
        body = json.dumps(tree).encode() + b"\n" + arrays
        path.write_bytes(b"oddwatch-model 1 %s\n%s" % (hashlib.sha256(body).hexdigest().encode(), body))
    for path in (state / "request.json", state / "sources.jsonl", state.parent / "events.json"):
        path.write_bytes(path.read_bytes().replace(_MADE_IN, here))
