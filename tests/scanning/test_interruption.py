"""However a scan is stopped, the same command ends with the results of an unbroken one."""

import errno
import os
import signal
from itertools import count

import pytest
from support.scans import film, results, run_command, start_command, wait_until

import oddwatch
from oddwatch.pipeline.scan import learner
from oddwatch.pipeline.scan.journal import CHECKPOINT
from oddwatch.runs import Run


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """Footage of well over one checkpoint's length, and the results of scanning it in one go."""
    folder = tmp_path_factory.mktemp("long")
    for number in range(13):
        film(folder / f"footage/{number}.mp4", 0, 41)
    oddwatch.scan(folder / "footage", folder / "run", warmup=15, report=False)
    return folder / "footage", results(folder / "run")


def has_events(folder):
    return (folder / "events.json").exists() and Run.open(folder).events


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_process_is_resumed(long_run, tmp_path, stop):
    footage, unbroken = long_run
    command = ["scan", footage, "--out", tmp_path, "--warmup", 15, "--no-report"]
    with start_command(*command) as scan:
        try:
            wait_until(lambda: scan.poll() is not None or has_events(tmp_path))
            scan.send_signal(signal.SIGSTOP)
            meanwhile = Run.open(tmp_path)
            assert not meanwhile.finished and meanwhile.seconds <= 301 and meanwhile.scores()
            second = run_command(*command)
            assert second.returncode == 1 and "another oddwatch command" in second.stderr
        finally:
            scan.send_signal(stop)
            scan.send_signal(signal.SIGCONT)
        assert "Traceback" not in scan.stderr.read()
    assert scan.returncode in {-signal.SIGKILL, 130}

    resumed = run_command(*command)
    assert resumed.returncode == 0 and "Going on" in resumed.stderr
    assert results(tmp_path) == unbroken


@pytest.mark.parametrize("method", ["default", "paper"])
def test_stopping_again_and_again_between_checkpoints_loses_and_repeats_nothing(
    tmp_path, monkeypatch, method
):
    inputs = [film(tmp_path / "1.mp4", 0, 23.5), tmp_path / "bad.mp4", film(tmp_path / "2.mp4", 23.5, 18)]
    inputs[1].write_text("not video")
    options = {"method": method, "warmup": 12, "sensitivity": 7, "report": False}
    oddwatch.scan(inputs, tmp_path / "unbroken", **options)

    monkeypatch.setattr(learner, "CHECKPOINT_FOOTAGE", 3.3)
    take, calls = learner.Learner.take, count(1)

    def take_then_stop(self, record):
        take(self, record)
        if next(calls) % 45 == 0:
            self._journal.commit()  # as if killed between writing the logs and the checkpoint
            raise KeyboardInterrupt

    monkeypatch.setattr(learner.Learner, "take", take_then_stop)
    stops = next(stops for stops in range(30) if not interrupted(inputs, tmp_path / "broken", options))
    assert stops >= 10
    assert results(tmp_path / "broken") == results(tmp_path / "unbroken")


def interrupted(inputs, out, options):
    try:
        oddwatch.scan(inputs, out, **options)
    except KeyboardInterrupt:
        return True
    return False


def test_a_disk_that_fills_at_any_write_loses_nothing(tmp_path, monkeypatch):
    footage = film(tmp_path / "yard.mp4", 14, 12)
    monkeypatch.setattr(learner, "CHECKPOINT_FOOTAGE", 9)
    writes, full_at = [], None

    def sync(descriptor):
        writes.append(descriptor)
        if len(writes) == full_at:
            os.ftruncate(descriptor, max(os.fstat(descriptor).st_size - 7, 0))
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", sync)
    assert oddwatch.scan(footage, tmp_path / "unbroken", warmup=6, report=False).events
    for full_at in range(1, len(writes) + 1):
        writes.clear()
        out = tmp_path / str(full_at)
        with pytest.raises(oddwatch.OddwatchError, match="cannot write: No space left"):
            oddwatch.scan(footage, out, warmup=6, report=False)
        assert not (out / "events.json").exists() or not Run.open(out).finished
        oddwatch.scan(footage, out, warmup=6, report=False)
        assert results(out) == results(tmp_path / "unbroken")


def test_the_checkpoint_does_not_grow_with_the_run(long_run, tmp_path):
    footage, _ = long_run
    oddwatch.scan([footage / "0.mp4", footage / "1.mp4"], tmp_path, warmup=15, report=False)
    short, long = (
        folder.joinpath(CHECKPOINT).stat().st_size for folder in (tmp_path, footage.parent / "run")
    )
    assert long < 1.5 * short
