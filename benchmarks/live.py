"""`oddwatch watch` on real RTSP streams and a real broker, all on loopback. Run `.ci/servers` first.

    python benchmarks/live.py [latency] [labels] [small] [large] [reconnects] [--warmup SECONDS]

CPU and memory are those of the watch's process alone, without the RTSP server and the publishers.
"""

import argparse
import csv
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import psutil
from support import FOOTAGE, ROOT
from support.clips import Clip

import oddwatch
from oddwatch.demo.stage import WALK, Stage, crossing, walkers
from oddwatch.video.writing import write_video

sys.path.append(str(ROOT))
from tests.support.cameras import LAP, Publisher, film_laps, learn
from tests.support.servers import Mosquitto, Receiver, RtspServer, Subscriber, until
from tests.support.watching import Watch, install_model, write_config

Row = tuple[str, str, str]
SMALL, FULL_HD = (640, 360), (1920, 1080)
STEADY = 30  # seconds for which a load is measured


def latency(folder: Path, _: float) -> Iterator[Row]:
    """From the frame in which the subject reaches the picture's edge to the MQTT message, on six cameras."""
    write_video(folder / "usual.mp4", Stage(walkers(180), SMALL).film(180), 10)
    model = learn(folder / "usual.mp4", folder / "model", laps=1)
    kinds = {"running": (WALK / 3, False), "wrong-way": (WALK, True)}
    scenes = {}
    for kind, (seconds, leftward) in kinds.items():
        for coat, y in enumerate((0.58, 0.65, 0.71)):
            laps = [[crossing(1 - lap * LAP, seconds, y, leftward, coat)] for lap in range(2)]
            clip = film_laps(folder / f"{kind}{coat}.mp4", laps, SMALL)
            scenes[clip.stem] = clip, 1 + seconds * 0.05 / 1.1  # the walk starts 5% outside the picture
    quiet = film_laps(folder / "quiet.mp4", [[]], SMALL)
    install_model(model, folder / "out", *scenes)
    with ExitStack() as stack:
        rtsp, broker = stack.enter_context(RtspServer(folder)), stack.enter_context(Mosquitto(folder))
        listener = stack.enter_context(Subscriber(broker))
        publishers = {name: stack.enter_context(Publisher(rtsp, name, quiet)) for name in scenes}
        alerts = f'[alerts]\ncooldown = 0\nmqtt.url = "{broker.url()}"\n'
        config = write_config(folder / "cameras.toml", {name: rtsp.url(name) for name in scenes}, alerts)
        watch = stack.enter_context(Watch(config, folder / "out"))
        for name, (clip, _entry) in scenes.items():
            watch.until_state("watching", name)
            publishers[name].clip = clip
        until(lambda: all(len(_begun(publishers[name], scenes[name][0])) > 2 for name in scenes))
    heard = [(json.loads(m.payload), m.timestamp) for m in listener.heard if m.topic == "oddwatch/events"]
    for kind in kinds:
        delays = []
        for name in (name for name in scenes if name.startswith(kind)):
            starts = [at for alert, at in heard if (alert["type"], alert["camera"]) == ("start", name)]
            for begun in _begun(publishers[name], scenes[name][0])[:2]:
                waits = (at - begun - scenes[name][1] for at in starts if begun + 1 <= at <= begun + 2 + WALK)
                delays.append(min(waits, default=float("inf")))
        summary = f"median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s of {len(delays)}"
        yield f"Alert after a {kind} event starts", summary, "3 s"


def labels(folder: Path, _: float) -> Iterator[Row]:
    """With `--objects`, on the clips of `doorway` in which someone leaves the path or runs."""
    clips = FOOTAGE / "doorway/clips"
    with (FOOTAGE / "doorway/labels.csv").open() as sheet:
        odd = {row["clip"]: row["kind"] for row in csv.DictReader(sheet)}
    usual = [clip for clip in sorted(clips.iterdir()) if clip.name not in odd][:80]
    oddwatch.scan(usual, save_model=folder / "model", objects=True)
    delays, named = [], 0
    for name in (name for name, kind in odd.items() if kind in {"off-path", "running"}):
        out, arrivals = folder / f"out-{name}", []
        install_model(folder / "model", out, "door")
        with Receiver() as receiver:
            receiver.status = lambda body, arrivals=arrivals: arrivals.append((time.time(), body)) or 200
            hook = f'[alerts]\nwebhook = "{receiver.url()}"\n'
            with Watch(
                write_config(folder / "cameras.toml", {"door": clips / name}, hook), out, "--objects"
            ) as watch:
                watch.process.wait()
        for at, alert in arrivals[:1]:
            delays.append(at - datetime.fromisoformat(alert["time_of_day"]).timestamp())
            named += alert["label"] == "person"
    summary = f"worst {max(delays):.2f} s of {len(delays)}; {named} say person"
    yield "From an event's start to its alert, with --objects", summary, "4 s"


