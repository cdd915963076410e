"""One batch: every camera of an archive brought up to date, and a page that ranks their events."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path

from distributed import Client, KilledWorker, wait

from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.batch.camera import Camera
from oddwatch.pipeline.batch.cluster import connected
from oddwatch.pipeline.batch.index import write_index
from oddwatch.pipeline.batch.outcome import Outcome, Ranked, best
from oddwatch.pipeline.scan.claiming import REQUEST, check_free
from oddwatch.pipeline.scan.ledger import source_name
from oddwatch.pipeline.scan.progress import Progress
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import locked
from oddwatch.video.finding import is_video, visible_entries

_MARKER = ".batch"
_ONE_CAMERA_ONLY = ("model", "save_model", "start_time")
_POLL = 1.0  # seconds between looks at the number of workers


def scan_archive(
    root: Path,
    out: Path,
    settings: ScanSettings,
    progress: Progress,
    scheduler: str | None = None,
    workers: int | None = None,
) -> list[Outcome]:
    """Scan each sub-folder of `root` into the sub-folder of `out` that has its name."""
    for name in _ONE_CAMERA_ONLY:
        if getattr(settings, name):
            raise OddwatchError(f"{name}: this setting is about one camera, so a batch cannot take it")
    folders, outcomes = _cameras(root, out)
    check_free(out, _MARKER)
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        (out / _MARKER).touch()
    ranked: list[Ranked] = []
    with locked(out), connected(scheduler, workers) as client:
        for outcome in _run(client, folders, out, settings, progress):
            ranked, outcome.strongest = best(ranked + outcome.strongest), []
            outcomes.append(outcome)
        outcomes.sort(key=lambda outcome: outcome.camera)
        write_index(out, root, outcomes, ranked)
    return outcomes


def _cameras(root: Path, out: Path) -> tuple[list[Path], list[Outcome]]:
    """The cameras' folders, and a failure for each video that lies in none of them."""
    paths = [root / entry.name for entry in visible_entries(root)]
    results = [p for p in paths if (p / _MARKER).exists() or (p / REQUEST).exists()]
    folders = [p for p in paths if p.is_dir() and p not in results and p.resolve() != out.resolve()]
    if not folders:
        raise OddwatchError(f"{root}: has no sub-folders; a batch takes one sub-folder for each camera")
    if any(out.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise OddwatchError(f"{out}: lies inside a camera's folder; choose another --out")
    loose = [path for path in paths if is_video(path) and not path.is_dir()]
    return folders, [
        Outcome(path.name, problems=[f"{source_name(path)}: in no camera's folder"]) for path in loose
    ]


def _run(
    client: Client, folders: list[Path], out: Path, settings: ScanSettings, progress: Progress
) -> Iterator[Outcome]:
    """Keep as many cameras going as there are workers, and every worker busy."""
    waiting = deque(folders)
    active: list[Camera] = []
    if not client.nthreads():
        progress.note("Waiting for a worker to join the scheduler.")
    try:
        while waiting or active:
            threads = max(1, sum(client.nthreads().values()))
            if opening := bool(waiting and len(active) < threads):
                folder = waiting.popleft()
                try:
                    active.append(Camera(folder, out / folder.name, settings))
                except OddwatchError as error:
                    yield Outcome(folder.name, problems=[str(error)])
            for camera in list(active):
                if outcome := _advance(camera, client, math.ceil(2 * threads / len(active))):
                    active.remove(camera)
                    camera.stop()
                    yield outcome
                    opening = True
            done = len(folders) - len(waiting) - sum(1 - camera.share_done for camera in active)
            progress.advance(done / len(folders))
            if not opening:
                with suppress(TimeoutError, CancelledError):
                    wait([task for camera in active for task in camera.running()], _POLL, "FIRST_COMPLETED")
    finally:
        for camera in active:
            camera.stop()


def _advance(camera: Camera, client: Client, look_ahead: int) -> Outcome | None:
    """One camera's failure does not stop the others."""
    try:
        return camera.advance(client, look_ahead)
    except (OddwatchError, OSError) as error:
        return Outcome(camera.name, problems=[str(error)])
    except KilledWorker:
        return Outcome(camera.name, problems=["several workers died on the same task"])
    except CancelledError:
        raise OddwatchError("the scheduler went away; the same command goes on from here") from None
