"""Each camera has one clock, whatever the machine's is and however its recorder writes the time."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from support.clips import DAY, SIZE, clip, hourly, picture
from support.filming import Form, film
from support.services import make_service
from support.watching import install_model

import oddwatch
from oddwatch import OddwatchError
from oddwatch.app.calendar import calendar
from oddwatch.app.cameras import opened
from oddwatch.runs import Run
from oddwatch.timezones import machine_zone
from oddwatch.video.cameras import find_camera

CAM, BERLIN = Path("cam"), ZoneInfo("Europe/Berlin")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def move_machine_to():
    with pytest.MonkeyPatch.context() as patch:
        yield lambda zone: (patch.setenv("TZ", zone), time.tzset())
    time.tzset()


def scan(inputs="cam", out="run", **options):
    return oddwatch.scan(inputs, out, **{"report": False} | options)


def hours_with(what):
    with opened("run") as cameras:
        days = calendar(cameras)
    return {(day, hour): n for day, counts in days.items() for hour, n in enumerate(counts[what]) if n}


def test_the_zone_of_the_first_scan_is_stored_and_used_on_any_machine(move_machine_to):
    files = hourly(CAM, DAY)
    move_machine_to("Asia/Tokyo"), scan()
    move_machine_to("America/Chicago")
    [event] = scan().events
    assert event.time_of_day.startswith("2026-09-01T13:00:0") and event.time_of_day.endswith("+09:00")
    assert Run.open("run").settings.timezone == "Asia/Tokyo"
    period = {"start": "2026-09-01T12:55", "end": "2026-09-01T13:05"}
    assert [match.source for match in oddwatch.find("run", **period)] == [str(files[5])]
    assert oddwatch.export("run", "case", **period) == [] and list(Path("case/originals").glob("*130000*"))
    assert sorted(hour for _, hour in hours_with("visits")) == list(range(8, 20))


def test_another_zone_moves_times_in_utc_and_leaves_those_of_the_recorders_clock():
    clip(CAM / "cam_20260901_080000.mp4", "walk"), clip(CAM / "cam_20260901_100000_UTC.mp4", "walk", seed=1)

    def starts(zone):
        return [source.start_time.isoformat()[11:] for source in scan(timezone=zone).sources]

    assert starts("europe/berlin") == ["08:00:00+02:00", "12:00:00+02:00"]
    assert starts("America/Los_Angeles") == starts(None) == ["03:00:00-07:00", "08:00:00-07:00"]
    with pytest.raises(OddwatchError, match="timezone: not the name of a time zone"):
        scan(timezone="Berlin time")


def test_rules_and_a_saved_model_keep_to_the_cameras_hours():
    for hour in (0, 7):  # 17:00 and midnight in Los Angeles
        clip(Path(f"cam/2026-09-01/{hour:02}/yard/10.00.mp4"), "walk " * 3, seed=hour)
    night = [{"action": "report", "hours": "22:00-06:00"}]
    events = scan(timezone="America/Los_Angeles", rules=night, save_model="yard.model").events
    assert {event.time_of_day[:13] for event in events} == {"2026-09-01T00"}
    assert scan(out="next", model="yard.model").sources[0].start_time.hour == 17
    install_model("yard.model", Path("live"), "yard")
    assert make_service(Path("live")).stores["yard"].zone.key == "America/Los_Angeles"


@pytest.mark.parametrize(
    ("name", "hours", "times"),
    [
        ("20260329_005954Z", "03:00-04:00", ["01:59:5+01:00", "03:00:0+02:00", "03:00:0+02:00"]),
        ("20261025_005954Z", "02:00-02:30", ["02:59:5+02:00", "02:00:0+01:00", "02:00:0+01:00"]),
        ("20260329_015954", "03:00-04:00", ["01:59:5+01:00", "03:00:0+02:00", "03:00:0+02:00"]),
    ],
)
def test_the_clocks_may_change_inside_a_file(name, hours, times):
    clip(CAM / f"{name}.mp4", "walk walk walk")
    settings = {"timezone": "Europe/Berlin", "rules": [{"action": "report", "hours": hours}]}
    events = scan(**settings).events
    assert [match.time_of_day[11:18] + match.time_of_day[-6:] for match in oddwatch.find("run")] == times
    assert [(event.cue, event.start > 6) for event in events] == [("rule", True)] * 2
    assert sum(hours_with("watched").values()) == 18
    assert {hour for _, hour in hours_with("watched")} == {int(time[:2]) for time in times}

    detector, start = (
        oddwatch.Detector(oddwatch.Settings(warmup=1, **settings)),
        Run.open("run").sources[0].start_time,
    )
    updates = [detector.cut("live", start.astimezone(UTC))]
    updates += [detector.push(picture("walk walk walk", n), n / 10) for n in range(180)] + [detector.flush()]
    assert [e.start > 6 for update in updates for e in update.ended if e.cue == "rule"] == [True, True]


@pytest.mark.parametrize(
    "names", [("20260329_015909", "20260329_030000"), ("20261025_025909", "20261025_020000")]
)
def test_an_incident_runs_on_into_the_first_file_after_the_clocks_change(names):
    script = "walk " * 8 + "odd walk"
    first, second = (
        clip(CAM / f"{names[0]}.mp4", script, stop=51),
        clip(CAM / f"{names[1]}.mp4", script, start=51),
    )
    change = datetime.strptime(names[0], "%Y%m%d_%H%M%S").replace(tzinfo=BERLIN).timestamp() + 51
    os.utime(first, (change, change)), os.utime(second, (change + 9, change + 9))
    [event] = scan(timezone="Europe/Berlin").events
    assert [part.source for part in event.parts] == [str(first), str(second)]


@pytest.mark.parametrize("by", ["overlap", "counter"])
def test_the_repeated_hour_is_told_apart_without_the_files_dates(by):
    for number, second in enumerate([0, 20, 40, 3, 23, 43]):
        when = f"2026-10-25 02:30:{second:02}"
        name = f"{number}.avi" if by == "counter" else f"{when.replace(':', '-')}.avi"
        CAM.mkdir(exist_ok=True)
        form = Form("avi", "mjpeg", "yuvj420p", (32, 32), 1, metadata={"date": when})
        film(
            CAM / name,
            lambda *_: picture("idle", 0)[:32, :32, None].repeat(3, 2),
            20 if by == "overlap" else 2,
            form,
        )
    sources = find_camera([CAM])[0].sources_in(BERLIN)
    assert [(source.start.second, source.start.fold) for source in sources] == [
        *((second, 0) for second in (0, 20, 40)),
        *((second, 1) for second in (3, 23, 43)),
    ]


@pytest.mark.parametrize(("name", "hour"), [("GX010001.MP4", 8), ("phone.mp4", 10)])
def test_a_gopros_tag_is_its_own_clock(name, hour):
    form = Form(size=SIZE, metadata={"creation_time": "2026-09-01T08:00:00Z"})
    film(Path(name), lambda *_: picture("idle", 0)[..., None].repeat(3, 2), 1, form)
    assert scan(name, timezone="Europe/Berlin").sources[0].start_time.hour == hour


@pytest.mark.parametrize("rules", ["CET-1CEST,M3.5.0,M10.5.0/3", "<+03>-3", "UTC0"])
def test_a_machine_whose_zone_has_no_name_gets_one_with_the_same_clock(move_machine_to, rules):
    move_machine_to(rules)
    zone = ZoneInfo(machine_zone())
    for moment in (time.time(), time.time() - 180 * 86400):
        assert datetime.fromtimestamp(moment, zone).replace(tzinfo=None) == datetime.fromtimestamp(moment)