def _begun(publisher: Publisher, clip: Path) -> list[float]:
    return [at for played, at in publisher.laps if played == clip]


def load(folder: Path, warmup: float, count: int, size: tuple[int, int], fps: int) -> Iterator[Row]:
    """New cameras on a busy square. Their warm-ups all fall due at once, which is the worst case."""
    clip, title = Clip(size).path(), f"{count} cameras at {size[0]}x{size[1]}, {fps} fps"
    with ExitStack() as stack:
        rtsp = stack.enter_context(RtspServer(folder))
        for number in range(count):
            stack.enter_context(Publisher(rtsp, f"c{number}", clip, fps))
            time.sleep(0.13)  # real cameras do not send their key frames in step
        config = write_config(folder / "cameras.toml", {f"c{n}": rtsp.url(f"c{n}") for n in range(count)})
        watch = stack.enter_context(Watch(config, folder / "out", "--warmup", warmup))
        process, memory, lags = psutil.Process(watch.process.pid), [], []

        def sample() -> bool:
            memory.append(process.memory_info().rss / 1e6)
            lags.append(max(watch.metric("oddwatch_lag_seconds")))
            return all(watch.metric("oddwatch_camera_state", state="watching"))

        def counters() -> list[float]:
            frames = [sum(watch.metric(f"oddwatch_{name}_total")) for name in ("frames", "dropped_frames")]
            return [time.monotonic(), sum(process.cpu_times()[:2]), *frames]

        watch.until(sample, seconds=3 * warmup + 240, every=0.5)
        time.sleep(5)  # for the last camera to work off what came while its warm-up ended
        before, first = counters(), len(lags)
        while time.monotonic() - before[0] < STEADY:
            sample()
            time.sleep(0.5)
        seconds, cpu, frames, dropped = (now - then for now, then in zip(counters(), before, strict=True))
    yield (
        f"{title}: frames",
        f"{frames / seconds / count:.1f} a second each, {dropped:.0f} dropped",
        "0 dropped",
    )
    yield f"{title}: CPU", f"{cpu / seconds:.2f} cores, worst lag {max(lags[first:]):.2f} s", "2 cores"
    yield f"{title}: peak memory", f"{max(memory):.0f} MB", "2000 MB"
    yield f"{title}: warm-up", f"{before[3] / count / fps:.1f} s of frames dropped by each", ""


def reconnects(folder: Path, _: float) -> Iterator[Row]:
    """Ten cameras, whose server is killed and started again 24 times. The first four settle the process."""
    clip, names = film_laps(folder / "quiet.mp4", [[]], SMALL), [f"c{number}" for number in range(10)]
    install_model(learn(clip, folder / "model"), folder / "out", *names)
    readings = []
    with RtspServer(folder) as rtsp, Publisher(rtsp, "yard", clip):
        config = write_config(folder / "cameras.toml", dict.fromkeys(names, rtsp.url("yard")))
        with Watch(config, folder / "out") as watch:
            process = psutil.Process(watch.process.pid)
            for done in range(25):
                watch.until(
                    lambda done=done: (
                        min(watch.metric("oddwatch_connections_total")) > done
                        and all(watch.metric("oddwatch_camera_state", state="watching"))
                    ),
                    every=0.2,
                )
                made = sum(watch.metric("oddwatch_connections_total"))
                readings.append(
                    (made, process.memory_info().rss / 1e6, process.num_threads(), process.num_fds())
                )
                rtsp.kill()
                rtsp.start()
    made, *columns = zip(readings[4], readings[14], readings[24], strict=True)
    for name, values in zip(("memory, MB", "threads", "open files"), columns, strict=True):
        title = f"Before, amid and after {made[2] - made[0]:.0f} reconnects: {name}"
        yield title, ", ".join(f"{value:.0f}" for value in values), "flat"


PARTS = {
    "latency": latency,
    "labels": labels,
    "small": lambda folder, warmup: load(folder, warmup, 16, SMALL, 10),
    "large": lambda folder, warmup: load(folder, warmup, 6, FULL_HD, 15),
    "reconnects": reconnects,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--warmup", type=float, default=20, help="of the cameras in small and large")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    print("| Measure | Result | Target |\n|---|---|---|")
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for row in PARTS[part](Path(folder), arguments.warmup):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
