from dataclasses import replace
from datetime import datetime

import pytest
from support.named_scenes import FPS, SIZE, ColourDetector, collapse, picture, subject, walk

from oddwatch.events.results import Detection, Evidence, FrameResult, Label
from oddwatch.objects import SourceFile, label_subjects
from oddwatch.settings import Settings
from oddwatch.video.writing import write_video

VISITS = [("person", walk), ("cat", walk), ("glare", walk), ("person", collapse), ("cat", collapse)]
EACH = 4  # seconds
SUBJECTS = [subject(n + 1, "a", EACH * n, EACH, path) for n, (_, path) in enumerate(VISITS)]
SCANT = {"objects": True, "objects_budget": 0.01}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("objects") / "a.mp4"
    pictures = [picture((name, box_at(n / FPS))) for name, box_at in VISITS for n in range(EACH * FPS)]
    write_video(path, ((pixels, n / FPS) for n, pixels in enumerate(pictures)), FPS)
    return SourceFile(path, EACH * len(VISITS), datetime(2026, 9, 7, 22, 59, 52))


def label(source, results=(), known=(), detector=None, subjects=SUBJECTS, **settings):
    detector = detector or ColourDetector()
    return dict(
        label_subjects(detector, Settings(**settings), lambda: subjects, results, {"a": source}, known)
    )


def odd(number, score, time=0.0, cue="fast", box=(0, 0, 9, 9)):
    found = Detection(score, box, cue, (0, 0), Evidence(), number)
    return FrameResult("a", round(time * FPS), time, SIZE, time, True, score, [found])


def test_subjects_get_their_names_and_postures_from_a_few_looks(source):
    detector = ColourDetector()

    labels = label(source, detector=detector)

    person, cat = Label("person", 0.99), Label("cat", 0.99)
    assert labels == {1: person, 2: cat, 3: None, 4: replace(person, lying=True), 5: cat}
    assert detector.calls == 4 * 2 + 4 + 1


def test_posture_is_taken_where_a_fall_was_suspected(source):
    assert label(source, [odd(1, 6, 2.0, "fallen", walk(2))])[1].lying is False


def test_no_subject_is_looked_at_twice(source):
    detector = ColourDetector()

    assert (list(label(source, known={1, 3, 4, 5}, detector=detector)), detector.calls) == ([2], 2)


def test_a_scant_budget_goes_to_the_oddest_and_is_not_given_again(source):
    results = [odd(2, 5), odd(4, 8), odd(1, 6)]

    assert list(label(source, results, **SCANT)) == [4]
    assert label(source, results, known={4}, **SCANT) == {}


def test_whoever_a_rule_might_report_is_looked_at_beyond_the_budget(source):
    rule = {"action": "report", "labels": "person", "hours": "23:00-06:00"}

    assert set(label(source, [odd(1, 5)], rules=[rule], **SCANT)) == {1, 3, 4, 5}


def test_a_subject_seen_in_one_frame_can_be_named(source):
    assert label(source, subjects=[subject(1, "a", 0, 0.1)])[1].name == "person"


@pytest.mark.parametrize("deleted_meanwhile", [False, True])
def test_footage_that_is_gone_settles_nothing(source, tmp_path, deleted_meanwhile):
    assert label(replace(source, path=tmp_path / "no.mp4" if deleted_meanwhile else None)) == {}


def test_a_failing_detector_is_not_taken_for_one_that_found_nothing(source):
    with pytest.raises(ZeroDivisionError):
        label(source, detector=lambda _: 1 / 0)


def test_someone_who_falls_at_once_is_named_from_while_they_stood(source):
    def upright_only(crop):
        return [found for found in ColourDetector()(crop) if found.box[3] > found.box[2]]

    late = subject(4, "a", 3 * EACH + 1.8, 2.2, lambda seconds: collapse(seconds + 1.8))
    fall = odd(4, 9, 3 * EACH + 3, "fallen", collapse(3))

    assert label(source, [fall], detector=upright_only, subjects=[late])[4] == Label("person", 0.99, True)
