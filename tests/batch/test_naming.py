"""A camera keeps its run, whatever becomes of its files and of the cameras beside it."""

import shutil
from pathlib import Path

import pytest
from support.clips import hourly

from oddwatch.pipeline.batch import tasks
from oddwatch.pipeline.batch.naming import with_lasting_names
from oddwatch.pipeline.scan.planning import planned
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import Run
from oddwatch.store.checkpoints import Extensions
from oddwatch.video.cameras import find_cameras

ROOT, OUT = Path("archive"), Path("out")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch():
    """What a batch does, without a cluster. Returns how the names of each run's files begin."""
    settings = ScanSettings(report=False)
    for camera in with_lasting_names(find_cameras([ROOT], archive=True).cameras, OUT):
        with planned([ROOT], camera, [], OUT / camera.name, settings, Extensions()) as (plan, _, waiting):
            pass
        tasks.track(plan, waiting, {})
        tasks.finish(plan)
    runs = {folder.name: Run.open(folder).sources for folder in OUT.iterdir()}
    return {
        name: [Path(source.source).name.partition("_2026")[0] for source in run] for name, run in runs.items()
    }


def expire(files):
    for path in files:
        path.unlink()


@pytest.mark.parametrize(("one", "two", "view"), [("ch01", "ch02", 1), ("nvr_00", "nvr_01", 2)])
def test_a_second_channel_never_takes_the_first_ones_run(one, two, view):
    first = hourly(ROOT / "nvr", "walk walk", stem=one)
    assert batch() == {"nvr": [one] * 2}
    second = hourly(ROOT / "nvr", "walk walk walk", stem=two, view=view + 1)
    [other] = batch().keys() - {"nvr"}
    expire(first)
    assert batch() == {"nvr": [one] * 2, other: [two] * 3}
    expire(second), hourly(ROOT / "nvr", "walk walk", day=2, stem=two, view=view + 1)
    assert batch() == {"nvr": [one] * 2, other: [two] * 5}
    shutil.rmtree(ROOT), hourly(ROOT / "nvr", "walk walk", day=3, stem=one)
    assert batch() == {"nvr": [one] * 4, other: [two] * 5}


def test_a_channel_that_appears_as_another_expires_gets_a_run_of_its_own():
    first = hourly(ROOT / "nvr", "walk walk", stem="ch01")
    batch(), expire(first), hourly(ROOT / "nvr", "walk walk", day=2, stem="ch02")
    assert batch() == {"nvr": ["ch01"] * 2, "nvr-ch02": ["ch02"] * 2}


def test_the_last_file_of_a_channel_is_not_added_to_one_with_a_like_view():
    first = hourly(ROOT / "nvr", "walk walk", stem="ch01")
    hourly(ROOT / "nvr", "walk walk", day=2, stem="ch02")
    before = batch()
    expire(first[:1])
    assert batch() == before == {"nvr-ch01": ["ch01"] * 2, "nvr-ch02": ["ch02"] * 2}


@pytest.mark.parametrize(("stem", "day"), [("b", 2), ("a", 1)], ids=["other file names", "the same"])
def test_cameras_whose_folders_change_names_keep_their_runs(stem, day):
    hourly(ROOT / "gate", "walk walk", stem="a"), hourly(ROOT / "yard", "walk", day, stem, view=2)
    batch()
    (ROOT / "gate").rename(ROOT / "front"), (ROOT / "yard").rename(ROOT / "gate")
    assert batch() == {"gate": ["a", "a"], "yard": [stem]}
    assert all(Path(source.path).exists() for run in OUT.iterdir() for source in Run.open(run).sources)
