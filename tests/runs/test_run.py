"""Reading a run folder, sound or not."""

import threading

import pytest

from oddwatch import OddwatchError
from oddwatch.events.results import Scale
from oddwatch.runs import Run, locked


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


def test_scores_are_grouped_by_source(tmp_path):
    (tmp_path / "scores.csv").write_text('source,frame,time,score\n"#a,""b""",0,0,1\nc,0,0,2\nc,3,0.3,4e-1\n')
    scores = Run(tmp_path).scores()
    assert {name: rows.score.tolist() for name, rows in scores.items()} == {'#a,"b"': [1], "c": [2, 0.4]}
    assert (scores["c"].frame.tolist(), scores["c"].time.tolist()) == ([0, 3], [0, 0.3])


def test_a_half_written_row_is_left_out_only_during_a_scan(tmp_path):
    (tmp_path / "scores.csv").write_text("source,frame,time,score\na,0,0,1\na,1,0.")
    assert Run(tmp_path, finished=False).scores()["a"].frame.tolist() == [0]
    with pytest.raises(OddwatchError, match=r"scores\.csv"):
        Run(tmp_path).scores()


def test_a_threshold_below_what_was_kept_is_refused(tmp_path):
    with pytest.raises(OddwatchError, match=r"below 2\.5 needs a new scan"):
        Run(tmp_path, scale=Scale(5, 0.5), threshold=5).events_at(threshold=1)


def test_the_lock_admits_its_holder_and_nobody_else(tmp_path):
    errors = []

    def save():
        try:
            Run(tmp_path).save()
        except OddwatchError as error:
            errors.append(str(error))

    with locked(tmp_path):
        save()
        assert errors == []
        other = threading.Thread(target=save)
        other.start(), other.join()
    assert errors == [f"{tmp_path}: another oddwatch command is writing to this folder"]
