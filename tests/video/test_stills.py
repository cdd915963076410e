"""Images that tell when they were taken, as on a trail camera's card."""

from datetime import datetime, timedelta

import pytest
from PIL import Image
from support.clips import picture
from support.filming import Form, film
from support.reading import draw, fingerprints, read

from oddwatch.video.cameras import find_camera
from oddwatch.video.seeking import Seeker
from oddwatch.video.stills import files_of

DAWN = datetime(2024, 5, 1, 5, 0, 0)


def shoot(folder, seconds, name="IMG_{n:04}.JPG", exif=True):
    for number, second in enumerate(seconds, 1):
        when, tags = DAWN + timedelta(seconds=second), Image.Exif()
        if exif:
            tags.get_ifd(0x8769)[0x9003] = f"{when:%Y:%m:%d %H:%M:%S}"
        picture = Image.fromarray(draw(number % 12, (160, 90)))
        picture.save(folder / when.strftime(name).format(n=number), exif=tags)


def found(*inputs, **options):
    sources = find_camera(inputs, **options)[0].sources
    return [(s.start and (s.start - DAWN).total_seconds(), len(files_of(s.path))) for s in sources]


@pytest.mark.parametrize(
    ("name", "exif", "time_from"),
    [("IMG_{n:04}.JPG", True, "EXIF"), ("%Y%m%d_%H%M%S_{n}.jpg", False, "file name")],
)
def test_each_burst_is_a_source_with_its_own_times(tmp_path, name, exif, time_from):
    shoot(tmp_path, [0, 0, 2, 700, 701, 702, 9000], name, exif)
    assert found(tmp_path) == found(*sorted(tmp_path.iterdir())) == [(0, 3), (700, 3), (9000, 1)]
    first, second, _ = find_camera([tmp_path])[0].sources
    frames, unread = read(first.path)
    assert ([frame.time for frame in frames], unread, first.time_from) == ([0, 0.5, 2], [], time_from)
    with Seeker(second.path) as seeker:
        assert fingerprints(seeker.frames(1, 2)) == fingerprints(read(second.path)[0][1:])


def test_bursts_and_clips_on_one_card_go_in_order_of_time(tmp_path):
    shoot(tmp_path, [0, 1, 900, 901])
    film(tmp_path / "IMG_0009.AVI", draw, 1, Form("avi", metadata={"date": "2024-05-01 05:05:00"}))
    assert found(tmp_path) == [(0, 2), (300, 1), (900, 2)]


def test_a_damaged_image_is_reported_in_its_burst(tmp_path):
    shoot(tmp_path, [0, 1, 2, 900, 901])
    (tmp_path / "IMG_0002.JPG").write_bytes(b"not a picture")
    assert found(tmp_path) == [(0, 3), (900, 2)]
    frames, [stretch] = read(tmp_path / "IMG_0001.JPG")
    assert ([frame.number for frame in frames], stretch.damage) == ([0, 2], True)


def test_one_unbroken_run_is_its_folder(tmp_path):
    shoot(tmp_path, [0, 2, 4])
    assert found(tmp_path) == [(0, 3)]
    assert [frame.time for frame in read(tmp_path)[0]] == [0, 2, 4]


@pytest.mark.parametrize("seconds", [range(0, 720, 60), [0] * 70], ids=["time-lapse", "exported"])
def test_times_that_are_no_frame_rate_leave_a_plain_sequence(tmp_path, seconds):
    shoot(tmp_path, seconds)
    assert found(tmp_path) == [(None, len(seconds))]
    assert read(tmp_path)[0][1].time == 0.1


def test_a_given_rate_makes_one_source(tmp_path):
    shoot(tmp_path, [0, 1, 900, 901])
    assert found(tmp_path, fps=2) == [(None, 4)]


def test_a_photograph_without_a_time_does_not_take_anothers(tmp_path):
    shoot(tmp_path, [0, 0, 0], exif=False), shoot(tmp_path, [0])
    assert found(tmp_path) == [(0, 1), (None, 1), (None, 1)]


def test_one_of_many_unrelated_photographs_keeps_its_own_time(tmp_path):
    for number in range(21):
        tags = Image.Exif()
        if number == 7:
            tags[0x8769] = {0x9003: f"{DAWN:%Y:%m:%d %H:%M:%S}"}
        Image.fromarray(picture("idle", 0, view=number)).save(tmp_path / f"IMG_{number:04}.jpg", exif=tags)
    assert found(tmp_path) == [(None, 1)] * 7 + [(0, 1)] + [(None, 1)] * 13


def test_a_dahua_cameras_snapshots_keep_their_seconds(tmp_path):
    folder = tmp_path / "2024-05-01/001/jpg/05/00"
    folder.mkdir(parents=True)
    shoot(folder, [7, 8, 40, 41], "%S[M][0@0][0].jpg", exif=False)
    assert found(tmp_path) == [(7, 2), (40, 2)]


@pytest.mark.parametrize(("scheme", "start"), [("24/05/01/05/00/07", 7), ("2024-05-01/123456", None)])
def test_a_zoneminder_event_is_one_sequence(tmp_path, scheme, start):
    (tmp_path / "3" / scheme).mkdir(parents=True)
    shoot(tmp_path / "3" / scheme, [0, 0, 0], "{n:05}-capture.jpg", exif=False)
    assert found(tmp_path) == [(start, 3)]
