"""The paper's method through the detector and the command."""

import json
import os
import re
from functools import cache

import numpy as np
import pytest
from support.scans import RUNNERS, SECONDS, film, results, run_command, stage

from oddwatch.demo.stage import Stage, crossing, walkers
from oddwatch.detector import Detector
from oddwatch.evaluation import evaluate
from oddwatch.features.observer import ArrayPicture
from oddwatch.model import methods
from oddwatch.settings import PaperSettings, Settings
from oddwatch.store.model_file import load_model, save_model

WARMUP = 15


def paper(freeze=False, warmup=WARMUP, **parameters):
    return Settings(method="paper", warmup=warmup, freeze=freeze, paper=PaperSettings(**parameters))


@cache
def frames():
    return list(stage().film(SECONDS))


def outcome(updates):
    return [m for update in updates for m in update.moments], [e for update in updates for e in update.ended]


def detect(footage, settings):
    detector = Detector(settings)
    return outcome([*(detector.push(*frame) for frame in footage), detector.flush()])


@cache
def baseline():
    return detect(frames(), paper())


def scores(moments):
    return np.array([moment.score for moment in moments])


def test_the_runners_are_found_where_they_are_and_nothing_else_is():
    moments, events = baseline()

    assert [moment.frame for moment in moments] == list(range(len(frames())))
    assert scores(moments)[: WARMUP * 10].min() > 0
    nearest = [min(RUNNERS, key=lambda start: abs(start - event.peak_time)) for event in events]
    assert set(nearest) == set(RUNNERS)
    for event, start in zip(events, nearest, strict=True):
        assert start - 1 < event.start <= event.end < start + 3.6
        x, y, width, height = event.box
        across, feet = crossing(start, 2.6).position(np.clip(event.peak_time, start, start + 2.6))
        assert x - 80 < across * 256 < x + width + 80  # a window's box holds for 0.8 s
        assert y < feet * 144 < y + height + 25


def test_an_event_shows_its_three_terms_and_its_code_beside_a_usual_one():
    event = baseline()[1][-1]
    evidence = event.evidence

    assert [measure.name.split()[0] for measure in evidence.measures] == [
        "reconstruction",
        "sparsity",
        "smoothness",
    ]
    assert sum(measure.observed for measure in evidence.measures) == pytest.approx(event.score, abs=2e-3)
    assert event.cue in {"appearance", "mixture", "uneven"}
    assert len(evidence.code) == len(evidence.usual_code) == PaperSettings().atoms
    assert np.abs(evidence.code).sum() > np.abs(evidence.usual_code).sum() > 0


def test_a_frame_is_scored_within_two_seconds():
    detector = Detector(paper(warmup=5))
    delays = [
        time - m.time
        for frame, time in frames()[:150]
        for m in detector.push(frame, time).moments
        if time > 8
    ]

    assert 0 < max(delays) <= 2


@pytest.mark.parametrize("batch", [7, 10_000])
def test_results_do_not_depend_on_how_frames_are_batched(batch):
    observer, detector = methods.make_observer(paper(), (256, 144)), Detector(paper())
    seen = [
        o for n, (frame, time) in enumerate(frames()) for o in observer.push(ArrayPicture(frame), "", n, time)
    ]
    seen += observer.flush()

    updates = [detector.take(seen[start : start + batch]) for start in range(0, len(seen), batch)]

    assert outcome([*updates, detector.flush()]) == baseline()


def test_saving_and_loading_in_warm_up_and_in_an_event_changes_nothing(tmp_path):
    detector, updates = Detector(paper()), []
    for number, frame in enumerate(frames()):
        if number in (2, 73, 243):
            save_model(detector, tmp_path / "model")
            detector = load_model(tmp_path / "model", paper())
        updates.append(detector.push(*frame))

    assert outcome([*updates, detector.flush()]) == baseline()


def test_a_new_routine_is_learned_unless_frozen():
    oncoming = [crossing(start, y=0.9, leftward=True) for start in range(12, 60, 3)]
    footage = list(Stage(walkers(60) + oncoming, (256, 144)).film(60))

    online, frozen = (scores(detect(footage, paper(freeze, warmup=10))[0]) for freeze in (False, True))

    assert np.array_equal(online[:80], frozen[:80])
    assert online[-150:].mean() < 0.8 * frozen[-150:].mean()


def test_the_published_score_is_the_sum_over_cuboids():
    footage = frames()[:100]
    divided = detect(footage, paper(warmup=5, fewest_cuboids=1000))[0]

    summed = detect(footage, paper(warmup=5, per_cuboid=False))[0]

    np.testing.assert_allclose(scores(summed), 1000 * scores(divided), rtol=1e-4)


def test_after_a_warm_up_with_no_motion_someone_crossing_is_an_event():
    _, events = detect(Stage([crossing(12)], (256, 144)).film(25), paper(warmup=5))

    assert events
    assert all(event.start > 11 and event.end < 22.5 for event in events)


@pytest.mark.parametrize("count", [1, 3, 12])
def test_a_moment_of_footage_is_scored_and_raises_nothing(count):
    moments, events = detect(frames()[:count], paper())

    assert (len(moments), events) == (count, [])


def test_scans_agree_whatever_the_threads_and_score_well_against_labels(tmp_path):
    clip = film(tmp_path / "yard.mp4")
    for threads in "14":
        environment = os.environ | {"OPENBLAS_NUM_THREADS": threads, "OPENCV_FOR_THREADS_NUM": threads}
        run_command(
            "scan",
            clip,
            "--method",
            "paper",
            "--no-report",
            "--out",
            tmp_path / threads,
            env=environment,
            check=True,
        )
    (tmp_path / "seen.csv").write_text(
        "start,end\n" + "".join(f"{start},{start + 2.6}\n" for start in RUNNERS)
    )

    figures = json.loads(run_command("evaluate", tmp_path / "1", tmp_path / "seen.csv", "--json").stdout)

    assert results(tmp_path / "1") == results(tmp_path / "4")
    assert (figures["found"], figures["false_alarms"]) == (2, 0)
    assert figures["frame_auc"] > 0.9


def test_frame_auc_on_ped1(tmp_path, pytestconfig):
    ped1 = pytestconfig.rootpath.parent / "shared/footage/ucsd-ped1"
    if not ped1.exists():
        pytest.skip("needs the UCSD Ped1 footage")

    run_command(
        "scan",
        ped1 / "lead-in",
        ped1 / "clips",
        "--method",
        "paper",
        "--no-report",
        "--out",
        tmp_path / "run",
        check=True,
    )

    assert evaluate(tmp_path / "run", ped1).frame_auc >= 0.70


def test_the_manual_lists_every_setting_with_its_default(pytestconfig):
    page = (pytestconfig.rootpath / "docs/paper-method.md").read_text(encoding="utf-8")

    listed = {name: json.loads(value) for name, value in re.findall(r"^\| `(\w+)` \| (\S+) \|", page, re.M)}

    assert listed == pytest.approx(PaperSettings().model_dump(), rel=2e-3)
