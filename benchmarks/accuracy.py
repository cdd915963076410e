"""Scores the sets, and keeps the tables of docs/accuracy.md.

    python benchmarks/accuracy.py write [TABLE...]   measure, then rewrite the tables and accuracy.json
    python benchmarks/accuracy.py check              fail if a figure has got worse
    python benchmarks/accuracy.py show SET...        print those sets, with hindsight and online

The tables are auc, default, online, held-out, variants, ablation and paper. Without a name, `write` does all
but paper. Where the public footage is missing, `check` scores only the drawn set.
"""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1")  # as the command sets it

import json
import multiprocessing
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

from support import FOOTAGE, ROOT
from support.ablations import ABLATIONS
from support.sets import DRAWN, VARIANTS
from support.trials import HINDSIGHT, LATE_ONLINE, ONLINE, PAPER, PAPER_FROZEN, Outcome, try_set

PAGE, COMMITTED = ROOT / "docs" / "accuracy.md", ROOT / "benchmarks" / "accuracy.json"
BY_AUC = ["ucsd-ped1", "ucsd-ped2", "umn-2", "avenue-part", "campus-10", "campus-12"]
PAPER_SETS = [
    "ucsd-ped1",
    "ucsd-ped1, cold",
    "ucsd-ped2",
    "ucsd-ped2, cold",
    "umn-2",
    "avenue-part",
    "campus-12",
]
BY_EVENTS = [
    "doorway",
    "walkway",
    "walkway-quiet",
    DRAWN,
    "platform",
    "falls",
    "coffee-room",
    "canoe",
    "road",
]
TUNED_ON = [*BY_EVENTS, *BY_AUC, "ordinary/mall", "ordinary/table", "ordinary/windy-tree", "samples/vtest"]
# Do not tune on these. `check` leaves them out, so that they put no pressure on a change.
HELD_OUT = ["umn-1", "ordinary/bridge", "nuisance/highway", "samples/car-park"]
ALTERED = ["falls", "coffee-room", "platform", "road", "ordinary/windy-tree"]
ABLATED = ["doorway", "walkway", "falls", "platform", "ucsd-ped1", "ucsd-ped2", "umn-2", "avenue-part"]
GENERIC = "on a generic CPU"
GENERIC_CPU = {"NUMBA_CPU_NAME": "generic", "OPENCV_CPU_DISABLE": "AVX2,AVX512-SKX"}
COPIES = ["", "mirrored", "trimmed by a second", "encoded coarsely", GENERIC]
CHECKED_COPIES = COPIES[:3]
# How much worse each figure may get before `check` fails. Processors round differently, and tracks diverge.
NOISE = {"median_auc": -0.01, "found": -1, "false_alarms": 1, "usual_time_flagged": 0.02, "right_reasons": -1}


class Trial(NamedTuple):
    name: str
    way: str = HINDSIGHT
    variant: str = ""


Outcomes = dict[Trial, Outcome]
Listing = dict[str, Trial]
"""A table with a row of figures for each trial."""
Grid = dict[str, list[Trial]]
"""A table with one figure for each trial, and a column for each set."""


def both_ways(names: list[str]) -> Listing:
    ways = {"": HINDSIGHT, ", `--online`": ONLINE}
    return {name + suffix: Trial(name, way) for name in names for suffix, way in ways.items()}


LISTINGS: dict[str, Listing] = {
    "default": {name: Trial(name) for name in TUNED_ON},
    "online": {"doorway, from the fourth day": Trial("doorway", LATE_ONLINE)}
    | {name: Trial(name, ONLINE) for name in TUNED_ON},
    "held-out": both_ways(HELD_OUT),
    "paper": {
        name: Trial(name, PAPER)
        for name in [*PAPER_SETS, "umn-1", "walkway", "walkway-quiet", "canoe", DRAWN]
    }
    | {"walkway, `--freeze`": Trial("walkway", PAPER_FROZEN)},
}
GRIDS: dict[str, tuple[str, Grid]] = {
    "variants": (
        "Footage",
        {v or "as it is": [Trial(name, variant=v) for name in ALTERED] for v in ("", *VARIANTS)},
    ),
    "ablation": (
        "Without",
        {"nothing": [Trial(name) for name in ABLATED]}
        | {part: [Trial(name, part) for name in ABLATED] for part in ABLATIONS},
    ),
}
CHECKED = ("default", "online")


def copies_of(trial: Trial, variants: list[str]) -> list[Trial]:
    """None for a set that is judged by its events."""
    return [trial._replace(variant=variant) for variant in variants] if trial.name in BY_AUC else []


def with_copies(trials: Iterable[Trial], variants: list[str]) -> list[Trial]:
    return [each for trial in trials for each in (trial, *copies_of(trial, variants))]


def trials_of(name: str) -> list[Trial]:
    if name == "auc":
        return with_copies(both_ways(BY_AUC).values(), COPIES)
    if name in CHECKED:
        return with_copies(LISTINGS[name].values(), CHECKED_COPIES)
    if name in LISTINGS:
        return list(LISTINGS[name].values())
    return [trial for row in GRIDS[name][1].values() for trial in row]


