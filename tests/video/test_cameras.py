"""Which files are one camera, in what order, and at what time."""

import functools
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from support.filming import Form, film
from support.reading import read

from oddwatch.errors import OddwatchError
from oddwatch.video.cameras import find_camera, find_cameras
from oddwatch.video.seeking import Seeker

FOOTAGE = Path(__file__).parents[3] / "shared" / "footage"
SIZE = (160, 120)
ROAD, YARD, GATE = 1, 2, 3


def view(seed, size=SIZE, light=1.0):
    blocks = np.random.default_rng(seed).uniform(30, 220, (9 + seed, 12 + seed)) * light
    grey = cv2.resize(blocks.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")

    @functools.cache
    def make(seed, tag=None, light=1.0):
        form = Form(size=SIZE, metadata={"creation_time": tag} if tag else {})
        return film(folder / f"{seed}-{hash(tag)}-{light}.mp4", lambda *_: view(seed, light=light), 2, form)

    return make


@pytest.fixture
def tree(tmp_path, clip):
    """Makes files from {name: the arguments of `clip`}, and gives their folder."""

    def make(files):
        for name, made in files.items():
            (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(clip(*made) if isinstance(made, tuple) else clip(made), path)
        return tmp_path / "in"

    return make


def sizes(root, **options):
    return {camera.name: len(camera.sources) for camera in find_cameras([root], **options).cameras}


def timed(*inputs):
    return [
        (s.path.name, s.start and s.start.isoformat(), s.time_from) for s in find_camera(inputs)[0].sources
    ]


def recorded(pattern, cameras, apart=0):
    """Three files of each camera, over midnight. Each camera starts `apart` seconds after the one before."""
    files = {}
    for n in range(3):
        for k, (camera, seed) in enumerate(cameras.items()):
            when = datetime(2024, 5, 1, 23, 10) + timedelta(minutes=31 * n, seconds=apart * k)
            files[when.strftime(pattern).format(camera, n=len(files) + 1)] = seed
    return files


@pytest.mark.parametrize("apart", [0, 400], ids=["together", "in-turn"])
@pytest.mark.parametrize(
    ("pattern", "cameras", "names"),
    [
        ("%Y-%m-%d/%H/{}/%M.%S.mp4", ["road", "yard"], None),
        ("%Y/%m/%d/{}/%H%M%S.mp4", ["road", "yard"], None),
        ("{}/%Y-%m-%d/%H-%M-%S.mp4", ["1", "2"], None),
        ("%Y-%m-%d/{}/dav/%H/%H.%M.%S[R][0@0][0].dav", ["001", "002"], None),
        ("%Y-%m-%d_%H-%M-%S-{}.mp4", ["back", "front"], None),
        ("%Y%m%d/{}_%Y%m%d%H%M%S.mp4", ["ch01", "ch02"], None),
        ("{}_00_%Y%m%d%H%M%S.mp4", ["Drive", "Porch"], None),
        ("NVR_{}_%Y%m%d%H%M%S.mp4", ["00", "01"], ["NVR-00", "NVR-01"]),
        ("%Y_%m%d_%H%M%S_{n:03}{}.MP4", ["F", "R"], None),
        ("%Y%m%d%H%M%S_{n:06}{}.MP4", ["F", "R"], None),
        ("{}_%Y%m%d%H%M%S.mp4", ["A", "B"], None),
        ("DCIM/%Y%m%d_%H%M%S_N{}.mp4", ["F", "R"], None),
        ("{}_{n:04}.mp4", ["front", "rear"], None),
        ("{}_{n:04}.mp4", ["CH1", "CH2"], None),
        ("{}/clip{n}.mp4", ["road", "yard"], None),
    ],
)
def test_cameras_are_found_by_folder_and_name(tree, pattern, cameras, names, apart):
    root, names = (
        tree(recorded(pattern, dict(zip(cameras, (ROAD, YARD), strict=True)), apart)),
        names or cameras,
    )
    assert sizes(root, archive=True) == dict.fromkeys(names, 3)
    with pytest.raises(OddwatchError, match=f"2 cameras .{names[0]}.*, {names[1]}.*oddwatch batch"):
        find_camera([root])


def test_an_id_in_each_name_does_not_hide_the_cameras(tree):
    files = recorded("{}-%Y%m%d%H%M%S", {"porch": ROAD, "yard": YARD}, apart=400)
    ids = ["xkqfwz", "p3vn8q", "mm41zt", "hqwrty", "z9z9zk", "0ruvwx"]
    root = tree({f"{name}-{id}.mp4": seed for (name, seed), id in zip(files.items(), ids, strict=True)})
    assert sizes(root) == {"porch": 3, "yard": 3}


def test_a_card_s_folders_are_not_cameras_but_others_like_them_are(tree):
    root = tree({"DCIM/100MEDIA/1.mp4": ROAD, "DCIM/101MEDIA/1.mp4": ROAD, "101_DOOR/1.mp4": ROAD})
    assert sizes(root, archive=True) == {"101_DOOR": 1, "in": 2}


def test_channels_are_told_apart_even_in_the_dark_and_when_named_one_by_one(tree):
    root = tree(recorded("%Y%m%d_%H%M%S_{}.mp4", {"ch1": (ROAD, None, 0), "ch2": (ROAD, None, 0)}))
    with pytest.raises(OddwatchError, match="ch1, ch2"):
        find_camera(sorted(root.iterdir()))


@pytest.mark.parametrize(
    "names",
    [
        ["clip1.mp4", "clip2.mp4", "clip3.mp4"],
        ["CAM00001.mp4", "CAM00002.mp4", "cam_003.mp4"],
        ["day1/1.mp4", "day1/2.mp4", "day2/1.mp4", "day2/2.mp4"],
        ["100MEDIA/IMG_0998.AVI", "100MEDIA/IMG_0999.AVI", "101MEDIA/IMG_0001.AVI"],
        ["s2-a1.mp4", "s2-a2.mp4", "s3-a1.mp4", "s3-a2.mp4"],
        ["GOPR0001.MP4", "GP010001.MP4", "GP020001.MP4", "GOPR0002.MP4"],
        ["01-20240501080000.mkv", "02-20240501090000.mkv", "03-20240501100000.mkv"],
        [
            "NO20240501-080000F.MP4",
            "EV20240501-080100F.MP4",
            "NO20240501-080200F.MP4",
            "EV20240501-080300F.MP4",
        ],
        [
            "20240501_080000_NF.mp4",
            "20240501_080100_EF.mp4",
            "20240501_080200_NF.mp4",
            "20240501_080300_EF.mp4",
        ],
        ["Rec_20240501_080000_6D28808_1A468F9.mp4", "Rec_20240501_090000_6D28808_23BC1.mp4"],
        [f"2024-05-0{day}/{hour}/{hour}0000.mp4" for day in (1, 2) for hour in ("08", "20")],
    ],
    ids=lambda names: names[0],
)
def test_numbers_and_kinds_of_recording_are_one_camera_even_if_it_moves(tree, names):
    root = tree({name: seed for seed, name in enumerate(names, 1)})
    assert [s.path.relative_to(root).as_posix() for s in find_camera([root])[0].sources] == names


def test_other_names_for_one_view_are_one_camera(tree):
    night, black = (ROAD, None, 0.2), (ROAD, None, 0)
    root = tree({"day/a1.mp4": ROAD, "day/a2.mp4": ROAD, "night/b1.mp4": night, "off/c.mp4": black})
    assert sizes(root) == {"day": 4}


def test_inputs_without_times_are_one_camera_in_the_order_given(tree):
    root = tree({"lead-in/train1.mp4": ROAD, "lead-in/train2.mp4": ROAD, "clips/a1.mp4": YARD})
    assert [name for name, *_ in timed(root / "lead-in", root / "clips")] == [
        "train1.mp4",
        "train2.mp4",
        "a1.mp4",
    ]


def test_an_archive_s_folders_are_cameras_whatever_they_show(tree):
    car = recorded("car/%Y%m%d_%H%M%S_{}.mp4", {"front": ROAD, "rear": YARD})
    root = tree(
        {"cam 1/a.mp4": ROAD, "cam 2/day1/a.mp4": ROAD, "cam 2/day2/a.mp4": ROAD, "gate.mp4": GATE} | car
    )
    (root / "stopped").mkdir()
    (root / "cam 2" / "notes.txt").write_text("notes")
    assert sizes(root, archive=True) == {
        "cam 1": 1, "cam 2": 2, "car-front": 3, "car-rear": 3, "gate": 1, "stopped": 0,
    }  # fmt: skip
    assert [len(camera.skipped) for camera in find_cameras([root], archive=True).cameras] == [
        0,
        1,
        0,
        0,
        0,
        0,
    ]


def test_days_are_not_cameras(tree):
    root = tree(recorded("%Y-%m-%d/%H/%M.mp4", {"": ROAD}))
    (root / "2024-05-03").mkdir()
    assert sizes(root, archive=True) == {"in": 3}
    assert find_cameras([root]).cameras[0].describe() == (
        "in: 3 sources, 2024-05-01 23:10 to 2024-05-02 00:12 (time from folder and file names)"
    )


def test_tags_put_files_in_order(tree):
    root = tree({"a.mp4": (ROAD, "2024-05-01T09:00:00Z"), "b.mp4": (ROAD, "2024-05-01T08:00:00Z")})
    expected = [("b.mp4", "2024-05-01T08:00:00+00:00", "tag"), ("a.mp4", "2024-05-01T09:00:00+00:00", "tag")]
    assert timed(root) == timed(root / "a.mp4", root / "b.mp4") == expected


def test_a_file_s_name_comes_before_its_tag_and_that_before_its_folder(tree):
    exported = (ROAD, "2024-06-09T12:00:00Z")
    root = tree({"20240501_230000.mp4": exported, "2024-07-01_10-00-00/a.mp4": exported})
    assert timed(root) == [
        ("20240501_230000.mp4", "2024-05-01T23:00:00", "file name"),
        ("a.mp4", "2024-06-09T12:00:00+00:00", "tag"),
    ]


def test_chapters_that_share_a_time_follow_each_other(tree):
    root = tree(
        dict.fromkeys(["GH010001.MP4", "GH020001.MP4", "GL010001.LRV"], (ROAD, "2024-05-01T08:00:00Z"))
    )
    assert timed(root)[1:] == [("GH020001.MP4", "2024-05-01T08:00:02", "previous file")]


def test_the_times_of_a_quick_conversion_are_not_believed(tmp_path):
    for number, second in enumerate([2, 0, 1]):
        form = Form(size=SIZE, metadata={"creation_time": f"2024-05-01T08:00:0{second}Z"})
        film(tmp_path / f"{number}.mp4", lambda *_: view(ROAD), 4, form)
    assert timed(tmp_path) == [(f"{number}.mp4", None, None) for number in range(3)]


@pytest.mark.parametrize("tag", ["9999-12-31 23:59:59", "1970-01-01 00:00:09", "2024-13-45 10:00:00"])
def test_an_impossible_tag_gives_no_time(tmp_path, tag):
    path = film(tmp_path / "a.avi", lambda *_: view(ROAD), 1, Form("avi", size=SIZE, metadata={"date": tag}))
    assert timed(path) == [("a.avi", None, None)]


def test_a_recorder_s_clock_dates_its_file(filmed):
    assert timed(filmed("dav")) == [("dav.dav", "2024-05-06T23:59:55", "recorder's clock")]


def with_tracks(path, *tracks):
    """Each track is a view, a size and a number of frames."""
    with av.open(path, "w") as output:
        streams = [output.add_stream("libx264", 10, width=size[0], height=size[1]) for _, size, _ in tracks]
        for number in range(30):
            for stream, (seed, size, count) in zip(streams, tracks, strict=True):
                if number < count:
                    output.mux(stream.encode(av.VideoFrame.from_ndarray(view(seed, size), "rgb24")))
        output.mux([packet for stream in streams for packet in stream.encode()])
    return path


@pytest.mark.parametrize("suffix", ["avi", "mp4", "mkv", "ts"])
@pytest.mark.parametrize("size", [SIZE, (96, 64)], ids=["equal", "smaller"])
def test_a_second_track_is_a_second_camera(tmp_path, suffix, size):
    path = with_tracks(tmp_path / f"car.{suffix}", (ROAD, SIZE, 30), (YARD, size, 30))
    cameras = find_cameras([tmp_path], archive=True).cameras
    assert [(camera.name, camera.sources[0].track) for camera in cameras] == [("car", 1), ("car-track2", 2)]
    frames, unread = read(path, track=2)
    assert (len(frames), unread) == (30, [])
    with Seeker(path, track=2) as seeker:
        assert np.abs(seeker.frame_at(1).rgb().astype(int) - view(YARD, size)).mean() < 4
    assert [(u.reason, u.damage) for u in read(path)[1]] == [("video track 2 was not read", True)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(
    ("other", "reason"),
    [((ROAD, (320, 240), 2), "only a few stills"), ((ROAD, (80, 60), 30), "a smaller copy of track 2")],
    ids=["stills", "preview"],
)
def test_stills_and_previews_are_not_cameras_and_are_listed(tmp_path, suffix, other, reason):
    camera, [skipped] = find_camera([with_tracks(tmp_path / f"a.{suffix}", other, (ROAD, SIZE, 30))])
    assert [source.track for source in camera.sources] == [2]
    assert skipped.reason.startswith("video track 1 was not read")
    assert skipped.reason.endswith(reason)


@pytest.mark.skipif(not FOOTAGE.exists(), reason="needs the shared footage")
def test_each_labelled_set_is_one_camera_in_the_order_given():
    for labels in FOOTAGE.glob("*/labels.csv"):
        folders = [labels.with_name(name) for name in ("lead-in", "clips") if labels.with_name(name).exists()]
        files = [file for folder in folders for file in sorted(folder.iterdir())]
        for inputs in (folders, files):
            assert [source.path for source in find_camera(inputs)[0].sources] == files
        assert len(find_camera([labels.parent])[0].sources) == len(files)
