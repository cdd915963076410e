"""The user's rules, such as "always report a person here at night" and "never alert on cats".

A rule that reports wins over the others. Where a rule's zone no longer exists, the doubt goes towards
telling: a rule that reports applies everywhere, and the others nowhere.
"""

from collections.abc import Mapping
from datetime import datetime

from oddwatch.events import classes
from oddwatch.events.results import Box, Detection, Event, Evidence, FrameResult, Label
from oddwatch.events.zones import WatchedArea, is_in
from oddwatch.settings import Rule, Settings

CUE = "rule"


def apply(
    settings: Settings,
    result: FrameResult,
    in_view: Mapping[int, Box],
    labels: Mapping[int, Label],
    when: datetime | None,
    area: WatchedArea | None = None,
) -> None:
    """Drop the detections of ignored subjects, and add one with the cue `CUE` for each that must be reported.

    Args:
        settings: Holds the rules and the zones that they name.
        result: One frame's result, which is changed.
        in_view: The box of each subject in that frame, by id.
        labels: What subjects are, by id.
        when: The frame's time on the camera's clock. If it is not known, no rule with hours applies.
        area: What is watched. A rule's own polygon counts as watched too, unless it is ignored.
    """
    for subject, box in in_view.items():
        name = labels[subject].name if subject in labels else None
        rules = [
            r for r in settings.rules if _is_about(r, name) and _covers(r, settings, box, result.size, when)
        ]
        reporting = (
            rule for rule in rules if rule.action == "report" and _reaches(rule, area, box, result.size)
        )
        if rule := next(reporting, None):
            detail = _describe(rule, name, when)
            result.detections.append(Detection(0, box, CUE, (0, 0), Evidence(), subject, name, detail=detail))
        elif any(rule.action == "ignore" for rule in rules):
            result.detections = [found for found in result.detections if found.subject != subject]


def may_report(settings: Settings, box: Box, size: tuple[int, int], when: datetime | None) -> bool:
    """Whether only its label decides if a subject in `box`, in a picture of `size`, must be reported."""
    return any(
        r.action == "report" and r.labels and _covers(r, settings, box, size, when) for r in settings.rules
    )


def muted(
    settings: Settings, event: Event, when: datetime | None, labels: Mapping[int, Label] | None = None
) -> bool:
    """Whether the rules hold back an event's alert. They must cover all its subjects, all along its track.

    Args:
        settings: Holds the rules and the zones that they name.
        event: As it stands now.
        when: The time on the camera's clock.
        labels: What subjects are, by id. The main subject is taken to be `event.label` if it is not here.
    """
    if not settings.rules or event.cue in (CUE, "view"):
        return False
    known = {subject: label.name for subject, label in (labels or {}).items() if subject in event.subjects}
    main, *others = event.subjects or [0]
    names = {known.get(main, event.label), *map(known.get, others)}
    places = [(point.box, part.size) for part in event.parts for point in part.track]

    def actions(name: str | None, box: Box, size: tuple[int, int]) -> set[str]:
        return {
            r.action for r in settings.rules if _is_about(r, name) and _covers(r, settings, box, size, when)
        }

    found = (actions(name, *place) for name in names for place in places)
    return bool(places) and all(asked and "report" not in asked for asked in found)


def problems(settings: Settings, dated: bool = True, area: WatchedArea | None = None) -> list[str]:
    """Why some rules may not do what was meant, a line each.

    Args:
        settings: Holds the rules and the zones.
        dated: Whether all footage has a real time.
        area: What is watched, if there is also a mask.
    """
    found, allowed = [], (area or WatchedArea(settings.zones, None)).not_ignored
    for number, rule in enumerate(settings.rules, start=1):
        if rule.zone is not None and not _zones(rule, settings):
            where = "everywhere" if rule.action == "report" else "nowhere"
            found.append(
                f'rule {number} names the zone "{rule.zone}", which does not exist, so it applies {where}'
            )
        places = [rule.polygon] if rule.polygon else _zones(rule, settings) if rule.zone else []
        if rule.action == "report" and places and not any(map(allowed.shows_any, places)):
            found.append(f"rule {number} is about a place that is ignored or masked, so it reports nothing")
        if rule.hours and not dated:
            found.append(
                f"rule {number} has hours, so it does not apply to footage with no time; see --start-time"
            )
        found += [
            f'rule {number} names "{word}", a label that the built-in object detector never gives'
            for word in rule.labels
            if not classes.members(word) & classes.NAMES
        ]
    return found


def _reaches(rule: Rule, area: WatchedArea | None, box: Box, size: tuple[int, int]) -> bool:
    return area is None or (area.not_ignored if rule.polygon else area).shows_box(box, size)


def _is_about(rule: Rule, name: str | None) -> bool:
    return not rule.labels or any(classes.matches(wanted, name) for wanted in rule.labels)


def _covers(rule: Rule, settings: Settings, box: Box, size: tuple[int, int], when: datetime | None) -> bool:
    """Whether the time and the place are the rule's."""
    if rule.hours and not (when and any(hours.contains(when) for hours in rule.hours)):
        return False
    if rule.polygon and not is_in(rule.polygon, box, size):
        return False
    if rule.zone is None:
        return True
    zones = _zones(rule, settings)
    return any(is_in(zone, box, size) for zone in zones) if zones else rule.action == "report"


def _zones(rule: Rule, settings: Settings) -> list[list[tuple[float, float]]]:
    return [zone.polygon for zone in settings.zones if zone.name.casefold() == str(rule.zone).casefold()]


def _describe(rule: Rule, name: str | None, when: datetime | None) -> str:
    what = classes.a_or_an(name) if name else "something"
    where = f"in {rule.zone}" if rule.zone else "here"
    during = next((f" during {hours}" for hours in rule.hours if when and hours.contains(when)), "")
    return f"{what} {where}{during}, which a rule always reports"
