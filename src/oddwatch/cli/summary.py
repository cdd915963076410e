"""The table and the lines that close a scan."""

from collections import Counter

from rich import box
from rich.table import Table

from oddwatch.app.review.names import Names
from oddwatch.cli.terminal import console, printable, say
from oddwatch.runs import Run
from oddwatch.runs.folder import EVENTS, REPORT
from oddwatch.words import counted, timecode

_MOST_ROWS = 20
_WIDE = 130  # columns of a terminal


def summarise(run: Run, reported: bool) -> None:
    if run.events:
        console().print(_table(run))
    for label, kinds in (("Not analysed", {"unread"}), ("Warning", {"short", "note"})):
        warnings = [warning for warning in run.warnings if warning.kind in kinds]
        for warning in warnings[:_MOST_ROWS]:
            say(f"{label}: {warning}", "yellow")
        if len(warnings) > _MOST_ROWS:
            say(f"{label}: {len(warnings) - _MOST_ROWS:,} more, listed in {EVENTS}", "yellow")
    if skipped := [warning for warning in run.warnings if warning.kind == "skipped"]:
        say(f"Skipped {counted(len(skipped), 'file')}, listed in {EVENTS}, such as {skipped[0]}")
    if idle := sum(source.skipped for source in run.sources):
        unseen = max(source.longest_skip for source in run.sources)
        say(
            f"--quick skipped {timecode(round(idle))} ({idle / max(run.seconds, idle):.0%}) as idle. "
            f"A visit of up to {unseen:.1f} s could have gone unseen there."
        )
    say(verdict(run), "bold")
    say(f"Open {run.folder / REPORT}" if reported else f"Results are in {run.folder / EVENTS}")


def verdict(run: Run) -> str:
    footage = f"{timecode(round(run.seconds))} of footage"
    if len(run.sources) > 1:
        footage += f" from {counted(len(run.sources), 'file')}"
    found = counted(len(run.events), "event") if run.events else "No events"
    kinds = Counter(warning.kind for warning in run.warnings)
    if not run.finished:
        return f"{found} so far in {footage}: the scan has not finished."
    unread = f", but {counted(kinds['unread'], 'part')} could not be analysed" if kinds["unread"] else ""
    if kinds["short"] or unread:
        return f"{'Too short to judge. ' if kinds['short'] else ''}{found} in {footage}{unread}."
    return f"{found if run.events else 'Nothing unusual'} in {footage}."


def _table(run: Run) -> Table:
    strongest = sorted(run.events, key=lambda event: -event.score)[:_MOST_ROWS]
    order = {source.source: index for index, source in enumerate(run.sources)}
    shown = sorted(strongest, key=lambda event: (order.get(event.parts[0].source, -1), event.parts[0].start))
    labels = Names(run.sources).labels if len(run.sources) > 1 else {}
    with run.open_store() as store:
        usual = {stored.event.id for stored in store.events.select("usual")}
    columns = {
        "Event": [str(event.id) for event in shown],
        "File": [printable(labels.get(event.parts[0].source, "")) for event in shown],
        "Start": [timecode(event.parts[0].start) for event in shown],
        "Time of day": [(event.time_of_day or "")[:19].replace("T", " ") for event in shown],
        "Length": [f"{sum(part.end - part.start for part in event.parts):.1f} s" for event in shown],
        "Score": [f"{event.score:.3g}" for event in shown],
        "Why": [printable(event.reason) + " (marked as usual)" * (event.id in usual) for event in shown],
    }
    if console().width < _WIDE and all(columns["Time of day"]):
        del columns["File"], columns["Start"]  # the time tells as much, and the reason needs the room
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    caption = f"The strongest {len(shown)} of {len(run.events):,}" if len(shown) < len(run.events) else None
    table = Table(box=box.SIMPLE_HEAD, caption=caption, show_edge=False, pad_edge=False)
    for title in columns:
        table.add_column(title, overflow="fold", no_wrap=title not in {"File", "Why"})
    for row in zip(*columns.values(), strict=True):
        table.add_row(*row)
    return table
