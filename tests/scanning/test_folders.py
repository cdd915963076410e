"""A scan never destroys what is in its folder, and never passes off old results as new."""

import os
from pathlib import Path

import pytest
from support.scans import contents, film, results

import oddwatch
from oddwatch import OddwatchError
from oddwatch.pipeline.scan.feed import Feed


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(monkeypatch):
    """The names of the sources that scans read."""
    names, records = [], Feed.records

    def noting(self, entries):
        names.extend(Path(entry.about.source).name for entry in entries)
        return records(self, entries)

    monkeypatch.setattr(Feed, "records", noting)
    return names


def scan(inputs="cam", out="run", **options):
    return oddwatch.scan(inputs, out, **{"warmup": 6, "report": False} | options)


def first_file():
    return film(Path("cam/1.mp4"), 14, 12)


def refused(match, *arguments, **options):
    before = contents(Path())
    with pytest.raises(OddwatchError, match=match):
        scan(*arguments, **options)
    assert contents(Path()) == before


def test_the_same_command_on_a_finished_run_changes_nothing(read):
    first_file()
    found = scan().events
    before = contents(Path("run"))
    assert scan().events == found != []
    assert contents(Path("run")) == before and read == ["1.mp4"]


@pytest.mark.parametrize("change", [{"warmup": 7}, {"freeze": True}, {"fps": 5}, {"sensitivity": 2}])
def test_other_settings_are_refused_by_name(change):
    first_file(), scan()
    refused(f"holds another run.*different {next(iter(change))}.*--overwrite", **change)


def test_other_inputs_are_refused():
    first_file(), scan()
    refused("different inputs", film(Path("other.mp4"), 0, 4))


def test_a_changed_file_is_refused():
    scan(first_file())
    refused("1.mp4: changed since it was scanned", film(Path("cam/1.mp4")))


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_folder_of_other_files_is_refused(overwrite):
    first_file()
    film(Path("run/clips/holiday.mp4"), 0, 4)
    refused("holds other files", overwrite=overwrite)
    refused("is a file", out="cam/1.mp4", overwrite=overwrite)


def test_overwrite_replaces_the_run_and_keeps_the_users_files():
    first_file()
    clip = Path("run", scan(report=True).events[0].clip)
    mine = [Path("run/labels.csv"), Path("run/clips/mine.mp4")]
    for path in mine:
        path.write_text("mine")
    refused("lies in the run that would be replaced", clip, overwrite=True)
    refused("missing.mp4", "missing.mp4", overwrite=True)

    other = film(Path("other.mp4"), 0, 10)
    scan(other, overwrite=True), scan(other, "fresh")
    assert results(Path("run")) == results(Path("fresh"))
    assert not clip.exists() and not Path("run/report.html").exists()
    assert [path.read_text() for path in mine] == ["mine", "mine"]


@pytest.mark.parametrize("name", ["scores.csv", "state/checkpoint", "state/request.json"])
def test_a_damaged_run_is_refused(name):
    first_file(), scan()
    os.truncate(Path("run", name), 30)
    refused(f"{name}.*--overwrite")


def test_new_files_in_a_folder_are_added_as_if_they_had_been_there(read):
    film(Path("cam/1.mp4"), 14, 9.3), scan()
    film(Path("cam/2.mp4"), 23.3, 18), scan()
    assert read == ["1.mp4", "2.mp4"]
    scan(out="at-once")
    assert results(Path("run")) == results(Path("at-once"))


def test_the_last_file_of_a_folder_may_still_have_been_recording(read):
    first_file(), film(Path("cam/2.mp4"), 26, 4), scan()
    film(Path("cam/2.mp4"), 26, 16), scan()
    assert read == ["1.mp4", "2.mp4", "2.mp4"]
    scan(out="at-once")
    assert results(Path("run")) == results(Path("at-once"))


def test_a_file_that_could_not_be_read_is_tried_again():
    first_file()
    Path("cam/2.mp4").write_text("still being copied")
    assert [warning.source for warning in scan().warnings] == ["cam/2.mp4"]
    assert [warning.source for warning in scan().warnings] == ["cam/2.mp4"]
    film(Path("cam/2.mp4"), 26, 4)
    result = scan()
    assert result.warnings == [] and len(result.sources) == 2


def test_results_outlive_footage_that_the_recorder_deleted():
    old = first_file()
    found = scan().events
    old.unlink(), film(Path("cam/2.mp4"), 0, 4)
    assert scan().events[: len(found)] == found != []


def test_the_clips_of_runs_inside_the_input_are_not_footage():
    first_file()
    scan(out="cam/run", report=True)
    for out in ("cam/run", "cam/second"):
        result = scan(out=out)
        assert [source.source for source in result.sources] == ["cam/1.mp4"] and result.conclusive
