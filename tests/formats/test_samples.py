"""What any release saved still opens and still works."""

import tarfile

import pytest
from formats.make_samples import FILMED, METHODS, SAMPLES, SCENE, make_samples

import oddwatch
from oddwatch.app.review import build_report
from oddwatch.pipeline.scan.journal import CHECKPOINT, Checkpoint, Journal
from oddwatch.runs import Run


@pytest.fixture(scope="module", params=["today", *sorted(path.name for path in SAMPLES.glob("*.tar.xz"))])
def sample(request, tmp_path_factory):
    folder, archive = tmp_path_factory.mktemp("sample"), SAMPLES / request.param
    if request.param == "today":
        make_samples(archive := folder / "today.tar.xz")
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_finds_the_next_runner(sample, method):
    detector = oddwatch.load_model(sample / f"{method}.model")
    detector.cut("later")
    updates = [detector.push(frame, time) for frame, time in SCENE.film(14, 10, FILMED)] + [detector.flush()]
    events = [event for update in updates for event in update.ended if event.source == "later"]
    assert any(event.start < 36.6 - FILMED and event.end > 34 - FILMED for event in events)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_run_can_be_read_reported_and_reopened(sample, method):
    folder = sample / method
    run = Run.open(folder)
    assert run.finished and run.learned and run.scores()["yard.mp4"].time[-1] > FILMED - 1
    assert run.events_at(threshold=run.threshold) == run.events != []
    build_report(folder)
    assert (folder / "report.html").exists()
    journal = Journal(folder, Checkpoint.load(folder / CHECKPOINT))
    assert [entry.about for entry in journal.entries()] == run.sources
