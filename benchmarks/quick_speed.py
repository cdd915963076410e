"""`scan --quick` against a plain scan and against decoding alone, on 1080p that is 95% idle.

    python benchmarks/quick_speed.py [--minutes N] [--height N] [--rounds N]

The scene has fresh sensor noise in every frame, and a key frame every 2 s. Someone walks by for 6 s in every
120, and the last of them runs the other way. Each kind of stretch is encoded once and then repeated.
"""

import argparse
import json
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from support import CACHE
from support.processes import ODDWATCH, best, measure

from oddwatch.demo.stage import Stage
from oddwatch.video.reading import Idle, Reader

FPS, KEY_EVERY = 25, 50
CASES = [("constant quality", 4), ("fixed bit rate", 4), ("constant quality", 2)]
"""Rate control, and noise in grey levels. The encoder drops faint noise, leaving little but key frames."""
STRETCH = 8  # seconds
STRETCHES_TO_A_VISIT = 15
VISITS = {"walk": (0.9, 6.9, -0.05, 1.05, 0.62), "run": (2.9, 5.4, 1.05, -0.05, 0.9)}
"""Start and end in seconds, then from and to where across the picture, and the height of the feet."""

DECODE_ALONE = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_type = "AUTO"
    for _ in container.decode(video=0):
        pass
"""


def rate_controls(height: int) -> dict[str, dict[str, str]]:
    rate = str(round(4e6 * (height / 1080) ** 2))
    return {
        "constant quality": {"crf": "23"},
        "fixed bit rate": {"b": rate, "maxrate": rate, "bufsize": rate},
    }


def picture(scene: np.ndarray, kind: str, time: float, deviation: int) -> np.ndarray:
    """Planar 4:2:0, with the visitor and noise in its brightness."""
    planes, width = scene.copy(), scene.shape[1]
    luma = planes[: len(planes) * 2 // 3]
    if kind in VISITS:
        start, end, first, last, feet = VISITS[kind]
        if start <= time <= end:
            x, y = round(width * np.interp(time, (start, end), (first, last))), round(feet * len(luma))
            unit, stride = len(luma) // 50, np.sin(7 * time)
            cv2.circle(luma, (x, y - 9 * unit), unit, 200, -1)
            cv2.rectangle(luma, (x - unit, y - 8 * unit), (x + unit, y - 4 * unit), 40, -1)
            for leg in (stride, -stride):
                cv2.line(luma, (x, y - 4 * unit), (x + round(2 * unit * leg), y), 70, unit)
    noise = cv2.randn(np.empty(luma.shape, np.int16), 0, deviation)
    luma[:] = cv2.add(luma, noise, dtype=cv2.CV_8U)
    return planes


def encode(path: Path, size: tuple[int, int], options: dict[str, str], noise: int) -> None:
    """One stretch to let the rate control settle, and then one of each kind."""
    scene = cv2.cvtColor(Stage([], size).draw(0), cv2.COLOR_RGB2YUV_I420)
    options = {"preset": "veryfast", "sc_threshold": "0", "g": str(KEY_EVERY), "bf": "0"} | options
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FPS, options=options, width=size[0], height=size[1])
        stream.codec_context.thread_type = "AUTO"
        for stretch, kind in enumerate(["idle", "idle", *VISITS]):
            for index in range(STRETCH * FPS):
                frame = av.VideoFrame.from_ndarray(picture(scene, kind, index / FPS, noise), "yuv420p")
                frame.pts, frame.time_base = stretch * STRETCH * FPS + index, Fraction(1, FPS)
                container.mux(stream.encode(frame))
        container.mux(stream.encode())


def footage(name: str, noise: int, height: int, minutes: int) -> Path:
    once = CACHE / "clips" / f"idle-{height}-{name.replace(' ', '-')}-{noise}.mp4"
    path = once.with_stem(f"{once.stem}-{minutes}min")
    draft = once.with_stem("idle-draft")
    once.parent.mkdir(parents=True, exist_ok=True)
    if not once.exists():
        print(f"Making {once.name}", file=sys.stderr)
        encode(draft, (height * 16 // 9, height), rate_controls(height)[name], noise)
        draft.replace(once)
    if not path.exists():
        kinds = [2 if n % STRETCHES_TO_A_VISIT == 7 else 1 for n in range(minutes * 60 // STRETCH)]
        kinds[len(kinds) - 1 - kinds[::-1].index(2)] = 3
        repeat(once, draft, kinds)
        draft.replace(path)
    return path


def repeat(once: Path, target: Path, stretches: list[int]) -> None:
    length = STRETCH * FPS
    with av.open(once) as source, av.open(target, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        stored = [(bytes(packet), packet.is_keyframe) for packet in source.demux(video=0) if packet.size]
        for number, (data, key) in enumerate(p for n in stretches for p in stored[n * length :][:length]):
            packet = av.Packet(data)
            packet.pts = packet.dts = number
            packet.time_base, packet.is_keyframe, packet.stream = Fraction(1, FPS), key, stream
            output.mux(packet)


def scan(path: Path, *options: str):
    with tempfile.TemporaryDirectory() as folder:
        cost = measure(ODDWATCH, "scan", path, "--out", folder, "--no-report", *options)
        return cost, json.loads((Path(folder) / "events.json").read_text())["events"]


def seconds_skipped(path: Path) -> tuple[float, float]:
    """And the seconds in all."""
    with Reader(path, longest_side=352) as reader:
        idle = sum(item.end - item.start for item in reader.read(quick=True) if isinstance(item, Idle))
        return idle, reader.duration


def row(name: str, path: Path, rounds: int) -> str:
    plain, expected = scan(path)
    quick, decoding = [], []
    for _ in range(rounds):
        cost, events = scan(path, "--quick")
        quick.append(cost)
        decoding.append(measure(sys.executable, "-c", DECODE_ALONE, path))
    same = sum(
        any(e["cue"] == other["cue"] and abs(e["start"] - other["start"]) < 1 for other in events)
        for e in expected
    )
    idle, duration = seconds_skipped(path)
    ours, alone = best(quick), best(decoding)
    cells = [
        name,
        f"{path.stat().st_size * 8e-6 / duration:.1f}",
        f"{idle / duration:.0%}",
        f"{ours.seconds:.1f}",
        f"{alone.seconds / ours.seconds:.1f}x",
        f"{alone.cpu_seconds / ours.cpu_seconds:.1f}x",
        f"{plain.seconds / ours.seconds:.1f}x",
        f"{same} of {len(expected)}, {len(events) - same} others",
        f"{ours.peak_megabytes:.0f}",
    ]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--height", type=int, default=1080)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    paths = {
        f"{name}, noise {noise}": footage(name, noise, arguments.height, arguments.minutes)
        for name, noise in CASES
    }
    print(
        "| Rate control | Mbit/s | Skipped | Seconds | Against decoding alone | In processor time"
        " | Against a plain scan | Events of the plain scan | Peak MB |"
    )
    print("|---" * 9 + "|")
    for name, path in paths.items():
        print(row(name, path, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
