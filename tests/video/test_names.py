"""Dates and times in the names that recorders give to files and folders."""

from pathlib import Path

import pytest

from oddwatch.video.names import times_in_names

WHEN = "2024-05-21T18:30:07"


def starts(*names):
    found = times_in_names(Path("/media", name) for name in names)
    return [name.start and name.start.isoformat() for name in found.values()]


@pytest.mark.parametrize(
    "name",
    [
        "Drive_00_20240521183007.mp4",
        "RecM02_DST20240521_183007_183107_6D28808_1A468F9.mp4",
        "192.168.1.64_01_20240521183007000.mp4",
        "NVR_ch1_main_20240521183007_20240521190000.dav",
        "unit_2000_20240521183007.mp4",
        "ch0120240521183007.mp4",
        "20240521-183007-183500_192.168.1.11-CH2.avi",
        "H20240521-183007P1N2P0.avi",
        "2024-05-21_18-30-07-left_repeater.mp4",
        "2024_0521_183007_001F.MP4",
        "REC_2024_05_21_18_30_07_F.MP4",
        "NO20240521-183007-000123F.MP4",
        "FILE240521-183007F.MOV",
        "A240521_183007_183058.264",
        "240521183007.avi",
        "07-20240521183007.mkv",
        "2024-05-21T18:30:07.mp4.tmp",
        "2024.05.21 - 18.30.07.mp4",
        "2024-5-21 18h30m07s.mp4",
        "Recording 2024-05-21 at 6.30.07 PM.mov",
        "Garden 5-21-2024, 6.30.07pm.mp4",
        "21.05.2024 18.30.07.mp4",
        "21052024_183007.mp4",
        "bus_May.21.2024_18.30.07+.avi",
        "21May2024-183007.mp4",
        "2024年05月21日18时30分07秒.mp4",
        "20240521_ch1_183007.mp4",
        "18-30-07_2024-05-21.mp4",
        "Camera1/2024-05-21/18-30-07.mp4",
        "2024-05-21/001/dav/18/18.30.07-18.45.00[R][0@0][0].dav",
        "2024/05/21/183007.mp4",
        "202405/21/1M183007.mp4",
        "2024-05/21/18/yard/30.07.mp4",
        "20240521/18/30_07.mp4",
        "20240521/183007_183107.mp4",
        "2024052118/30M07S_1716287407.mp4",
        "2024Y05M21D18H/30M07S60.mp4",
        "events/3/24/05/21/18/30/07/123456-video.mp4",
        "events/12/24/05/21/18/30/07",
        "2024-05-21/001/jpg/18/30/07[M][0@0][0].jpg",
        "2024-05-21/001/jpg/18/30.07[M][0@0][0].jpg",
        "cam_20240521_183007_Zone.mp4",
        "backup 2025-01-03/Drive_20240521183007.mp4",
        "2024-05-21_18-30-07/video.mp4",
    ],
)
def test_each_way_of_writing_gives_the_same_time(name):
    assert starts(name) == [WHEN]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("2024-05-21/18/yard/30.07.mp4", f"{WHEN}+00:00"),
        ("PXL_20240521_183007250.mp4", f"{WHEN}.250000+00:00"),
        ("blink/24-05/24-05-21/18-30-07_Porch_001.mp4", f"{WHEN}+00:00"),
        ("blink_backups/Porch_2024-05-21_18-30-07.mp4", f"{WHEN}+00:00"),
        ("porch-2024-05-21t18-30-07-00-00.mp4", f"{WHEN}+00:00"),
        ("Porch_2024-05-21T18_30_07+00_00.mp4", f"{WHEN}+00:00"),
        ("Porch_2024-05-21T18_30_07+05_30.mp4", f"{WHEN}+05:30"),
        ("cam_20240521_183007_UTC.mp4", f"{WHEN}+00:00"),
        ("cam_20240521_183007_ch1_UTC.mp4", f"{WHEN}+00:00"),
        ("2024-05-21T18-30-07-250Z.mp4", f"{WHEN}+00:00"),
        ("Porch 2024-05-21 18.30.07 GMT+2.mp4", f"{WHEN}+02:00"),
        ("Porch 2024-05-21 18.30.07 UTC-0530.mp4", f"{WHEN}-05:30"),
        ("cam.20240521_183007Z.mp4", f"{WHEN}+00:00"),
        ("2024-05-21T18-30-07+0200.mp4", f"{WHEN}+02:00"),
        ("2024-05-21T18-30-07-0500.mp4", f"{WHEN}-05:00"),
        ("yard-1716316207.mp4", f"{WHEN}+00:00"),
        ("B4FBE4_0_rotating_1716316207000.mp4", f"{WHEN}+00:00"),
        ("record/20240521/18/30.mp4", "2024-05-21T18:30:00"),
        ("yard_2024-05-21_18-30.mp4", "2024-05-21T18:30:00"),
        ("202405211830.mp4", "2024-05-21T18:30:00"),
        ("2024-05-21 12.00.07 AM.mp4", "2024-05-21T00:00:07"),
        ("20240521_000000.mp4", "2024-05-21T00:00:00"),
    ],
)
def test_zones_and_coarser_clocks(name, expected):
    assert starts(name) == [expected]


@pytest.mark.parametrize(
    "names",
    [
        ["clip0001.mp4", "10_0037.mp4", "GH010001.MP4", "hiv00000.mp4", "00010000123000000.mp4"],
        ["99991231_235959.mp4", "19700101_000009_NF.mp4", "20240231_120000.mp4", "20240521_256161.mp4"],
        ["VID-20240521-WA0001.mp4", "2024-05-21.mp4", "2024-05-21/clip12.mp4"],
        ["20240521_0001.mp4", "20240521_0002.mp4"],
        ["20240521_000001.mp4", "20240521_000002.mp4"],
        ["20240521/IMG_000123.mp4", "20240521/IMG_000124.mp4"],
        ["20240521/01/0001.mp4", "20240521/01/0002.mp4"],
        ["100101_100200.mp4", "100201_100300.mp4", "101301_101400.mp4"],
        ["events/3/2024-05-21/123456/123456-video.mp4", "events/3/2024-05-21/123459/123459-video.mp4"],
        ["events/3/2024-05-21/123456/Event-123456-r1-s1.mp4"],
        ["run-20240521/part_101500.mp4"],
        ["2024-05-21_18-30-07/clips/1.mp4"],
    ],
    ids=lambda names: names[0],
)
def test_other_numbers_and_impossible_times_are_not_times(names):
    assert starts(*names) == [None] * len(names)


@pytest.mark.parametrize(
    ("days", "first", "time_from"),
    [
        (["01-05-2024", "13-05-2024"], "2024-05-01", "file name"),
        (["01-05-2024", "01-13-2024"], "2024-01-05", "file name"),
        (["01-05-2024", "01-06-2024"], "2024-01-05", "file name (month first assumed)"),
        (["01.05.2024"], "2024-05-01", "file name (day first assumed)"),
    ],
)
def test_other_files_settle_day_and_month_or_the_guess_is_owned_to(days, first, time_from):
    found = next(iter(times_in_names(Path(f"{day}_18-30-07.mp4") for day in days).values()))
    assert (found.start.date().isoformat(), found.time_from) == (first, time_from)
