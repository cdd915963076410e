"""Several runs against the same labels."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.evaluation.comparison import Comparison, Location, Metrics
from oddwatch.evaluation.plots import write_comparison
from oddwatch.runs import Run

Runs = Iterable[Run | Location] | Mapping[str, Run | Location]


def comparisons(
    runs: Runs, labels: Location, boxes: Location | None = None, skip_missing: bool = False
) -> dict[str, Comparison]:
    """Each run beside the labels, by its name. The arguments are those of `compare`."""
    found = {}
    for name, run in _named(runs).items():
        try:
            found[name] = Comparison(run, labels, boxes, skip_missing)
        except OddwatchError as error:
            raise OddwatchError(str(error) if str(error).startswith(name) else f"{name}: {error}") from None
    return found


def compare(
    runs: Runs,
    labels: Location,
    boxes: Location | None = None,
    skip_missing: bool = False,
    plot: Location | None = None,
) -> dict[str, Metrics]:
    """How well each of several runs agrees with the same labels, by its name.

    Args:
        runs: Runs or their folders, which name them; or a dictionary of those by names of your own.
        labels: As for `evaluate`.
        boxes: As for `evaluate`.
        skip_missing: As for `evaluate`.
        plot: An SVG file to write, which shows all the runs.
    """
    compared = comparisons(runs, labels, boxes, skip_missing)
    if plot is not None:
        write_comparison(compared, Path(plot))
    return {name: comparison.metrics() for name, comparison in compared.items()}


def _named(runs: Runs) -> dict[str, Run | Location]:
    if isinstance(runs, Mapping):
        named = dict(runs)
    else:
        named = {}
        for run in [runs] if isinstance(runs, str) else runs:
            name = str(run.folder if isinstance(run, Run) else run)
            if name in named:
                raise OddwatchError(f"{name}: this run is given twice")
            named[name] = run
    if not named:
        raise OddwatchError("there are no runs to compare")
    return named
