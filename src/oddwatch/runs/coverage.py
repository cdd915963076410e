"""How much of a run's footage was really watched, and whether that is enough to judge by."""

from collections import defaultdict

from oddwatch.settings import LONGEST_DEFAULT_WARMUP, Settings
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import RunSource, RunWarning
from oddwatch.words import counted

WARMUP_SHARE = 0.2
SHORTEST_WARMUP = 5.0  # seconds; about the time that one person takes to cross a view


def run_warnings(store: CameraStore) -> list[RunWarning]:
    """Those that belong to no source that was read: those about the whole run, and files passed over."""
    overall = store.get("run_warnings", []) if store.get("finished") else []
    return [RunWarning(**warning) for warning in overall + store.get("skipped", [])]


def unchecked_rules(store: CameraStore, settings: Settings) -> list[RunWarning]:
    """Footage that version 0.1 scanned has no visits for a rule to match, so its silence means nothing."""
    untracked = store.sources.untracked() if any(rule.action == "report" for rule in settings.rules) else 0
    message = f"the rules were not applied to {counted(untracked, 'file')} that version 0.1 scanned"
    return [RunWarning(f"{message}; --overwrite reads all footage again")] if untracked else []


def watched_seconds(sources: list[RunSource], warnings: list[RunWarning]) -> float:
    """The sources' durations, less the stretches that have a `cause`. Those may overlap."""
    lost = defaultdict(list)
    for warning in warnings:
        if warning.cause and warning.start is not None and warning.end is not None:
            lost[warning.source].append((warning.start, warning.end))
    seconds = 0.0
    for source in sources:
        reached = 0.0
        for start, end in [*sorted(lost[source.source]), (source.duration, source.duration)]:
            seconds += max(min(start, source.duration) - reached, 0)
            reached = max(reached, end)
    return seconds


def default_warmup(seconds: float) -> float:
    """For this much footage. Rounded, so that containers which differ by a frame agree."""
    return min(max(round(seconds * WARMUP_SHARE, 1), 0.1), LONGEST_DEFAULT_WARMUP)


def short_footage_warnings(
    settings: Settings, asked: float | None, seconds: float, before: float | None
) -> list[RunWarning]:
    """What to say about how little a finished run had to learn from.

    Args:
        settings: With the warm-up that was used.
        asked: The warm-up that the user gave, if any.
        seconds: Of footage watched.
        before: Seconds that the model had seen, if the run started from one.
    """
    warmup = settings.warmup or seconds
    if before is not None:
        learned = before + seconds
    else:
        learned = min(seconds, warmup) if settings.is_online or not asked else seconds
    if learned < SHORTEST_WARMUP:
        longer = ", a longer --warmup," if settings.is_online else ""
        message = (
            f"too short to learn from: {seconds:.1f} s of footage cannot tell usual from unusual; "
            f"give more footage{longer} or a --model"
        )
        return [RunWarning(message, kind="short")]
    if settings.is_online and before is None and seconds < warmup:
        message = f"the footage ended {seconds:.0f} s into the warm-up, so all of it was learned as usual"
        return [RunWarning(message, kind="note")]
    return []
