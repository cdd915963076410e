"""Reading a run folder, and taking up choices and lessons without the footage."""

import json
import threading
from datetime import datetime
from pathlib import Path

import pytest
from support.scripted_run import FPS, ON_LAWN, SECONDS, stored_events, write_run

from oddwatch import OddwatchError
from oddwatch.runs import Run, RunSource, RunWarning, locked
from oddwatch.runs.coverage import watched_seconds
from oddwatch.runs.judging import preview, refresh
from oddwatch.store.folders import open_run_store


@pytest.fixture
def store(tmp_path):
    write_run(tmp_path, [Path("1.mp4"), Path("2.mp4")], start_time=datetime(2024, 5, 1, 8))
    with open_run_store(tmp_path) as opened:
        yield opened


def cues(store):
    return {event["id"]: event["cue"] for event in stored_events(store.folder)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "it has no events.json"),
        ('{"format": 1, "events": [', "damaged"),
        ("[]", "not written by a scan"),
        ('{"format": 1, "events": [{"id": 1}]}', "events.0.source"),
        ('{"format": 2}', "newer oddwatch"),
    ],
)
def test_a_folder_that_is_no_run_is_refused(tmp_path, text, cause):
    if text:
        (tmp_path / "events.json").write_text(text)
    with pytest.raises(OddwatchError, match=cause):
        Run.open(tmp_path)


def test_the_exports_alone_open_as_the_same_run(store):
    whole = Run.open(store.folder)
    scores = whole.scores()
    store.path.unlink()
    exported = Run.open(store.folder)
    assert (exported.events, exported.threshold, exported.seconds) == (whole.events, 6, SECONDS)
    assert exported.scores()["2.mp4"].score == pytest.approx(scores["2.mp4"].score, rel=1e-5)


def test_what_is_saved_is_what_was_previewed_and_ids_stay(store):
    assert cues(store) == {1: "fast", 2: "place", 3: "direction"}
    for choice, ids in [
        ({"event_count": 1}, [2]),
        ({"sensitivity": 8}, [1, 2, 3, 4]),
        ({"threshold": 8}, [1, 2]),
    ]:
        previewed = [stored.event for stored in preview(store, **choice)]
        store.choices.choose(**choice)
        refresh(store)
        assert Run.open(store.folder).events == previewed and list(cues(store)) == ids


def test_a_retuned_run_saves_nothing(store):
    before = store.revision
    assert [event.id for event in Run.open(store.folder).retuned(threshold=10).events] == [2]
    assert store.revision == before and len(Run.open(store.folder).events) == 3


def test_a_threshold_below_what_was_kept_is_refused(store):
    with pytest.raises(OddwatchError, match=r"below 3\.5 needs a new scan"):
        Run.open(store.folder).events_at(threshold=1)


def test_a_lesson_hides_the_like_of_its_event_and_can_be_undone(store):
    store.choices.choose(sensitivity=8)
    for usual in (True, False):
        store.events.change(1, usual=usual)
        refresh(store)
        assert {1, 2} <= cues(store).keys() and (4 in cues(store)) != usual
        assert json.loads((store.folder / "events.json").read_text())["events"][0]["usual"] is usual


def test_scores_and_tracks_load_into_pandas(store):
    run = Run.open(store.folder)
    scores, tracks = run.scores_table(), run.tracks_table()
    assert list(scores) == ["source", "frame", "time", "score"] and len(scores) == SECONDS * FPS
    assert scores.loc[scores.score.idxmax(), ["source", "time"]].tolist() == [
        "1.mp4",
        pytest.approx(16, abs=0.3),
    ]
    point = tracks[(tracks.source == "1.mp4") & (tracks.frame == 160)].nlargest(1, "y").iloc[0]
    assert (point.time, (point.x, point.y, point.w, point.h)) == (16, ON_LAWN.spot(16, (384, 216)).box)


def test_every_frame_gets_the_score_that_holds_there(tmp_path):
    (tmp_path / "scores.csv").write_text(
        'source,frame,time,score\n"#a,""b""",1,0.1,2\n"#a,""b""",3,0.3,4e-1\n'
    )
    table = Run(tmp_path, sources=[RunSource('#a,"b"', duration=0.5, frames=5)]).scores_table(
        every_frame=True
    )
    assert table.score.isna()[0] and table.score[1:].tolist() == [2, 2, 0.4, 0.4]
    assert table.time[1:].tolist() == pytest.approx([0.1, 0.2, 0.3, 0.4])


def test_gaps_and_blind_stretches_that_overlap_are_left_out_once():
    lost = [(10, 1e9, "gap"), (5, 12, "blind"), (1, 2, None)]
    warnings = [RunWarning("", "a", start, end, cause=cause) for start, end, cause in lost]
    assert watched_seconds([RunSource("a", duration=1e9 + 20), RunSource("b", duration=3)], warnings) == 28


def test_the_lock_admits_its_holder_and_nobody_else(store):
    errors = []

    def save():
        try:
            refresh(store)
        except OddwatchError as error:
            errors.append(str(error))

    with locked(store.folder):
        save()
        assert errors == []
        other = threading.Thread(target=save)
        other.start(), other.join()
    assert errors == [f"{store.folder}: another oddwatch command is writing to this folder"]
