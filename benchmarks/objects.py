"""What `--objects` names, what it does to accuracy, and what it costs.

python benchmarks/objects.py names              the labels on `doorway`, `falls` and `platform`
python benchmarks/objects.py accuracy [SET...]  each set without the option and with it
python benchmarks/objects.py cost [SECONDS [ROUNDS]]  1080p scans, as a ratio to those without it
    python benchmarks/objects.py live               the delay of labelled alerts; run `.ci/servers` first
"""

import argparse
import csv
import json
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import FOOTAGE, ROOT
from support.clips import Clip
from support.processes import best, measure_scan
from support.sets import locate

import oddwatch
from oddwatch.evaluation import evaluate
from oddwatch.objects import fetch_weights
from oddwatch.runs import Run

SETS = ["doorway", "falls", "platform", "campus-10", "campus-12", "ucsd-ped1", "ucsd-ped2"]
SETS += ["umn-1", "umn-2", "avenue-part", "walkway", "canoe", "road"]
NO_PEOPLE = ("cat", "moth", "headlights", "cloud")


@contextmanager
def scanned(name: str, objects: bool = True) -> Iterator[Run]:
    with tempfile.TemporaryDirectory() as folder:
        oddwatch.scan(locate(name)[0], folder, report=False, objects=objects)
        yield Run.open(folder)


def names() -> None:
    with scanned("doorway") as run, (FOOTAGE / "doorway/contents.csv").open() as file:
        store, labels, clips = run.open_store(), defaultdict(set), defaultdict(list)
        for subject in store.subjects.select("label IS NOT NULL"):
            labels[store.sources.get(subject.source_id).source.rpartition("/")[2]].add(subject.label)
        for row in csv.DictReader(file):
            clips[row["content"] if row["content"] in NO_PEOPLE else "people"].append(labels[row["clip"]])
    print("| Clips of `doorway` with | Clips | Labels, in how many clips |\n|---|---|---|")
    for content, found in clips.items():
        counts = Counter(label for each in found for label in each).most_common()
        print(f"| {content} | {len(found)} | {', '.join(f'{name} {n}' for name, n in counts) or 'none'} |")
    print("\n| Set | Clip | Seconds | Cue | Label |\n|---|---|---|---|---|")
    for name in ("falls", "platform"):
        with scanned(name) as run:
            for event in run.events:
                print(f"| {name} | {event.source} | {event.start:.0f} | {event.cue} | {event.label} |")


def accuracy(*sets: str) -> None:
    print("| Set | Frame AUC, without | With | Found / false alarms, without | With |\n|---|---|---|---|---|")
    for name in sets or SETS:
        inputs, labels = locate(name)
        with scanned(name, objects=False) as run:
            both = [evaluate(run, labels)]
            oddwatch.scan(inputs, run.folder, report=False, objects=True)
            both.append(evaluate(run.folder, labels))
        cells = [f"{100 * metrics.frame_auc:.1f}" for metrics in both]
        cells += [f"{metrics.found} of {metrics.labelled} / {metrics.false_alarms}" for metrics in both]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def cost(seconds: str = "600", rounds: str = "3") -> None:
    print(
        "| Scene | Seconds, without | With | Ratio | Ratio of CPU time | Peak MB |\n|---|---|---|---|---|---|"
    )
    for scene in ("busy", "empty"):
        path = Clip((1920, 1080), scene, seconds=int(seconds)).path()
        pairs = [(measure_scan(path), measure_scan(path, "--objects")) for _ in range(int(rounds))]
        plain, named = map(best, zip(*pairs, strict=True))
        ratios = f"{named.seconds / plain.seconds:.2f} | {named.cpu_seconds / plain.cpu_seconds:.2f}"
        print(
            f"| {scene} | {plain.seconds:.1f} | {named.seconds:.1f} | {ratios} | {named.peak_megabytes:.0f} |"
        )


def live() -> None:
    """Four cameras show one night visitor again and again, and a rule reports every person."""
    sys.path.append(str(ROOT))
    from tests.support.cameras import Publisher
    from tests.support.servers import Mosquitto, RtspServer, Subscriber, until
    from tests.support.watching import Watch

    clip, enters = FOOTAGE / "doorway/clips/Porch_00_20260911033510.mp4", 2.5
    cameras, laps = [f"c{n}" for n in range(4)], 4
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rtsp, broker = stack.enter_context(RtspServer(folder)), stack.enter_context(Mosquitto(folder))
        listener = stack.enter_context(Subscriber(broker))
        publishers = {name: stack.enter_context(Publisher(rtsp, name, clip)) for name in cameras}
        rules = 'rules = [{action = "report", labels = ["person"]}]'
        tables = [
            f'[cameras.{name}]\nurl = "{rtsp.url(name)}"\nobjects = true\n{rules}\n' for name in cameras
        ]
        config = folder / "cameras.toml"
        config.write_text("".join(tables) + f'[alerts]\ncooldown = 0\nmqtt.url = "{broker.url()}"\n')
        watch = stack.enter_context(Watch(config, folder / "out", "--warmup", 10))
        for name in cameras:
            watch.until_state("watching", name)
        first = {name: len(publisher.laps) for name, publisher in publishers.items()}
        until(lambda: all(len(publishers[name].laps) > first[name] + laps for name in cameras), seconds=300)
        dropped = sum(watch.metric("oddwatch_dropped_frames_total"))
    alerts = [(json.loads(m.payload), m.timestamp) for m in listener.heard if m.topic == "oddwatch/events"]
    delays = []
    for name in cameras:
        named = [at for x, at in alerts if (x["type"], x["camera"], x["label"]) == ("start", name, "person")]
        for _, begun in publishers[name].laps[first[name] :][:laps]:
            delays.append(
                min((at - begun - enters for at in named if at > begun + enters), default=float("inf"))
            )
    print(f"From entering the picture to an alert with the label: median {statistics.median(delays):.1f} s,")
    print(f"worst {max(delays):.1f} s of {len(delays)}. {dropped:.0f} frames dropped.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (names, accuracy, cost, live)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("more", nargs="*")
    arguments = parser.parse_args()
    fetch_weights()  # so that no download is timed
    parts[arguments.part](*arguments.more)
