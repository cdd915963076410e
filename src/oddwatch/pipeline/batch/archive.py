"""One batch: every camera of an archive brought up to date, and a page that ranks their events."""

import json
import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path

from distributed import Client, KilledWorker, wait

from oddwatch.app.review.report import write_index
from oddwatch.atomic import replacing, writing
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.batch.camera import CameraJob
from oddwatch.pipeline.batch.cluster import connected, workers_that_fit
from oddwatch.pipeline.batch.naming import with_lasting_names
from oddwatch.pipeline.batch.tasks import Outcome
from oddwatch.pipeline.scan.folder import check_free
from oddwatch.pipeline.scan.progress import Progress
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.pipeline.scan.sources import source_name
from oddwatch.runs import locked
from oddwatch.store.folders import BATCH_MARKER, is_run
from oddwatch.video.cameras import Camera, find_cameras

INDEX = "index.html"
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
    """Scan each camera that is found under `root` into the sub-folder of `out` that has its name."""
    for name in _ONE_CAMERA_ONLY:
        if getattr(settings, name):
            raise OddwatchError(f"{name}: this setting is about one camera, so a batch cannot take it")
    if root.is_file():
        raise OddwatchError(f"{root}: is a file, and a batch takes a folder; `oddwatch scan` takes files")
    check_free(out, BATCH_MARKER)
    cameras, outcomes = _cameras(root, out, settings)
    if settings.objects:
        from oddwatch.objects import fetch_weights

        fetch_weights(settings.objects_folder)
    paths = {
        name: path.absolute() for name in ("mask", "objects_folder") if (path := getattr(settings, name))
    }
    settings = settings.model_copy(update=paths)  # workers have other working folders

    def start(camera: Camera) -> CameraJob:
        return CameraJob(root, camera, out / camera.name, settings)

    with connected(scheduler, workers or workers_that_fit(settings.objects)) as client:
        for camera in cameras:
            progress.status(f"Camera {camera.describe()}")
        with writing(out):
            out.mkdir(parents=True, exist_ok=True)
            (out / BATCH_MARKER).touch()
        with locked(out):
            outcomes += _run(client, cameras, start, progress)
            outcomes.sort(key=lambda outcome: outcome.camera)
            failures = {outcome.camera: outcome.problems for outcome in outcomes if not outcome.scanned}
            with replacing(out / BATCH_MARKER) as file:
                file.write(json.dumps({"title": root.resolve().name, "problems": failures}).encode())
            write_index(out)
    return outcomes


def _cameras(root: Path, out: Path, settings: ScanSettings) -> tuple[list[Camera], list[Outcome]]:
    """The cameras, also those whose footage has gone, and a failure for unread footage of no camera."""
    found = find_cameras([root], out, settings.fps, archive=True)
    cameras, results = list(found.cameras), out.resolve()
    folders = {source.path.parent.resolve() for camera in cameras for source in camera.found}
    if root.is_dir() and any(results.is_relative_to(folder) for folder in folders - {root.resolve()}):
        raise OddwatchError(f"{out}: lies inside a camera's folder; choose another --out")
    cameras = with_lasting_names(cameras, out)
    if settings.overwrite:  # a run whose footage has gone cannot be made again, and stays as it is
        cameras = [c for c in cameras if c.found or not is_run(out / c.name)]
    claimed = {item.path for camera in cameras for item in camera.skipped}
    return cameras, [
        Outcome(item.path.name, problems=[f"{source_name(item.path)}: {item.reason}"])
        for item in found.skipped
        if item.unreadable and item.path not in claimed
    ]


def _run(
    client: Client, cameras: list[Camera], start: Callable[[Camera], CameraJob], progress: Progress
) -> Iterator[Outcome]:
    """Keep as many cameras going as there are workers. Those left over observe ahead for the others."""
    waiting = deque(cameras)
    active: list[CameraJob] = []
    if not client.nthreads():
        progress.status("Waiting for a worker to join the scheduler.")
    try:
        while waiting or active:
            threads = max(1, sum(client.nthreads().values()))
            if opening := bool(waiting and len(active) < threads):
                camera = waiting.popleft()
                try:
                    active.append(start(camera))
                except OddwatchError as error:
                    yield Outcome(camera.name, problems=[str(error)])
            spare = not waiting and len(active) < threads
            for job in list(active):
                if outcome := _advance(job, client, math.ceil(2 * threads / len(active)) if spare else 0):
                    active.remove(job)
                    job.stop()
                    yield outcome
                    opening = True
            done = len(cameras) - len(waiting) - sum(1 - job.share_done for job in active)
            progress.advance(done / len(cameras))
            if not opening:
                with suppress(TimeoutError, CancelledError):
                    wait([task for job in active for task in job.running()], _POLL, "FIRST_COMPLETED")
    finally:
        for job in active:
            job.stop()


def _advance(job: CameraJob, client: Client, look_ahead: int) -> Outcome | None:
    """One camera's failure does not stop the others."""
    try:
        return job.advance(client, look_ahead)
    except (OddwatchError, OSError) as error:
        return Outcome(job.name, problems=[str(error)])
    except KilledWorker:
        return Outcome(
            job.name, problems=["several workers died on the same task, perhaps for lack of memory"]
        )
    except CancelledError:
        raise OddwatchError("the scheduler went away; the same command goes on from here") from None
