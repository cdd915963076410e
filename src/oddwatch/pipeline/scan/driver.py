"""One scan, from inputs to a finished run folder."""

from pathlib import Path

from oddwatch.pipeline.scan.feed import Record, Still
from oddwatch.pipeline.scan.finishing import finish
from oddwatch.pipeline.scan.folder import check_free
from oddwatch.pipeline.scan.planning import planned
from oddwatch.pipeline.scan.progress import Odometer, Progress, announcing_compilation
from oddwatch.pipeline.scan.scanner import Scanner
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import Run
from oddwatch.store.checkpoints import Extensions
from oddwatch.video.cameras import find_camera


def scan_into(
    inputs: list[Path],
    folder: Path,
    settings: ScanSettings,
    progress: Progress,
    extensions: Extensions | None = None,
    vouched: bool = False,
) -> Run:
    """Bring the run in `folder` up to date with `inputs`: start it, go on with it, or find it done.

    `vouched` is as for `find_camera`.
    """
    extensions = extensions or Extensions()
    check_free(folder)
    camera, skipped = find_camera(inputs, folder, settings.fps, vouched)
    if settings.objects and not extensions.object_detector:
        from oddwatch.objects import fetch_weights

        fetch_weights(settings.objects_folder)  # a download that fails should do so before a long scan
    with (
        planned(inputs, camera, skipped, folder, settings, extensions) as (plan, store, waiting),
        announcing_compilation(progress),
    ):
        given = "; times are taken from --start-time" if settings.start_time else ""
        progress.status(f"Camera {camera.describe(store.zone)}{given}")
        for note in plan.notes:
            progress.note(note)
        if store.get("finished"):
            progress.status(f"The run in {folder} already holds all of this footage.")
        elif plan.resumed:
            progress.status(f"Going on with the run in {folder}.")
        if waiting:
            scanner, odometer = Scanner(plan, store), Odometer(waiting)
            began = scanner.detector.seconds_seen

            def show(record: Record) -> None:
                odometer.count(record)
                if isinstance(record, Still):
                    progress.advance(odometer.share, scanner.detector.seconds_seen - began, scanner.events)

            scanner.read(waiting, each=show)
            progress.end()
            for note in scanner.notes:
                progress.note(note)
        return finish(plan, store, progress)
