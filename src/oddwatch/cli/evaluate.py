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
    from oddwatch.evaluation import Hit, Metrics

_MOST_LISTED = 10
_BY_CLIP, _EARLY = "Mean AUC by clip", "Found early"


def evaluate(
    runs: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...", help="The folder that a scan or a batch wrote. Several are compared."
        ),
    ],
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
    plots: Annotated[
        Path | None, typer.Option(help="The folder for the plots. [default: the first RUN]")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure a scan against labels: events found, how late, false alarms, AUC."""
    from oddwatch.evaluation import Comparison
    from oddwatch.evaluation.plots import COMPARISON_FILE, write_comparison, write_plots
    from oddwatch.evaluation.several import comparisons

    run, folder = runs[0], plots or runs[0]
    if len(runs) == 1:
        compared = {str(run): (only := Comparison(run, labels, boxes, skip_missing))}
        metrics = only.metrics()
        text = json.dumps(asdict(metrics), indent=2) if as_json else _table(metrics)
    else:
        compared = comparisons(runs, labels, boxes, skip_missing)
        by_run = {name: comparison.metrics() for name, comparison in compared.items()}
        figures = {name: asdict(metrics) for name, metrics in by_run.items()}
        text = json.dumps(figures, indent=2) if as_json else _side_by_side(by_run)
    typer.echo(text.encode(sys.stdout.encoding, "backslashreplace"))
    if len({(sum(clip.frames for clip in each.clips), len(each.clips)) for each in compared.values()}) > 1:
        say("These runs did not score the same footage, so their figures are not comparable.", "yellow")
    if not (plots or os.access(run, os.W_OK)):
        say(redact(f"No plots: {run} is read-only. Name a folder for them with --plots."), "yellow")
    elif len(runs) == 1:
        say("Plots: " + ", ".join(redact(str(path)) for path in write_plots(only, folder)))
    else:
        say(redact(f"Plot: {write_comparison(compared, folder / COMPARISON_FILE)}"))
    partial = [name for name, each in compared.items() if not all(scan.complete for scan in each.runs)]
    for name in partial:
        which = "The scan" if len(runs) == 1 else redact(f"The scan in {name}")
        say(f"{which} could not analyse some of its footage: see the warnings in events.json.", "yellow")
    if partial:
        raise typer.Exit(Status.PARTIAL)


def _side_by_side(by_run: dict[str, "Metrics"]) -> str:
    """A column for each run: its figures, and then how it did on each label."""
    columns = [dict(_figures(metrics)) for metrics in by_run.values()]
    outcomes = [
        {(m.source, m.start, m.end, m.kind): "missed" for m in metrics.missed}
        | {(h.source, h.start, h.end, h.kind): _outcome(h) for h in metrics.hits}
        for metrics in by_run.values()
    ]
    # The labels on which the runs differ are the ones to look at, so a long list keeps those.
    labels = sorted(set().union(*outcomes))
    labels.sort(key=lambda label: len({each.get(label) == "missed" for each in outcomes}) == 1)
    rows = [["", *(printable(redact(name)) for name in by_run)]]
    for name in dict.fromkeys(name for column in columns for name in column):
        if any(column.get(name) for column in columns):
            rows.append([name, *(column.get(name) or "-" for column in columns)])
    for label in sorted(labels[:_MOST_LISTED]):
        rows.append([_label(*label), *(each.get(label, "-") for each in outcomes)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    more = len(labels) - _MOST_LISTED
    return "\n".join(lines + [f"and {counted(more, 'more label')}: see --json"] * (more > 0))


def _figures(metrics: "Metrics") -> list[tuple[str, str | None]]:
    """Names and values. One that the labels cannot give is None."""
    shares = {
        "Usual time flagged": metrics.usual_time_flagged,
        "Frame AUC": metrics.frame_auc,
        _BY_CLIP: metrics.mean_clip_auc,
        "Equal error rate": metrics.equal_error_rate,
        "RBDC": metrics.rbdc,
        "TBDC": metrics.tbdc,
    }
    return [
        (
            "Scored",
            f"{counted(metrics.clips, 'video')}, {metrics.frames:,} frames, {metrics.seconds / 60:.1f} min",
        ),
        ("Found", f"{metrics.found} of {metrics.labelled}"),
        *((f"  {printable(kind)}", f"{n.found} of {n.labelled}") for kind, n in metrics.kinds.items()),
        ("False alarms", f"{metrics.false_alarms} ({metrics.false_alarms_per_hour:.1f} an hour)"),
        ("Median delay", None if metrics.median_delay is None else f"{metrics.median_delay:.1f} s"),
        (_EARLY, str(metrics.found_early) if metrics.found_early else None),
        *((name, None if share is None else f"{share:.1%}") for name, share in shares.items()),
    ]


def _table(metrics: "Metrics") -> str:
    remarks = {
        _BY_CLIP: f" ({counted(metrics.clips_averaged, 'video')} with both kinds of frame)",
        _EARLY: " (by an event that was already going on; not in the median)",
    }
    left_out = [
        ("Not scored", metrics.clips_not_labelled, "that the labels do not name"),
        (
            "Not scanned",
            metrics.clips_not_scanned,
            "that the labels name, so this is only part of the data set",
        ),
    ]
    rows = [(name, value + remarks.get(name, "")) for name, value in _figures(metrics) if value]
    rows[1:1] = [(name, f"{counted(count, 'video')} {why}") for name, count, why in left_out if count]
    if unplaced := metrics.labelled_without_boxes:
        which = "" if unplaced == metrics.labelled else f" for {unplaced} of the labels"
        rows.append(
            ("Note", f'With no boxes{which}, "found" means only the right time, not the right place.')
        )
    worst_first = sorted(metrics.hits, key=lambda hit: (not hit.early, -hit.delay))
    delays = [f"{_label(h.source, h.start, h.end, h.kind)}: {_outcome(h)}" for h in worst_first]
    missed = [_label(m.source, m.start, m.end, m.kind) for m in metrics.missed]
    for name, lines in (("Delays", delays), ("Missed", missed)):
        rows += [("" if n else name, line) for n, line in enumerate(_first_few(lines))]
    if metrics.false_alarm_ids:
        rows.append(
            ("False events", ", ".join(_first_few([printable(str(n)) for n in metrics.false_alarm_ids])))
        )
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:<{width}}  {value}" for name, value in rows)


def _label(source: str, start: float, end: float, kind: str) -> str:
    return printable(f"{source}, {start:.1f} s to {end:.1f} s, {kind}")


def _outcome(hit: "Hit") -> str:
    when = f"raised {hit.lead:.1f} s before" if hit.early else f"after {hit.delay:.1f} s"
    whole = f" (event: {hit.event_cue})" if hit.event_cue != hit.cue else ""
    return printable(f"{when} as {hit.cue}{whole}")


def _first_few(items: list[str]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return items if more <= 1 else [*items[:_MOST_LISTED], f"and {more} more"]
