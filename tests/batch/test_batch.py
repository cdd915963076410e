"""`oddwatch batch` on real schedulers and worker processes."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import psutil
import pytest
from distributed import Client
from support.scans import film, results, run_command, start_command, wait_until

import oddwatch
from oddwatch.pipeline.batch import cluster as clusters
from oddwatch.pipeline.batch import tasks
from oddwatch.pipeline.batch.archive import scan_archive
from oddwatch.pipeline.scan import scanner
from oddwatch.pipeline.scan.planning import planned
from oddwatch.pipeline.scan.progress import Progress
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import Run
from oddwatch.store.checkpoints import Extensions
from oddwatch.video.cameras import find_camera

ODD_NAME = "back <i>#2 & 100%"


def record(camera, cuts):
    """One continuous recording, cut into files at these times."""
    for number, (start, end) in enumerate(cuts, len(list(camera.glob("*.mp4")))):
        film(camera / f"{number}.mp4", start, end - start)


def assert_equals_a_plain_scan(camera, out, **options):
    plain = out.with_name("plain") / camera.name
    assert oddwatch.scan(camera, plain, **{"overwrite": True, "report": False} | options).events
    assert results(out / camera.name) == results(plain)


@contextmanager
def cluster(folder, workers):
    """A scheduler and workers as an administrator would start them, in another working folder."""
    folder.mkdir()
    shared = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * workers]
    with ExitStack() as stack:
        for command in commands:
            words = [sys.executable, "-m", "dask", *command, *shared]
            process = stack.enter_context(subprocess.Popen(words, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        with Client(scheduler_file=str(folder / "scheduler.json")) as client:
            client.wait_for_workers(workers, timeout=200)
            yield client


def test_a_killed_worker_changes_nothing_and_a_rerun_does_only_new_footage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    root, out = (tmp_path / name for name in ("archive", "out"))
    root = root.relative_to(tmp_path)
    record(root / "gate", [(0, 23.3), (23.3, 50), (0, 50), (0, 23.3), (23.3, 39)])
    record(root / "yard", [(0, 50)])
    with cluster(tmp_path / "cluster", 2) as client:
        command = ["batch", root, "--out", "out", "--scheduler", client.scheduler.address]
        command += ["--warmup", 12, "--no-report"]
        pids = client.run(os.getpid)

        def tracking():
            return [w for w, keys in client.processing().items() if any(k.startswith("track") for k in keys)]

        with start_command(*command) as batch:
            os.kill(pids[wait_until(tracking)[0]], signal.SIGKILL)
            said = batch.stderr.read()
        assert batch.returncode == 0 and len(client.nthreads()) == 1, said
        for camera in root.iterdir():
            assert_equals_a_plain_scan(camera, out, warmup=12)

        record(root / "gate", [(39, 50)])
        oddwatch.scan(root / "gate", "at-once", warmup=12, report=False)
        for old in root.glob("*/[0-4].mp4"):  # reading one of these again would now fail
            before = old.stat()
            old.write_bytes(b"x" * before.st_size)
            os.utime(old, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert run_command(*command).returncode == 0
    assert results(out / "gate", ids=False) == results(tmp_path / "at-once", ids=False)
    assert not list(out.glob("*/.spool"))


@pytest.fixture(scope="module")
def local_batch(tmp_path_factory):
    """A batch on the default cluster: its folders, how it ended, and the addresses that it listened on."""
    root, out = (tmp_path_factory.mktemp("local") / name for name in ("archive", "out"))
    record(root / "gate", [(0, 23.3), (23.3, 50)])
    record(root / ODD_NAME, [(0, 31)])
    (root / "gate/05.mp4").write_text("not video")
    (root / "empty").mkdir()
    with start_command("batch", root, "--out", out, "--workers", 2, "--warmup", 12) as batch:
        wait_until(lambda: list(out.glob("*/.spool")) or batch.poll() is not None)
        family = [psutil.Process(batch.pid), *psutil.Process(batch.pid).children(recursive=True)]
        listening = {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}
        said = batch.stderr.read()
    return root, out, batch.returncode, said, listening


def test_the_local_cluster_listens_on_loopback_only(local_batch):
    assert local_batch[4] == {"127.0.0.1"}


def test_failures_are_named_and_do_not_stop_other_cameras(local_batch):
    root, out, status, said, _ = local_batch
    assert status == 3 and "Traceback" not in said
    assert all(words in said for words in ("Camera gate: 3 sources", "empty: failed", "05.mp4"))
    assert_equals_a_plain_scan(root / "gate", out, warmup=12, report=True)


def test_report_on_a_batch_asks_for_one_of_its_cameras(tmp_path):
    (tmp_path / ".batch").touch()
    assert "name the folder of one of its cameras" in run_command("report", tmp_path).stderr


def test_a_later_batch_keeps_choices_and_cameras_whose_footage_is_gone(local_batch, tmp_path):
    root, out = local_batch[:2]
    command = ["batch", root, "--out", out, "--workers", 1, "--warmup", 12]
    assert run_command("report", out / "gate", "--threshold", 3.99).returncode == 0
    events = {name: Run.open(out / name).events for name in ("gate", ODD_NAME)}
    (root / ODD_NAME).rename(tmp_path / "gone")

    refused = run_command(*command, "--fps", 5)
    assert refused.returncode == 1 and "different fps" in refused.stderr
    index = (out / "index.html").read_text()
    assert all(found[0].reason in index for found in events.values()) and "back" in index

    assert "threshold 3.99" in run_command(*command, "--evidence").stderr
    assert {name: Run.open(out / name).events for name in events} == events
    assert list(out.glob("gate/evidence/*")) and "back" in (out / "index.html").read_text()


@pytest.mark.parametrize("method", ["default", "paper"])
def test_tasks_that_run_twice_count_once_spooled_or_not(tmp_path, monkeypatch, method):
    monkeypatch.setattr(scanner, "CHECKPOINT_FOOTAGE", 9)
    camera, out = tmp_path / "gate", tmp_path / "out"
    record(camera, [(0, 23.3), (23.3, 31), (31, 35)])
    settings = ScanSettings(method=method, warmup=12, sensitivity=8, report=False)
    with planned([camera], *find_camera([camera]), out / "gate", settings, Extensions()) as (
        plan,
        _,
        waiting,
    ):
        spools = [tmp_path / f"spool-{n}" for n in range(3)]
    outlines = [tasks.observe(plan.feed, [waiting[n]], spools[n], 10**9 * (n != 1) + 1000) for n in range(3)]
    assert [len(outline) for outline in outlines] == [1, 0, 1] and spools[1].stat().st_size == 0
    for n in (0, 0, 1, 1, 2):
        tasks.track(plan, [waiting[n]], {path: (spools[n], outline) for path, outline in outlines[n].items()})
    assert tasks.finish(plan) == tasks.finish(plan)
    assert_equals_a_plain_scan(camera, out, settings=settings)


def test_there_are_no_more_workers_than_fit_in_memory(monkeypatch):
    monkeypatch.setattr(clusters, "CPU_COUNT", 64)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**12))
    for limit, objects, workers in [(4e8, False, 1), (2.4e9, False, 4), (2.4e9, True, 2), (1e12, False, 64)]:
        monkeypatch.setattr(clusters, "MEMORY_LIMIT", limit)
        assert clusters.workers_that_fit(objects) == workers


@pytest.mark.parametrize(
    ("root", "out", "options", "cause"),
    [
        ("missing", "out", {}, "missing: No such file"),
        ("archive/gate/0.mp4", "out", {}, "a batch takes a folder"),
        ("archive", "archive/gate/out", {}, "inside a camera's folder"),
        ("archive", ".", {}, "holds other files"),
        ("archive", "out", {"save_model": "m"}, "save_model"),
        ("archive", "out", {}, "no Dask scheduler"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_made(tmp_path, monkeypatch, root, out, options, cause):
    monkeypatch.setattr(clusters, "_CONNECT_TIMEOUT", 0.5)
    record(tmp_path / "archive/gate", [(0, 4)])
    with socket.socket() as silent, pytest.raises(oddwatch.OddwatchError, match=cause):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        scan_archive(tmp_path / root, tmp_path / out, ScanSettings(**options), Progress(), address)
    assert [path.name for path in tmp_path.iterdir()] == ["archive"]
