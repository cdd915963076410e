import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve
from support.labelled_run import BOX, part, spots, write_run, write_table

from oddwatch.evaluation import evaluate

ELSEWHERE = (250, 50, 20, 40)
QUIET = {"a.mp4": np.zeros(600)}


@pytest.fixture
def measure(tmp_path):
    def measure(labels, events=(), scores=QUIET, boxes=(), **run):
        write_table(tmp_path / "labels.csv", "clip,first_frame,last_frame,kind", *labels)
        if boxes:
            write_table(tmp_path / "boxes.csv", "clip,frame,track,x,y,w,h", *boxes)
        return evaluate(write_run(tmp_path / "run", scores, events, **run), tmp_path / "labels.csv")

    return measure


def true_boxes(frames, track=1, box=BOX, clip="a.mp4"):
    return [",".join(map(str, (clip, frame, track, *box))) for frame in frames]


@pytest.mark.parametrize(
    ("first", "last", "found", "false"),
    [
        (90, 100, 1, 0),
        (150, 160, 1, 0),
        (90, 99, 0, 0),
        (70, 80, 0, 0),
        (70, 79, 0, 1),
        (170, 180, 0, 0),
        (171, 180, 0, 1),
    ],
)
def test_one_shared_frame_finds_a_label_and_two_seconds_excuse_an_event(measure, first, last, found, false):
    metrics = measure(["a.mp4,100,150,run"], [[part("a.mp4", first, last)]])

    assert (metrics.found, metrics.labelled, metrics.false_alarms) == (found, 1, false)
    assert metrics.false_alarms_per_hour == 60 * false


def test_labels_are_counted_by_kind_and_misses_are_listed(measure):
    metrics = measure(
        ["a.mp4,10,20,run", "a.mp4,200,220,Run", "a.mp4,300,310,wait"], [[part("a.mp4", 15, 16)]]
    )

    assert {kind: (n.found, n.labelled) for kind, n in metrics.kinds.items()} == {
        "run": (1, 2),
        "wait": (0, 1),
    }
    assert [(miss.start, miss.end, miss.kind) for miss in metrics.missed] == [
        (20, 22, "run"),
        (30, 31, "wait"),
    ]


def test_an_endless_event_finds_everything_but_flags_all_the_usual_time(measure):
    metrics = measure(["a.mp4,100,199,run"], [[part("a.mp4", 0, 599)]])

    assert (metrics.found, metrics.false_alarms, metrics.usual_time_flagged) == (1, 0, 1)


def test_a_new_routine_is_neither_unusual_nor_usual(measure):
    scores = np.repeat([0, 1, 9, 9, 0, 0], 100)
    events = [[part("a.mp4", 250, 300)], [part("a.mp4", 405, 434)]]

    metrics = measure(["a.mp4,100,199,run", "a.mp4,200,399,new-routine"], events, {"a.mp4": scores})

    assert (metrics.found, metrics.labelled, metrics.false_alarm_ids, metrics.frame_auc) == (0, 1, [2], 1)
    assert metrics.usual_time_flagged == pytest.approx(30 / 300)


def test_the_lead_in_is_not_scored_but_a_clip_without_labels_is(measure):
    scores = {
        "lead-in/a.mp4": np.full(100, 9),
        "clips/a.mp4": [0] * 50 + [1] * 50,
        "clips/b.mp4": np.zeros(100),
    }
    events = [[part("lead-in/a.mp4", 0, 99)], [part("clips/b.mp4", 60, 70)]]

    metrics = measure(["a.mp4,50,99,run"], events, scores)

    assert (metrics.clips, metrics.frames, metrics.frame_auc, metrics.false_alarm_ids) == (2, 200, 1, [2])


def test_an_event_across_two_files_counts_once_and_in_both(measure):
    scores = {name: np.zeros(100) for name in ("a.mp4", "b.mp4", "c.mp4")}
    events = [[part("a.mp4", 90, 99), part("b.mp4", 0, 5)], [part("b.mp4", 95, 99), part("c.mp4", 0, 5)]]

    metrics = measure(["b.mp4,0,10,run"], events, scores)

    assert (metrics.found, metrics.false_alarm_ids) == (1, [2])


@pytest.mark.parametrize(("arrives", "found"), [(110, 1), (111, 0)])
def test_with_boxes_an_event_must_be_in_the_right_place_at_the_right_time(measure, arrives, found):
    event = [part("a.mp4", 90, 130, {90: ELSEWHERE, arrives: BOX})]

    metrics = measure(["a.mp4,100,110,run"], [event], boxes=true_boxes(range(100, 111)))

    assert (metrics.found, metrics.false_alarms) == (found, 0)


@pytest.mark.parametrize("every", [1, 3])
def test_auc_and_equal_error_rate_match_scikit_learn(measure, every):
    random = np.random.default_rng(0)
    unusual = np.zeros((2, 300 * every), bool)
    unusual[0, 50:140] = unusual[1, 200:281] = True
    scores = (random.random((2, 300)) + 0.4 * unusual[:, ::every] + [[0], [0.2]]).round(1)

    metrics = measure(
        ["a,50,139,", "b,200,280,"], scores={"a.mp4": scores[0], "b.mp4": scores[1]}, every=every
    )

    held = scores.repeat(every)
    assert metrics.frame_auc == pytest.approx(roc_auc_score(unusual.ravel(), held))
    false_rate, true_rate, _ = roc_curve(unusual.ravel(), held)
    assert 1 - np.interp(metrics.equal_error_rate, false_rate, true_rate) == pytest.approx(
        metrics.equal_error_rate
    )


def test_footage_with_no_labels_has_false_alarms_and_no_auc(measure):
    metrics = measure([], [[part("a.mp4", 0, 59)]])

    assert (metrics.labelled, metrics.false_alarms, metrics.frame_auc, metrics.rbdc) == (0, 1, None, None)
    assert metrics.usual_time_flagged == pytest.approx(0.1)


def test_region_and_track_criteria_of_a_worked_example(measure):
    """Of 100 frames, 20 hold track 1 and 20 track 2. Each spot holds for two frames."""
    barely, not_quite = (116, 50, 20, 40), (117, 50, 20, 40)  # IoU 0.11 and 0.08
    moments = [
        spots("a.mp4", 0, (8, BOX)),  # 2 false positives
        spots("a.mp4", 10, (9, BOX), (7, ELSEWHERE)),  # a tenth of track 1 at no cost; 2 more false
        spots("a.mp4", 12, (6, barely)),  # found after 4 false
        spots("a.mp4", 14, (5, not_quite)),  # 2 more false
        spots("a.mp4", 50, (4, BOX)),  # a tenth of track 2, after 6 false
        spots("unboxed.mp4", 0, (9, BOX)),
    ]
    labels = ["a.mp4,10,29,", "a.mp4,50,69,", "unboxed.mp4,0,9,"]
    boxes = true_boxes(range(10, 30)) + true_boxes(range(50, 70), track=2)
    scores = {"a.mp4": np.zeros(50), "unboxed.mp4": np.zeros(50)}

    metrics = measure(labels, scores=scores, boxes=boxes, moments=moments, every=2)

    assert metrics.rbdc == pytest.approx(2 * (1 + 0.96 + 0.94) / 40)
    assert metrics.tbdc == pytest.approx((1 + 0.94) / 2)


def test_auc_by_clip_ignores_levels_and_clips_of_one_kind(measure):
    scores = {"a.mp4": [0] * 50 + [1] * 50, "b.mp4": [5] * 75 + [6] * 25, "c.mp4": [9] * 100}

    metrics = measure(["a,50,99,", "b,50,99,"], scores=scores, boxes=true_boxes([60]))

    assert (metrics.mean_clip_auc, metrics.clips_averaged) == (pytest.approx((1 + 0.75) / 2), 2)
    assert metrics.frame_auc == pytest.approx((50 * 50 + 25 * 75 + 25 * 100) / (100 * 200))
    assert metrics.labelled_without_boxes == 1


def test_the_cameras_of_a_batch_are_pooled(tmp_path):
    for camera, level in (("gate", 1), ("yard", 3)):
        name = f"{camera}.mp4"
        write_run(tmp_path / "out" / camera, {name: [level - 1] * 50 + [level] * 50}, [[part(name, 0, 5)]])
    labels = write_table(tmp_path / "seen.csv", "clip,first_frame,last_frame", "gate,50,99", "yard,50,99")

    metrics = evaluate(tmp_path / "out", labels)

    assert (metrics.frame_auc, metrics.mean_clip_auc, metrics.false_alarm_ids) == (
        0.75,
        1,
        ["gate/1", "yard/1"],
    )
