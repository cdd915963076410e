"""Everything a person looks at: the page, pictures, clips, digest and exports."""

from os import PathLike
from pathlib import Path

from oddwatch.app.review.settings import ReviewSettings

__all__ = ["ReviewSettings", "build_report"]


def build_report(run_dir: str | PathLike[str], options: ReviewSettings | None = None) -> list[str]:
    """Write the report for the events in a run folder, and return notes on what could not be shown."""
    # Imported here because the settings are wanted long before the video libraries are.
    from oddwatch.app.review.report import write_report
    from oddwatch.runs import Run, locked

    Run.open(run_dir)  # so that no lock is left in a folder that is not a scan's
    with locked(Path(run_dir)):
        return write_report(Run.open(run_dir), options or ReviewSettings())
