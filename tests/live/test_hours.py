from datetime import datetime, timedelta

import pytest

from oddwatch.hours import Hours
from oddwatch.settings import StrictModel

MONDAY = datetime(2026, 5, 4)


def hours_of_the_week(text):
    return [hour for hour in range(168) if Hours.parse(text).contains(MONDAY + timedelta(hours=hour))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mon 08:00-10:00", [8, 9]),
        ("Monday 8.00 – 10.00", [8, 9]),
        ("MON 11am to 1 pm", [11, 12]),
        ("sun 22:00-02:00", [0, 1, 166, 167]),
        ("tue 22:00-24:00", [46, 47]),
        ("sat, sun", list(range(120, 168))),
        ("sun-mon 12-13", [12, 156]),
        ("00:00-24:00", list(range(168))),
        ("23:30-00:30", list(range(0, 168, 24))),
    ],
)
def test_hours_are_read_as_people_write_them(text, expected):
    assert hours_of_the_week(text) == expected


@pytest.mark.parametrize("text", ["", "night", "25:00-06:00", "08:60-09:00", "08:00", "8-8", "13pm-2am", "t"])
def test_what_is_not_clear_is_refused(text):
    with pytest.raises(ValueError, match="00"):
        Hours.parse(text)


def test_hours_in_settings_come_back_as_they_were_written():
    class Schedule(StrictModel):
        hours: list[Hours]

    schedule = Schedule(hours=["Mon-Fri 22:00-06:00"])
    assert schedule.model_dump() == schedule.model_dump(mode="json") == {"hours": ["Mon-Fri 22:00-06:00"]}
    assert Schedule(hours=schedule.hours) == schedule
    assert Schedule.model_json_schema()["properties"]["hours"]["items"] == {"type": "string"}
