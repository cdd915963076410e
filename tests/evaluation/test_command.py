import json
from xml.etree import ElementTree

import numpy as np
import pytest
from support.labelled_run import part, write_run, write_table
from support.scans import run_command

from oddwatch.evaluation import Comparison
from oddwatch.evaluation.plots import scores_plot
from oddwatch.runs import RunWarning

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def labels(tmp_path):
    return write_table(tmp_path / "seen.csv", "start,end,kind", "0:10,0:19.9,running", "0:40,0:41,[b]waiting")


def scanned(folder, **fields):
    scores = np.zeros(600)
    scores[100:200] = 5
    return write_run(
        folder / "run", {"a.mp4": scores}, [[part("a.mp4", 100, 199)], [part("a.mp4", 550, 560)]], **fields
    )


def test_the_table_gives_the_figures(tmp_path, labels):
    done = run_command("evaluate", scanned(tmp_path), labels)

    assert done.returncode == 0
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[1:5] == [
        "Found 1 of 2",
        "[b]waiting 0 of 1",
        "running 1 of 1",
        "False alarms 1 (60.0 an hour)",
    ]
    assert {"Frame AUC 95.0%", "Missed a.mp4, 40.0 s to 41.0 s, [b]waiting", "False events 2"} <= set(lines)
    assert "Mean AUC by clip 95.0% (1 video with both kinds of frame)" in lines
    assert '"found" means only the right time' in done.stdout


def test_json_is_all_that_is_printed(tmp_path, labels):
    figures = json.loads(run_command("evaluate", scanned(tmp_path), labels, "--json").stdout)

    assert figures["kinds"]["running"] == {"found": 1, "labelled": 1}
    assert (figures["frame_auc"], figures["rbdc"]) == (pytest.approx(1 - 11 / 111 / 2), None)


def test_the_plots_put_labels_and_scores_at_their_times(tmp_path, labels):
    run_command("evaluate", scanned(tmp_path), labels, "--plots", tmp_path / "plots")

    assert "95.0%" in ElementTree.parse(tmp_path / "plots/roc.svg").find(f"{SVG}title").text
    assert ElementTree.parse(tmp_path / "plots/scores.svg").find(f"{SVG}title").text == "Score against labels"
    drawn = {
        steps.get_label(): steps.get_data()
        for steps in scores_plot(Comparison(tmp_path / "run", labels).clips).patches
    }
    for name, seconds in {"score": [10, 19.9], "labelled": [10, 41], "event": [10, 56]}.items():
        values, edges, _ = drawn[name]
        assert edges[:-1][values == values.max()][[0, -1]] == pytest.approx(seconds, abs=0.11)


@pytest.mark.parametrize("place", range(3))
def test_a_cameras_address_is_not_echoed_with_its_password(tmp_path, labels, place):
    paths = [scanned(tmp_path), labels, labels]
    paths[place] = "rtsp://admin:hunter2@127.0.0.1/live"

    done = run_command("evaluate", *paths[:2], "--boxes", paths[2])

    assert (done.returncode, "rtsp" in done.stderr, "hunter2" in done.stdout + done.stderr) == (
        1,
        True,
        False,
    )


def test_a_curve_from_other_labels_is_not_left_behind(tmp_path, labels):
    run = scanned(tmp_path)
    run_command("evaluate", run, labels)
    assert (run / "roc.svg").exists()

    run_command("evaluate", run, write_table(labels, "start,end"))

    assert not (run / "roc.svg").exists()


def test_figures_from_footage_with_holes_say_so(tmp_path, labels):
    done = run_command("evaluate", scanned(tmp_path, warnings=[RunWarning("damaged", "a.mp4", 3, 5)]), labels)

    assert (done.returncode, "Found" in done.stdout, "could not analyse" in done.stderr) == (3, True, True)


@pytest.mark.parametrize(
    ("run", "name", "finished", "cause"),
    [
        ("run", "no.csv", True, "no.csv: cannot read"),
        ("no", "seen.csv", True, "not the folder of a scan"),
        ("run", "seen.csv", False, "has not finished"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, labels, run, name, finished, cause):
    scanned(tmp_path, finished=finished)

    done = run_command("evaluate", tmp_path / run, tmp_path / name)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr
