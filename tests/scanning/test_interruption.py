"""However a scan is stopped, the same command ends with the results of an unbroken one."""

import errno
import json
import os
import signal
from itertools import count

import pytest
from support.scans import film, results, run_command, start_command, wait_until

import oddwatch
from oddwatch.pipeline.scan import scanner
from oddwatch.store.database import Database, StoreError
from oddwatch.store.folders import open_run_store


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """Footage of well over one checkpoint's length, and the results of scanning it in one go."""
    folder = tmp_path_factory.mktemp("long")
    for number in range(13):
        film(folder / f"footage/{number}.mp4", 0, 41)
    oddwatch.scan(folder / "footage", folder / "run", warmup=15, report=False)
    return folder / "footage", results(folder / "run")


def has_events(folder):
    return (folder / "events.json").exists() and json.loads((folder / "events.json").read_text())["events"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_process_is_resumed(long_run, tmp_path, stop):
    footage, unbroken = long_run
    command = ["scan", footage, "--out", tmp_path, "--warmup", 15, "--no-report"]
    with start_command(*command) as scan:
        try:
            wait_until(lambda: scan.poll() is not None or has_events(tmp_path))
            scan.send_signal(signal.SIGSTOP)
            meanwhile = json.loads((tmp_path / "events.json").read_text())
            assert not meanwhile["finished"] and len(meanwhile["sources"]) < 13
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
    monkeypatch.setattr(scanner, "CHECKPOINT_FOOTAGE", 1.3)
    oddwatch.scan(inputs, tmp_path / "unbroken", **options)

    take, calls = scanner.Scanner.take, count(1)

    def take_then_stop(self, record):
        take(self, record)
        if next(calls) % 70 == 0:
            self._loop.commit()  # as if killed between storing what was found and the checkpoint
            raise KeyboardInterrupt

    monkeypatch.setattr(scanner.Scanner, "take", take_then_stop)
    stops = next(stops for stops in range(30) if not interrupted(inputs, tmp_path / "broken", options))
    assert stops >= 5
    assert results(tmp_path / "broken") == results(tmp_path / "unbroken")


def interrupted(inputs, out, options):
    try:
        oddwatch.scan(inputs, out, **options)
    except KeyboardInterrupt:
        return True
    return False


def test_a_disk_that_fills_at_any_write_loses_nothing(tmp_path, monkeypatch):
    footage = film(tmp_path / "yard.mp4", 14, 12)
    monkeypatch.setattr(scanner, "CHECKPOINT_FOOTAGE", 9)
    writes, full_at, put = [], None, Database.put

    def sync(descriptor):
        writes.append(descriptor)
        if len(writes) == full_at:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def put_unless_full(self, key, value):
        writes.append(key)
        if len(writes) == full_at:
            raise StoreError("No space left")
        put(self, key, value)

    monkeypatch.setattr(os, "fsync", sync)
    monkeypatch.setattr(Database, "put", put_unless_full)
    assert oddwatch.scan(footage, tmp_path / "unbroken", warmup=6, report=False).events
    for full_at in range(1, len(writes) + 1, 3):
        writes.clear()
        out = tmp_path / str(full_at)
        with pytest.raises(oddwatch.OddwatchError, match="No space left"):
            oddwatch.scan(footage, out, warmup=6, report=False)
        oddwatch.scan(footage, out, warmup=6, report=False)
        assert results(out) == results(tmp_path / "unbroken")


def test_the_checkpoint_does_not_grow_with_the_run(long_run, tmp_path):
    footage, _ = long_run
    oddwatch.scan([footage / "0.mp4", footage / "1.mp4"], tmp_path, warmup=15, report=False)
    with open_run_store(tmp_path) as short, open_run_store(footage.parent / "run") as long:
        assert len(long.get("checkpoint.detector")) < 1.5 * len(short.get("checkpoint.detector"))
