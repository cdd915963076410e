"""`oddwatch evaluate`."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oddwatch.cli.status import Status
from oddwatch.cli.terminal import printable, say
from oddwatch.errors import redact
from oddwatch.words import counted

if TYPE_CHECKING:
    from oddwatch.evaluation import Metrics

_MOST_LISTED = 10


def evaluate(
    run: Annotated[Path, typer.Argument(help="The folder that a scan or a batch wrote.")],
    labels: Annotated[
        Path,
        typer.Argument(
            help="A CSV file with clip, start, end (or first_frame, last_frame) and kind;"
            " or the labels of UCSD, Avenue, ShanghaiTech or UCF-Crime as published."
        ),
    ],
    boxes: Annotated[
        Path | None,
        typer.Option(help="CSV: clip, frame, track, x, y, w, h. [default: boxes.csv beside labels.csv]"),
    ] = None,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Leave out rows that name a video the run did not score.")
    ] = False,
    plots: Annotated[Path | None, typer.Option(help="The folder for the two plots. [default: RUN]")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure a scan against labels: events found, false alarms, AUC."""
    from oddwatch.evaluation import Comparison
    from oddwatch.evaluation.plots import write_plots

    comparison = Comparison(run, labels, boxes, skip_missing)
    metrics = comparison.metrics()
    text = json.dumps(asdict(metrics), indent=2) if as_json else _table(metrics)
    typer.echo(text.encode(sys.stdout.encoding, "backslashreplace"))
    if plots or os.access(run, os.W_OK):
        say("Plots: " + ", ".join(redact(str(path)) for path in write_plots(comparison, plots or run)))
    else:
        say(redact(f"No plots: {run} is read-only. Name a folder for them with --plots."), "yellow")
    if not all(scanned.complete for scanned in comparison.runs):
        say("The scan could not analyse some of its footage: see the warnings in events.json.", "yellow")
        raise typer.Exit(Status.PARTIAL)


def _table(metrics: "Metrics") -> str:
    shares = [
        ("Usual time flagged", metrics.usual_time_flagged, ""),
        ("Frame AUC", metrics.frame_auc, ""),
        (
            "Mean AUC by clip",
            metrics.mean_clip_auc,
            f" ({counted(metrics.clips_averaged, 'video')} with both kinds of frame)",
        ),
        ("Equal error rate", metrics.equal_error_rate, ""),
        ("RBDC", metrics.rbdc, ""),
        ("TBDC", metrics.tbdc, ""),
    ]
    left_out = [
        ("Not scored", metrics.clips_not_labelled, "that the labels do not name"),
        (
            "Not scanned",
            metrics.clips_not_scanned,
            "that the labels name, so this is only part of the data set",
        ),
    ]
    rows = [
        (
            "Scored",
            f"{counted(metrics.clips, 'video')}, {metrics.frames:,} frames, {metrics.seconds / 60:.1f} min",
        ),
        *((name, f"{counted(count, 'video')} {why}") for name, count, why in left_out if count),
        ("Found", f"{metrics.found} of {metrics.labelled}"),
        *((f"  {printable(kind)}", f"{n.found} of {n.labelled}") for kind, n in metrics.kinds.items()),
        ("False alarms", f"{metrics.false_alarms} ({metrics.false_alarms_per_hour:.1f} an hour)"),
        *((name, f"{share:.1%}{more}") for name, share, more in shares if share is not None),
    ]
    if unplaced := metrics.labelled_without_boxes:
        which = "" if unplaced == metrics.labelled else f" for {unplaced} of the labels"
        rows.append(
            ("Note", f'With no boxes{which}, "found" means only the right time, not the right place.')
        )
    missed = [f"{m.source}, {m.start:.1f} s to {m.end:.1f} s, {m.kind}" for m in metrics.missed]
    rows += [("" if n else "Missed", printable(line)) for n, line in enumerate(_first_few(missed))]
    if metrics.false_alarm_ids:
        rows.append(
            ("False events", ", ".join(_first_few([printable(str(n)) for n in metrics.false_alarm_ids])))
        )
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:<{width}}  {value}" for name, value in rows)


def _first_few(items: list[str]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return items if more <= 1 else [*items[:_MOST_LISTED], f"and {more} more"]