def measure(trials: Iterable[Trial]) -> Outcomes:
    """Trials that can share tracks share one scan."""
    scans = defaultdict(list)
    for trial in dict.fromkeys(trials):
        scans[trial.name, trial.variant, trial.way if trial.way.startswith(PAPER) else ""].append(trial.way)
    outcomes = {}
    for generic in (False, True):  # the libraries choose their instructions as they load
        with (
            patch.dict(os.environ, GENERIC_CPU if generic else {}),
            ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool,
        ):
            jobs = {
                (name, variant, method): pool.submit(try_set, name, "" if generic else variant, ways)
                for (name, variant, method), ways in scans.items()
                if generic == (variant == GENERIC)
            }
            for (name, variant, _), job in jobs.items():
                outcomes |= {Trial(name, way, variant): outcome for way, outcome in job.result().items()}
                print(f"Scored {name} {variant}", file=sys.stderr)
    return outcomes


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def markdown(header: list[str], rows: Iterable[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def in_full(listing: Listing, outcomes: Outcomes) -> str:
    """One table for the sets that have labels, and one for those that have none."""
    labelled, unlabelled = [], []
    for title, trial in listing.items():
        outcome = outcomes[trial]
        if m := outcome.metrics:
            right, named = outcome.reasons
            shares = [percent(share) for share in (m.frame_auc, m.equal_error_rate)]
            counts = [f"{m.found} of {m.labelled}", m.false_alarms, percent(m.usual_time_flagged)]
            reasons = [f"{right} of {named}" if named else "", *(outcome.cues[:1] or [""])]
            labelled.append([title, *shares, *counts, *reasons, percent(m.rbdc), percent(m.tbdc)])
        else:
            cues = ", ".join(f"{count} {cue}" for cue, count in Counter(outcome.cues).items())
            unlabelled.append([title, f"{outcome.seconds / 60:.1f}", len(outcome.cues), cues])
    header = ["Set", "Frame AUC", "EER", "Found", "False alarms", "Usual time flagged, %"]
    tables = [
        ([*header, "Right reason", "Strongest event", "RBDC", "TBDC"], labelled),
        (["Without labels", "Minutes", "Events", "Cues"], unlabelled),
    ]
    return "\n\n".join(markdown(*table) for table in tables if table[1])


def in_brief(title: str, grid: Grid, outcomes: Outcomes) -> str:
    def cell(trial: Trial) -> object:
        if not (m := outcomes[trial].metrics):
            return len(outcomes[trial].cues)
        return percent(m.frame_auc) if trial.name in BY_AUC else f"{m.found} / {m.false_alarms}"

    names = [trial.name for trial in next(iter(grid.values()))]
    return markdown([title, *names], ([row, *map(cell, trials)] for row, trials in grid.items()))


def aucs(trial: Trial, variants: list[str], outcomes: Outcomes) -> list[float]:
    return [outcomes[copy].metrics.frame_auc for copy in copies_of(trial, variants)]


def auc_table(outcomes: Outcomes) -> str:
    def cell(trial: Trial) -> str:
        values = aucs(trial, COPIES, outcomes)
        return f"{percent(median(values))} ({percent(min(values))} to {percent(max(values))})"

    rows = ([name, cell(Trial(name)), cell(Trial(name, ONLINE))] for name in BY_AUC)
    return markdown(["Set", "With hindsight", "`--online`"], rows)


def table_of(name: str, outcomes: Outcomes) -> str:
    if name == "auc":
        return auc_table(outcomes)
    return in_full(LISTINGS[name], outcomes) if name in LISTINGS else in_brief(*GRIDS[name], outcomes)


def figures(trial: Trial, outcomes: Outcomes) -> dict[str, float | None]:
    """Those that `check` compares. The footage without labels holds nothing unusual."""
    if not (outcome := outcomes[trial]).metrics:
        return {"false_alarms": len(outcome.cues)}
    copies = aucs(trial, CHECKED_COPIES, outcomes)
    values = vars(outcome.metrics) | {
        "right_reasons": outcome.reasons[0],
        "median_auc": median(copies) if copies else None,
    }
    return {key: values[key] and round(values[key], 4) for key in NOISE}


def write(names: list[str]) -> None:
    outcomes = measure(trial for name in names for trial in trials_of(name))
    page, committed, missing = PAGE.read_text(encoding="utf-8"), json.loads(COMMITTED.read_text()), []
    for name in names:
        print(block := f"<!-- {name} -->\n{table_of(name, outcomes)}\n<!-- end -->")
        page, found = re.subn(f"<!-- {name} -->.*?<!-- end -->", block, page, flags=re.S)
        missing += [] if found else [f"{PAGE} has no <!-- {name} -->"]
        if name in CHECKED:
            committed[name] = {title: figures(trial, outcomes) for title, trial in LISTINGS[name].items()}
    PAGE.write_text(page, encoding="utf-8")
    COMMITTED.write_text(json.dumps({name: committed.get(name, {}) for name in CHECKED}, indent=2) + "\n")
    sys.exit("\n".join(missing) or None)


def check() -> None:
    committed, worse = json.loads(COMMITTED.read_text()), []
    listings = {
        name: {title: t for title, t in LISTINGS[name].items() if t.name == DRAWN or FOOTAGE.exists()}
        for name in CHECKED
    }
    outcomes = measure(
        t for listing in listings.values() for t in with_copies(listing.values(), CHECKED_COPIES)
    )
    for name, listing in listings.items():
        print(f"{name}\n\n{in_full(listing, outcomes)}\n")
        for title, trial in listing.items():
            for key, now in figures(trial, outcomes).items():
                was = committed[name][title][key]
                lost_all = key in ("found", "right_reasons") and was and not now
                if was is not None and (lost_all or (now - was) / NOISE[key] > 1):
                    worse.append(f"{name}, {title}: {key} was {was} and is {now}")
    sys.exit("\n".join(worse) or None)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["check"]:
            check()
        case ["write", *names] if set(names) <= {"auc", *LISTINGS, *GRIDS}:
            write(names or [name for name in ("auc", *LISTINGS, *GRIDS) if name != "paper"])
        case ["show", *names] if names:
            print(in_full(both_ways(names), measure(both_ways(names).values())))
        case _:
            sys.exit(__doc__)
