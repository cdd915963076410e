from datetime import datetime
from types import SimpleNamespace

import pytest
from pydantic import ValidationError
from support.named_scenes import SIZE, subject

from oddwatch.events import rules
from oddwatch.events.results import Detection, Evidence, FrameResult, Label
from oddwatch.settings import Settings

LEFT_HALF = [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]
LEFT, RIGHT = (20, 60, 24, 70), (250, 60, 24, 70)
NIGHT, NOON = datetime(2026, 9, 7, 3, 35), datetime(2026, 9, 7, 12)
NIGHT_WATCH = {"action": "report", "labels": "Person", "zone": "porch", "hours": "23:00-06:00"}
NO_CATS = {"action": "mute", "labels": ["cats"]}


def having(*written, zone="Porch"):
    return Settings(objects=True, rules=written, zones=[{"name": zone, "polygon": LEFT_HALF}])


def after_rules(settings, name, box=LEFT, when=NIGHT, odd=()):
    found = [Detection(9, box, "fast", (0, 0), Evidence(), number) for number in odd]
    result = FrameResult("a", 0, 0, SIZE, 0, True, 0, found)
    rules.apply(settings, result, {1: box}, {1: Label(name)} if name else {}, when)
    return result.detections


def event(label, subjects=(1,), cue="place", seconds=1):
    return SimpleNamespace(label=label, subjects=subjects, cue=cue, parts=subject(1, "a", 0, seconds).parts)


@pytest.mark.parametrize(
    ("name", "box", "when", "reported"),
    [
        ("person", LEFT, NIGHT, True),
        ("bicycle", LEFT, NIGHT, True),
        ("cat", LEFT, NIGHT, False),
        (None, LEFT, NIGHT, False),
        ("person", RIGHT, NIGHT, False),
        ("person", LEFT, NOON, False),
        ("person", LEFT, None, False),
    ],
)
def test_a_rule_reports_a_usual_subject_when_all_its_conditions_hold(name, box, when, reported):
    assert [found.cue for found in after_rules(having(NIGHT_WATCH), name, box, when)] == ["rule"] * reported


def test_the_reason_names_the_rule():
    (found,) = after_rules(having(NIGHT_WATCH), "person")

    assert found.detail == "a person in porch during 23:00-06:00, which a rule always reports"


def test_a_place_drawn_on_the_ground_catches_whoever_stands_in_it():
    rule = {"action": "report", "polygon": [(0, 0.7), (1, 0.7), (1, 1), (0, 1)]}

    assert len(after_rules(having(rule), None)) == 1


def test_ignoring_takes_out_only_that_subject_and_reporting_wins():
    ignore = {"action": "ignore", "labels": "animal"}

    assert [found.subject for found in after_rules(having(ignore), "dog", odd=(1, 2))] == [2]
    assert len(after_rules(having(ignore), None, odd=[1])) == 1
    assert len(after_rules(having(ignore, {"action": "report", "labels": "dog"}), "dog", odd=[1])) == 2


def test_an_alert_is_muted_only_if_the_rules_cover_everyone_in_it():
    settings, cat, person = having(NO_CATS), Label("cat"), Label("person")

    assert rules.muted(settings, event("cat"), NOON)
    assert rules.muted(settings, event(None, (1, 2)), NOON, {1: cat, 2: cat})
    assert not rules.muted(settings, event("cat", (1, 2)), NOON, {1: cat, 2: person})
    assert not rules.muted(settings, event("cat", (1, 2)), NOON, {1: cat})
    assert not rules.muted(settings, event(None), NOON)


def test_muting_ends_where_the_subject_leaves_the_place_and_never_hides_a_covered_camera():
    settings = having({"action": "mute", "zone": "porch"})

    assert rules.muted(settings, event("person"), NOON)
    assert not rules.muted(settings, event("person", seconds=4), NOON)
    assert not rules.muted(settings, event(None, (), "view"), NOON)


def test_a_rule_that_reports_overrides_one_that_mutes():
    settings = having({"action": "mute", "labels": "person"}, NIGHT_WATCH)

    assert [rules.muted(settings, event("person"), when) for when in (NOON, NIGHT)] == [True, False]


def test_a_renamed_zone_loses_no_alert_and_is_named():
    settings = having(NIGHT_WATCH, NO_CATS | {"zone": "porch"}, zone="steps")

    assert len(after_rules(settings, "person", RIGHT)) == 1
    assert not rules.muted(settings, event("cat"), NIGHT)
    assert [line.split()[-1] for line in rules.problems(settings)] == ["everywhere", "nowhere"]


def test_rules_that_cannot_apply_are_pointed_out():
    assert rules.problems(having(NIGHT_WATCH, NO_CATS)) == []
    assert "no time" in rules.problems(having(NIGHT_WATCH), dated=False)[0]
    assert '"persn"' in rules.problems(having({"action": "report", "labels": "persn"}))[0]
    with pytest.raises(ValidationError, match="needs objects"):
        Settings(rules=[NO_CATS])
