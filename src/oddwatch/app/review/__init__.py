"""A scan's report: clips, pictures, the digest, the spreadsheet, subtitles and the page as one file."""

from os import PathLike
from pathlib import Path

from oddwatch.app.review.settings import ReviewSettings

__all__ = ["ReviewSettings", "build_report"]


def build_report(run_dir: str | PathLike[str], options: ReviewSettings | None = None) -> list[str]:
    """Write the report for the events in a run folder, and return notes on what could not be shown.

    Args:
        run_dir: The folder of a scan.
        options: How events are cut into clips.
    """
    # Imported here because the settings are wanted long before the video libraries are.
    from oddwatch.app.review.report import write_report
    from oddwatch.runs import Run
    from oddwatch.store.folders import open_run_store
    from oddwatch.store.lock import locked

    # The store is opened first, so that no lock is left in a folder that is not a scan's.
    with open_run_store(run_dir) as store, locked(Path(run_dir)):
        return write_report(Run.of(store), options or ReviewSettings())
