"""From stored frame results to events, at the sensitivity, zones and lessons in force."""

from dataclasses import replace
from typing import Any

from oddwatch.errors import OddwatchError
from oddwatch.events.lessons import Lesson, hour_of
from oddwatch.events.linking import link_events
from oddwatch.events.results import Event, FrameResult, Scale
from oddwatch.settings import Settings
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import StoredEvent
from oddwatch.store.state_file import state_from_bytes


def relink(store: CameraStore) -> None:
    """Bring the stored events up to date. Those that were found before keep their ids."""
    store.events.replace_all(_found(store, store.choices.settings(), store.choices.event_count))


def preview(store: CameraStore, **choices: Any) -> list[StoredEvent]:
    """The events that would be shown after `store.choices.choose(**choices)`. Nothing is saved.

    Raises OddwatchError for a choice that is impossible, or that needs a new scan.
    """
    settings, count = store.choices.settings(**choices), store.choices.after(choices).get("event_count")
    return store.events.identified(_found(store, settings, count))


def check_threshold(store: CameraStore, threshold: float | None, scale: Scale | None) -> None:
    """Frame results leave out what scored below the highest sensitivity, or below the scan's threshold."""
    if threshold and scale:
        lowest = min(scale.threshold(10), store.get("lowest_threshold") or float("inf"))
        if threshold < lowest:
            raise OddwatchError(f"{store.folder}: a threshold below {lowest:.4g} needs a new scan")


def _found(store: CameraStore, settings: Settings, count: int | None) -> list[Event]:
    check_threshold(store, settings.threshold, store.scale)
    lessons = store.lessons + [Lesson.from_event(stored.event) for stored in store.taught()]
    mask = store.get("mask")  # as it was when scanned, since its file may have gone
    mask = mask and state_from_bytes(mask, store.path)["mask"]
    sources = {source.source: source for source in store.sources.all()}

    def hour(result: FrameResult) -> float | None:
        when = sources[result.source].time_at(result.time)
        return hour_of(when) if when else None

    found: list[tuple[float, Event]] = []
    for scale, results in store.history.results():
        threshold = settings.threshold or scale.threshold(settings.sensitivity)
        events = link_events(results, scale, threshold, settings.zones, lessons, mask, hour)
        found += [((event.score - scale.level) / scale.step, event) for event in events]
    strongest = sorted(sorted(range(len(found)), key=lambda index: -found[index][0])[:count])
    return [
        replace(event, time_of_day=sources[event.parts[0].source].time_of_day(event.parts[0].start))
        for event in (found[index][1] for index in strongest)
    ]
