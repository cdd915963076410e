"""A lane with one visitor at a time, and a camera that records a clip for each over many days."""

from datetime import datetime, timedelta
from functools import cache

import cv2
import numpy as np
import pytest
from support import scenes
from support.scenes import cues, during, either_way, film, follows, passers_by, span, summary, track

from oddwatch.demo.stage import Actor, crossing, falling, leaving, taking

LANE = passers_by(14)
LEARNED = span(LANE[-1])[1] + 5
FALL = falling(LEARNED, 100)
PROWLER = scenes.pacing(LEARNED + 125, 180, y=0.66)
THIEF, STOLEN = taking(LEARNED + 330, x=0.75, y=0.7)
OWNER, BAG = leaving(LEARNED + 365, x=0.3, y=0.7)
SECONDS = LEARNED + 440


@cache
def lane(online):
    return _lane().events(online)


@cache
def _lane():
    return track([*LANE, FALL, PROWLER, THIEF, STOLEN, OWNER, BAG], SECONDS, warmup=2, fps=5)


@pytest.mark.parametrize(("online", "allowed"), [(False, 0), (True, 3)], ids=["hindsight", "online"])
def test_its_own_traffic_is_learned_within_a_few_visits(online, allowed):
    found = during(lane(online), span(LANE[allowed])[0], LEARNED)
    assert not found, summary(found)


@either_way
def test_someone_who_stays_down_is_one_event_for_as_long_as_he_lies_there(online):
    found = during(lane(online), *span(FALL))
    assert cues(found) == ["fallen"], summary(found)
    assert found[0].start < FALL.down[0] and FALL.down[1] - 1 < found[0].end < span(FALL)[1] + 1


@either_way
def test_a_prowler_who_paces_for_three_minutes_is_one_event_of_three_minutes(online):
    found = during(lane(online), *span(PROWLER))
    assert len(found) == 1, summary(found)
    assert found[0].cue in ("turning", "direction", "lingering")
    assert found[0].end - found[0].start == pytest.approx(180, abs=10)
    assert follows(found[0], PROWLER) > 0.95


@either_way
@pytest.mark.parametrize(("cue", "author", "seconds"), [("taken", THIEF, 33), ("left", OWNER, 75)])
def test_a_change_starts_with_its_author(cue, author, seconds, online):
    start = span(author)[0]
    found = during(lane(online), start, start + seconds)
    assert cues(found) == [cue], summary(found)
    assert start <= found[0].start < author.marks[2][0]
    assert (found[0].end > SECONDS - 2) == (cue == "left")


@either_way
def test_the_first_person_in_a_long_empty_yard_is_an_event(online):
    found = _yard().events(online)
    assert cues(found) == ["place"], summary(found)
    assert found[0].evidence.usual_visit is None


@cache
def _yard():
    return track([crossing(45)], 60, fps=5)


def test_it_is_cautious_while_it_has_seen_little():
    assert track([crossing(4)], 14, warmup=2).events(online=True) == []


FIRST_DAY = datetime(2024, 9, 2)
NIGHT_VISITS = [(5, 3.1), (7, 2.6), (29, 3.4)]  # day and hour
LAWN_VISITS = [(4, 12.5), (6, 15.2), (8, 10.4)]
AFTER_A_BREAK = 29


def name(day, hour, who):
    return f"{FIRST_DAY + timedelta(days=day, hours=hour):%m%d-%H%M}-{who}"


def diary():
    """Nine days, and one more after three weeks: people by day, and a cat every night."""
    random = np.random.default_rng(2)
    for day in (*range(9), AFTER_A_BREAK):
        for hour in np.linspace(8, 19, 8) + random.uniform(-0.6, 0.6, 8):
            seconds, y, coat = random.uniform(7, 9), random.uniform(0.6, 0.7), int(random.integers(6))
            yield day, hour, "family", crossing(1, seconds, y, coat=coat)
        y = random.uniform(0.62, 0.68)
        yield day, random.uniform(2, 4), "cat", Actor(((1, -0.05, y), (10, 1.05, y)), 3, 0.07, "cat")
    yield from ((*when, "stranger", crossing(1, 8, coat=3)) for when in NIGHT_VISITS)
    yield from ((*when, "trespasser", scenes.on_the_lawn(1)) for when in LAWN_VISITS)


def light(hour):
    gain = 0.35 if hour < 6 else 1 - 0.04 * abs(hour - 13)
    return lambda picture, time: cv2.convertScaleAbs(picture, alpha=gain)


@cache
def days():
    clips = (
        (
            name(day, hour, who),
            FIRST_DAY + timedelta(days=day, hours=float(hour)),
            film([actor], span(actor)[1] + 1, effect=light(hour), fps=5),
        )
        for day, hour, who, actor in sorted(diary(), key=lambda entry: entry[:2])
    )
    return scenes.track_clips(clips, warmup=60)


@cache
def day_events(online):
    """Online, from the fourth day."""
    return [event for event in days().events(online) if not online or event.source > name(3, 0, "")]


def events_of(who, online):
    return [event for event in day_events(online) if event.source.endswith(who)]


@either_way
def test_someone_on_the_usual_path_at_night_is_an_event_even_weeks_later(online):
    found = events_of("stranger", online)
    assert [(e.source, e.cue) for e in found] == [(name(*when, "stranger"), "time") for when in NIGHT_VISITS]
    assert "03:06" in found[0].reason


@either_way
@pytest.mark.parametrize("who", ["cat", "family"])
def test_daily_habits_are_no_events_even_weeks_later(who, online):
    assert not events_of(who, online), summary(day_events(online))


@either_way
def test_a_rare_visit_is_reported_the_second_and_third_time(online):
    found = [(event.source, event.cue) for event in events_of("trespasser", online)]
    assert found == [(name(*when, "trespasser"), "place") for when in LAWN_VISITS]


def test_rarity_counts_visits_and_days():
    visits = len(list(diary()))
    assert {event.rarity for event in events_of("trespasser", False)} == {f"3 of {visits} visits in 10 days"}
    assert [event.rarity.split()[0] for event in events_of("trespasser", True)] == ["1", "2", "3"]


@either_way
def test_another_trespasser_is_not_shown_as_what_is_usual(online):
    assert [event.evidence.usual_visit for event in events_of("trespasser", online)] == [None] * 3


def test_day_and_night_are_one_place_and_each_clip_is_one_visit():
    assert {tracks.view for tracks in days().tracks} == {0}
    sources = [subject.parts[0].source for subject in days().subjects]
    assert sources == sorted(name(*entry[:3]) for entry in diary())
