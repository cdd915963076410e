"""`oddwatch report`: what it replaces, and what it must leave alone."""

import os

import pytest
from support.porch import CLIPS, write_porch
from support.scripted_run import decode, film, stored_events, write_run
from typer.testing import CliRunner

from oddwatch.app.review import build_report
from oddwatch.cli import app
from oddwatch.errors import OddwatchError
from oddwatch.runs import Run


def report(*arguments):
    result = CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stderr


def clips(run):
    return {f"clips/{path.name}" for path in (run / "clips").iterdir()}


def contents(run):
    return {path: path.read_bytes() for path in [run / "report.html", *run.glob("**/*.mp4")]}


def test_another_sensitivity_gives_other_events_and_leaves_no_stale_clips(run):
    scores = (run / "scores.csv").read_bytes()
    for option, count in (
        (["--sensitivity", 8], 4),
        (["--threshold", 10], 1),
        ([], 1),
        (["--sensitivity", 5], 3),
    ):
        assert f"{count} event" in report(run, *option)
        events = stored_events(run)
        assert len(events) == count
        assert clips(run) == {event["clip"] for event in events}
    assert (run / "scores.csv").read_bytes() == scores


def test_a_users_files_survive_and_so_do_their_edits(run):
    report(run)
    (run / "clips" / "mine.mp4").write_text("mine")
    (run / "events.csv").write_text("my notes")
    edited = run / stored_events(run)[0]["clip"]
    edited.write_text("trimmed")
    assert "events-kept-1.csv" in report(run, "--threshold", 10)
    assert (run / "events.csv").read_text(encoding="utf-8-sig").startswith("id,")
    report(run, "--max-clips", 0)
    assert (run / "events-kept-1.csv").read_text() == "my notes"
    assert sorted(path.read_text() for path in (run / "clips").iterdir()) == ["mine", "trimmed"]


@pytest.mark.parametrize("fate", ["moved", "damaged"])
def test_a_lost_source_is_explained_and_its_events_are_still_listed(run, video, fate):
    video.rename(video.with_name("elsewhere.mp4")) if fate == "moved" else video.write_text("not video")
    (note,) = build_report(run)
    assert "yard.mp4" in note
    assert ("no longer at" if fate == "moved" else "has changed") in note
    assert [event["clip"] for event in stored_events(run)] == [None] * 3
    assert "the footage cannot be read" in (run / "report.html").read_text()


@pytest.mark.parametrize("fate", ["moved", "damaged"])
def test_clips_that_cannot_be_made_again_are_kept(run, video, fate):
    report(run)
    before, digest = stored_events(run), len(decode(run / "digest.mp4"))
    video.unlink() if fate == "moved" else video.write_text("not video")
    report(run, "--threshold", 10)
    assert "3 of 3 events keep the clips that they had" in report(run, "--sensitivity", 5)
    assert stored_events(run) == before
    assert clips(run) == {event["clip"] for event in before}
    assert len(decode(run / "digest.mp4")) == digest


def test_other_footage_of_the_same_name_and_size_never_takes_a_clips_place(run, video):
    report(run)
    before, size = {name: (run / name).read_bytes() for name in clips(run)}, video.stat().st_size
    film(video, seconds=30, start=3)
    video.write_bytes(video.read_bytes().ljust(size, b"\0"))
    assert video.stat().st_size == size
    assert "has changed since it was scanned" in report(run, "--margin", 1)
    assert {name: (run / name).read_bytes() for name in clips(run)} == before


def test_clips_stay_when_the_recorder_has_deleted_their_files_and_more_are_scanned(footage, tmp_path):
    porch = write_porch(tmp_path / "porch", footage, CLIPS[:5])
    report(porch)
    before = {name: (porch / name).read_bytes() for name in clips(porch)}
    for clip in CLIPS[:5]:
        (footage / clip.name).unlink()
    report(write_porch(porch, footage, CLIPS[5:]))
    assert {name: (porch / name).read_bytes() for name in before} == before
    assert [event["clip"] for event in stored_events(porch)] == [f"clips/event-{n}.mp4" for n in (1, 2, 3)]


def test_the_clip_of_an_event_with_a_verdict_outlasts_any_threshold_and_cap(run):
    report(run)
    with Run.open(run).open_store() as store:
        store.events.change(3, note="my bicycle")
    report(run, "--threshold", 10, "--max-clips", 0)
    assert clips(run) == {"clips/event-3.mp4"}


def test_only_what_has_changed_is_cut_again(run):
    def identities():
        return {(run / name).stat().st_ino for name in clips(run)}

    report(run)
    before = identities()
    report(run, "--sensitivity", 8)
    assert len(identities() - before) == 1
    length = len(decode(run / "clips/event-1.mp4"))
    report(run, "--margin", 1)
    assert len(decode(run / "clips/event-1.mp4")) == length - 20


def test_a_recording_that_grew_since_the_scan_gets_its_clips(run, video):
    with video.open("ab") as file:
        file.write(bytes(1000))
    assert build_report(run) == []
    assert len(clips(run)) == 3


def test_a_damaged_manifest_deletes_nothing(run):
    report(run)
    before = clips(run)
    (run / ".review.json").write_text("{")
    report(run, "--threshold", 10)
    assert clips(run) == before


def test_a_failure_leaves_the_last_report_whole(run, monkeypatch):
    report(run)
    before = contents(run)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("oddwatch.app.review.media.join_clips", full_disk)
    with pytest.raises(OddwatchError, match="cannot write: No space left"):
        report(run, "--threshold", 10)
    assert contents(run) == before


@pytest.mark.parametrize(
    ("option", "words"),
    [
        (["--sensitivity", 11], "sensitivity"),
        (["--max-clips", -1], "max_clips"),
        (["--threshold", 0.1], "new scan"),
    ],
)
def test_impossible_options_are_refused_by_name(run, option, words):
    with pytest.raises(OddwatchError, match=words):
        report(run, *option)


def test_a_folder_that_is_not_a_run_is_left_untouched(tmp_path):
    for attempt in (report, build_report):
        with pytest.raises(OddwatchError, match="not the folder of a scan"):
            attempt(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_folder_whose_name_is_not_utf8_gets_its_report(video, tmp_path):
    run = write_run(tmp_path / os.fsdecode(b"caf\xe9"), [video])
    assert build_report(run) == []
    assert "clips/event-1.mp4" in (run / "report.html").read_text()


def test_the_closing_table_says_which_events_are_listed_only_for_their_verdict(run):
    with Run.open(run).open_store() as store:
        store.events.change(1, usual=True)
    assert " ".join(report(run).split()).count("(marked as usual)") == 1
