import shutil

import pytest

from oddwatch.errors import OddwatchError
from oddwatch.video.finding import find_sources
from oddwatch.video.stills import files_of


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"x")


def names(paths, folder):
    return [path.relative_to(folder).as_posix() for path in paths]


def test_a_tree_is_taken_in_natural_order_without_its_clutter(tmp_path):
    clips = ["day2/clip9.MP4", "day2/Clip10.avi", "day2/clip11.dav", "day10/1.h264"]
    make(tmp_path, *clips, "day2/clip9.jpg", "day2/clip10.jpg", "day2/clip9.THM")
    make(tmp_path, "day2/._clip9.MP4", ".trash/a.mp4", "@eaDir/a.mp4")
    found = find_sources([tmp_path])
    assert names(found.sources, tmp_path) == clips
    assert {skipped.path.name for skipped in found.skipped} == {"clip9.jpg", "clip10.jpg", "clip9.THM"}
    assert not any(skipped.unreadable for skipped in found.skipped)


def test_inputs_keep_their_order_and_are_taken_once(tmp_path):
    make(tmp_path, "a.mp4", "b.mp4", "c.unknown")
    (tmp_path / "loop").symlink_to(tmp_path)
    found = find_sources([tmp_path / "c.unknown", tmp_path / "b.mp4", tmp_path])
    assert names(found.sources, tmp_path) == ["c.unknown", "b.mp4", "a.mp4"]


def test_numbered_images_are_one_source(tmp_path):
    make(tmp_path, "a/img10.JPG", "a/img9.jpg", "a/img11.jpg", "a/mask.png", "a/map1.png", "b/only1.png")
    assert names(find_sources([tmp_path]).sources, tmp_path) == ["a"]
    assert names(files_of(tmp_path / "a"), tmp_path / "a") == ["img9.jpg", "img10.JPG", "img11.jpg"]


def test_a_folder_of_thumbnails_among_clips_is_not_a_source(tmp_path):
    make(tmp_path, "CLIP/C0001.MP4", "CLIP/C0002.MP4", "THMBNL/C0001T01.JPG", "THMBNL/C0002T01.JPG")
    make(tmp_path, "CLIP/previews/1.jpg", "CLIP/previews/2.jpg")
    found = find_sources([tmp_path])
    assert names(found.sources, tmp_path) == ["CLIP/C0001.MP4", "CLIP/C0002.MP4"]
    assert len(found.skipped) == 4


def test_ground_truth_masks_are_not_footage(tmp_path):
    make(
        tmp_path,
        *(f"Test003{kind}/00{n}.{suffix}" for kind, suffix in (("", "tif"), ("_gt", "bmp")) for n in (1, 2)),
    )
    for inputs in ([tmp_path], sorted(tmp_path.iterdir())):
        found = find_sources(inputs)
        assert names(found.sources, tmp_path) == ["Test003"]
        assert [(s.reason, s.unreadable) for s in found.skipped] == [("ground-truth masks", False)]


def test_a_video_is_found_whatever_its_suffix(tmp_path, filmed):
    clips = ["a.mp4.tmp", "b.m4s", "c", "d.dat", "e.mp4.part"]
    for name in clips:
        shutil.copy(filmed("mp4-fragmented"), tmp_path / name)
    make(tmp_path, "index.dat", "unfinished.mp4.tmp")
    found = find_sources([tmp_path])
    assert names(found.sources, tmp_path) == [*clips, "unfinished.mp4.tmp"]  # reading it will say why not
    assert [skipped.path.name for skipped in found.skipped] == ["index.dat"]


def test_a_file_that_was_never_recorded_into_is_not_missed_footage(tmp_path):
    (tmp_path / "blank.mp4").write_bytes(bytes(3 << 20))
    (tmp_path / "blanked.mp4").write_bytes(bytes(2 << 20) + b"footage!" * (1 << 17))
    found = find_sources([tmp_path])
    assert names(found.sources, tmp_path) == ["blanked.mp4"]
    assert [(s.path.name, s.unreadable) for s in found.skipped] == [("blank.mp4", False)]


def test_results_of_scans_are_left_out(tmp_path):
    make(tmp_path, "a.mp4", "old/events.json", "old/scores.csv", "old/clips/1.mp4", "new/clips/1.mp4")
    assert names(find_sources([tmp_path], exclude=tmp_path / "new").sources, tmp_path) == ["a.mp4"]


def test_a_broken_link_counts_as_missed_footage(tmp_path):
    make(tmp_path, "a.mp4")
    (tmp_path / "b.mp4").symlink_to(tmp_path / "gone")
    assert [(s.path.name, s.unreadable) for s in find_sources([tmp_path]).skipped] == [("b.mp4", True)]


def test_nothing_to_scan_is_an_error(tmp_path):
    with pytest.raises(OddwatchError, match="no video files"):
        find_sources([tmp_path])
    with pytest.raises(OddwatchError, match=r"gone\.mp4: No such file"):
        find_sources([tmp_path / "gone.mp4"])
    with pytest.raises(OddwatchError, match="oddwatch watch") as refusal:
        find_sources(["rtsp://me:secret@camera.invalid/live"])
    assert "secret" not in str(refusal.value)
