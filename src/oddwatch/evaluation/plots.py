"""The ROC curve, score against labels, and several runs side by side, as SVG."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oddwatch.atomic import replacing, writing
from oddwatch.errors import redact
from oddwatch.evaluation.clips import Clip
from oddwatch.evaluation.comparison import Comparison
from oddwatch.evaluation.roc import Roc

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ROC_FILE, SCORES_FILE, COMPARISON_FILE = "roc.svg", "scores.svg", "comparison.svg"

_POINTS = 1200  # along a curve, however long the footage
_LINE, _ALARM, _LABEL, _ROUTINE = "#1f5fa8", "#c0392b", "#fbd9a0", "#dfe3e6"


def write_plots(comparison: Comparison, folder: Path) -> list[Path]:
    """Write the plots of `comparison` into `folder`, and return their paths.

    Without both usual and unusual frames there is no ROC curve, and an earlier one is removed.
    """
    plots = {folder / SCORES_FILE: scores_plot(comparison.clips)}
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if comparison.roc:
            plots[folder / ROC_FILE] = roc_plot(comparison.roc)
        else:
            (folder / ROC_FILE).unlink(missing_ok=True)
    for path, axes in plots.items():
        _save(axes.figure, axes.get_title("left"), path)  # type: ignore[arg-type]
    return list(plots)


def write_comparison(compared: Mapping[str, Comparison], path: Path) -> Path:
    """Write one plot of all these runs, by their names, and return its path."""
    with writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
    _save(comparison_plot(compared), "Runs compared", path)
    return path


def comparison_plot(compared: Mapping[str, Comparison]) -> "Figure":
    """A line for each run in two panels: its ROC curve, and the share of labels found by each delay."""
    from matplotlib.figure import Figure

    figure = Figure((10, 5 + 0.25 * len(compared)), layout="constrained")
    curves, delays = figure.subplots(1, 2)
    longest = 1.1 * max([1.0, *(delay for each in compared.values() for delay in each.delays)])
    names = []
    for number, (name, each) in enumerate(compared.items()):
        style = {"color": f"C{number}", "linestyle": ("-", "--", ":")[number // 10 % 3]}
        if each.roc:
            curves.plot(*_roc_points(each.roc), **style)
        labelled = sum(len(clip.unusual_labels) for clip in each.clips)
        found = 100 * np.arange(len(each.delays) + 1) / max(labelled, 1)
        delays.step([0, *each.delays, longest], [*found, found[-1]], where="post", **style)
        shown = "".join(letter if letter.isprintable() else "?" for letter in redact(name))
        names.append(f"{shown} (AUC {each.roc.area:.1%})" if each.roc else shown)
    curves.set_title("Frames", loc="left")
    _finish_roc(curves)
    delays.set_title("Labels", loc="left")
    delays.set(xlabel="Seconds from the label's start", ylabel="Found by then, %")
    delays.set(xlim=(0, longest), ylim=(-5, 105))
    for text in figure.legend(delays.lines, names, loc="outside lower left", frameon=False).get_texts():
        text.set_parse_math(False)  # a folder's name may hold $
    return figure


def roc_plot(roc: Roc) -> "Axes":
    axes = _axes(5, 5, f"Frame AUC {roc.area:.1%}, equal error rate {roc.equal_error_rate:.1%}")
    axes.plot(*_roc_points(roc), color=_LINE)
    _finish_roc(axes)
    return axes


def scores_plot(clips: list[Clip]) -> "Axes":
    """The clips lie end to end. Each step shows its highest score, so no peak is lost."""
    starts = np.cumsum(np.concatenate([[0], *(np.diff(clip.times) for clip in clips)]))
    seconds = max(float(starts[-1]), 1e-3)
    firsts = np.unique(np.searchsorted(starts[1:-1], np.arange(_POINTS) * seconds / _POINTS, side="right"))
    unit, length = (
        ("Hours", 3600) if seconds > 10_800 else ("Minutes", 60) if seconds > 180 else ("Seconds", 1)
    )
    edges = np.append(starts[firsts], seconds) / length

    def highest(by_clip: Iterable[np.ndarray]) -> np.ndarray:
        return np.maximum.reduceat(np.concatenate(list(by_clip)), firsts).astype(float)

    axes = _axes(12, 3.6, "Score against labels")
    unusual = highest(clip.covered(clip.unusual_labels) for clip in clips)
    for name, colour, bottom, shaded in [
        ("labelled", _LABEL, 0, unusual),
        ("new routine", _ROUTINE, 0, highest(clip.covered(clip.labels) for clip in clips) - unusual),
        ("event", _ALARM, 0.97, highest(clip.covered([part for _, part in clip.alarms]) for clip in clips)),
    ]:
        if shaded.any():
            style: dict = {"color": colour, "label": name, "transform": axes.get_xaxis_transform()}
            axes.stairs(np.maximum(shaded, bottom), edges, baseline=bottom, fill=True, linewidth=0, **style)
    scores = highest(clip.scores() for clip in clips)
    thresholds = highest(np.full(clip.frames, clip.run.threshold or 0) for clip in clips)
    axes.stairs(scores, edges, baseline=None, color=_LINE, label="score")
    axes.stairs(thresholds, edges, baseline=None, color=_ALARM, linestyle="--", label="threshold")
    top = 1.08 * max(scores.max(), thresholds.max(), 1e-6)
    axes.set(xlabel=f"{unit} of scored footage", ylabel="Score", xlim=(0, edges[-1]), ylim=(0, top))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, frameon=False, borderpad=0)
    return axes


def _roc_points(roc: Roc) -> list[np.ndarray]:
    along, steps = roc.false_rate + roc.true_rate, np.linspace(0, 2, _POINTS + 1)
    return [100 * np.interp(steps, along, rate) for rate in (roc.false_rate, roc.true_rate)]


def _finish_roc(axes: "Axes") -> None:
    axes.plot((0, 100), (0, 100), "--", color="#999", linewidth=1)
    axes.set(xlabel="Usual frames flagged, %", ylabel="Unusual frames flagged, %", aspect="equal")


def _save(figure: "Figure", title: str, path: Path) -> None:
    from matplotlib import rc_context

    with replacing(path) as file, rc_context({"svg.fonttype": "none", "svg.hashsalt": "oddwatch"}):
        figure.savefig(file, format="svg", metadata={"Title": title, "Date": None})


def _axes(width: float, height: float, title: str) -> "Axes":
    from matplotlib.figure import Figure

    axes = Figure((width, height), layout="constrained").subplots()
    axes.set_title(title, loc="left")
    return axes
