"""How late labels were found, under which cue, and several runs side by side."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from support.labelled_run import BOX, FPS, part, spots, write_run, write_table
from support.scans import run_command

from oddwatch import OddwatchError
from oddwatch.evaluation import compare, evaluate
from oddwatch.evaluation.plots import comparison_plot
from oddwatch.evaluation.several import comparisons
from oddwatch.runs import Run, RunWarning

FAR = (280, 120, 20, 40)


@pytest.fixture
def labels(tmp_path):
    return write_table(tmp_path / "seen.csv", "clip,start,end,kind", "a,50,55,collapse", "a,80,85,running")


def scanned(folder, *events, frames=1000, **more):
    """An event is the frames at which it starts, passes the threshold and ends."""
    scores, parts = np.zeros(frames), []
    for first, raised, last in events:
        scores[raised:last] = 5
        parts.append([made := part("a.mp4", first, last, dict.fromkeys(range(first, last + 1), BOX))])
        made.track = [replace(point, score=5 if point.frame >= raised else 3) for point in made.track]
    return write_run(folder, {"a.mp4": scores}, parts, **more)


def moment(frame, cue):
    """Something stronger goes on elsewhere."""
    result = spots("a.mp4", frame, (9, FAR), (5, BOX))
    result.detections[1].cue = cue
    return result


def test_a_label_is_found_when_its_event_passes_the_threshold_and_not_when_its_track_starts(tmp_path, labels):
    moments = [moment(480, "place"), moment(515, "shape"), moment(530, "fallen")]
    metrics = evaluate(scanned(tmp_path / "run", (480, 515, 550), (805, 805, 850), moments=moments), labels)

    assert [(hit.event, hit.delay, hit.lead, hit.early, hit.cue) for hit in metrics.hits] == [
        (1, 1.5, 0, False, "shape"),
        (2, 0.5, 0, False, "fast"),
    ]
    assert (metrics.median_delay, metrics.found_early) == (1.0, 0)


def test_an_event_from_long_before_is_flagged_and_does_not_flatter_the_median(tmp_path, labels):
    moments = [moment(70, "place"), moment(500, "lingering")]
    run = scanned(tmp_path / "run", (70, 70, 550), (830, 830, 850), moments=moments)
    metrics = evaluate(run, labels)

    assert (metrics.hits[0].lead, metrics.hits[0].early, metrics.hits[0].cue) == (43, True, "lingering")
    assert (metrics.found, metrics.found_early, metrics.median_delay) == (2, 1, 3)
    shown = " ".join(run_command("evaluate", run, labels).stdout.split())
    assert "collapse: raised 43.0 s before as lingering (event: fast)" in shown
    assert "Median delay 3.0 s Found early 1" in shown


def test_an_event_of_its_own_is_credited_before_one_that_was_going_on(tmp_path, labels):
    (hit,) = evaluate(scanned(tmp_path / "run", (70, 70, 550), (540, 540, 550), (520, 520, 550)), labels).hits
    assert (hit.event, hit.delay, hit.early) == (3, 2, False)


def test_an_event_just_ahead_of_its_label_is_on_time(tmp_path, labels):
    (hit,) = evaluate(scanned(tmp_path / "run", (490, 490, 550)), labels).hits
    assert (hit.delay, hit.lead, hit.early) == (0, 1, False)


def test_with_boxes_the_event_must_have_reached_the_place(tmp_path, labels):
    rows = [f"a,{frame},1,{','.join(map(str, BOX))}" for frame in range(500, 550)]
    boxes = write_table(tmp_path / "true.csv", "clip,frame,track,x,y,w,h", *rows)
    event = [part("a.mp4", 500, 550, {500: FAR, 530: BOX})]
    run = write_run(tmp_path / "run", {"a.mp4": np.zeros(1000)}, [event])
    assert [hit.delay for hit in evaluate(run, labels, boxes).hits] == [30 / FPS]


def test_an_event_may_have_been_raised_in_the_file_before(tmp_path, labels):
    event = [part("before.mp4", 900, 1000), part("a.mp4", 0, 550)]
    run = write_run(tmp_path / "run", dict.fromkeys(("before.mp4", "a.mp4"), np.zeros(1001)), [event])
    assert [(hit.lead, hit.early) for hit in evaluate(run, labels).hits] == [(60, True)]


def test_exports_alone_give_delays_and_nothing_found_gives_no_median(tmp_path, labels):
    run = scanned(tmp_path / "run", (510, 510, 550))
    (run / "camera.sqlite").unlink()
    assert [(hit.delay, hit.cue) for hit in evaluate(run, labels).hits] == [(1, "fast")]
    assert evaluate(scanned(tmp_path / "none"), labels).median_delay is None


@pytest.fixture
def two(tmp_path):
    quick = scanned(tmp_path / "_quick $x^$", (510, 510, 550), (810, 810, 850))
    return quick, scanned(tmp_path / "slow", (540, 540, 550))


def test_several_runs_share_one_table_and_one_plot(two, labels):
    done = run_command("evaluate", *two, labels)

    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert (done.returncode, lines[0]) == (0, f"{two[0]} {two[1]}")
    assert {"Found 2 of 2 1 of 2", "Median delay 1.0 s 4.0 s"} <= set(lines)
    assert lines[-1].endswith("running after 1.0 s as fast missed")
    words = "".join(ElementTree.parse(two[0] / "comparison.svg").getroot().itertext())
    assert all(f"{run} (AUC" in words for run in two)
    assert "not comparable" not in done.stderr


def test_json_has_each_runs_figures_as_it_would_alone(two, labels):
    both = json.loads(run_command("evaluate", *two, labels, "--json").stdout)
    assert list(both) == list(map(str, two))
    assert both[str(two[1])] == json.loads(run_command("evaluate", two[1], labels, "--json").stdout)
    assert both[str(two[1])]["median_delay"] == both[str(two[1])]["hits"][0]["delay"] == 4


def test_the_plot_rises_at_each_delay(two, labels):
    _, delays = comparison_plot(comparisons(two, labels)).axes
    assert [line.get_xydata()[-2].tolist() for line in delays.lines] == [[1, 100], [4, 50]]


def test_a_program_may_name_its_runs(two, labels, tmp_path):
    compared = compare({"new": Run.open(two[0]), "old": two[1]}, labels, plot=tmp_path / "plots/both.svg")
    assert compared == {"new": evaluate(two[0], labels), "old": evaluate(two[1], labels)}
    assert "old (AUC" in (tmp_path / "plots/both.svg").read_text()
    for runs, cause in (([two[0], two[0]], "given twice"), ([], "no runs")):
        with pytest.raises(OddwatchError, match=cause):
            compare(runs, labels)


def test_runs_of_other_footage_or_with_holes_are_pointed_out(two, labels, tmp_path):
    other = scanned(tmp_path / "other", frames=900, warnings=[RunWarning("damaged", "a.mp4", 3, 5)])
    done = run_command("evaluate", two[0], other, labels)
    assert done.returncode == 3
    assert "not comparable" in done.stderr
    assert "other could not analyse" in " ".join(done.stderr.split())
