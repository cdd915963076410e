"""`oddwatch batch` on real schedulers and worker processes."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from distributed import Client
from support.browser import browser, tab  # noqa: F401
from support.scans import film, results, run_command, start_command, wait_until

import oddwatch
from oddwatch.pipeline.batch import tasks
from oddwatch.pipeline.scan.planning import planned
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import Run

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

        def learning():
            return [w for w, keys in client.processing().items() if any(k.startswith("learn") for k in keys)]

        with start_command(*command) as batch:
            os.kill(pids[wait_until(learning)[0]], signal.SIGKILL)
            said = batch.stderr.read()
        assert batch.returncode == 0 and len(client.nthreads()) == 1, said
        for camera in root.iterdir():
            assert_equals_a_plain_scan(camera, out, warmup=12)

        record(root / "gate", [(39, 50)])
        oddwatch.scan(root / "gate", "at-once", warmup=12, report=False)
        for old in root.glob("*/[0-4].mp4"):  # reading one of these again would now fail
            before = old.stat()
            old.write_bytes(bytes(before.st_size))
            os.utime(old, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert run_command(*command).returncode == 0
    assert results(out / "gate") == results(tmp_path / "at-once")
    assert not list(out.glob("*/state/spool"))


@pytest.fixture(scope="module")
def local_batch(tmp_path_factory):
    """A batch on the default cluster: its folders, how it ended, and the addresses that it listened on."""
    root, out = (tmp_path_factory.mktemp("local") / name for name in ("archive", "out"))
    record(root / "gate", [(0, 23.3), (23.3, 50)])
    record(root / ODD_NAME, [(0, 31)])
    (root / "gate/05.mp4").write_text("not video")
    (root / "empty").mkdir()
    film(root / "loose.mp4", 0, 4)
    with start_command("batch", root, "--out", out, "--workers", 2, "--warmup", 12) as batch:
        wait_until(lambda: list(out.glob("*/state/spool")) or batch.poll() is not None)
        family = [psutil.Process(batch.pid), *psutil.Process(batch.pid).children(recursive=True)]
        listening = {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}
        said = batch.stderr.read()
    return root, out, batch.returncode, said, listening


def test_the_local_cluster_listens_on_loopback_only(local_batch):
    assert local_batch[4] == {"127.0.0.1"}


def test_failures_are_named_and_do_not_stop_other_cameras(local_batch):
    root, out, status, said, _ = local_batch
    assert status == 3 and "Traceback" not in said
    assert all(words in said for words in ("empty: failed", "05.mp4", "loose.mp4: in no camera's folder"))
    assert_equals_a_plain_scan(root / "gate", out, warmup=12, report=True)


def test_the_index_ranks_the_events_of_all_cameras(local_batch, tab):  # noqa: F811
    out = local_batch[1]
    runs = [Run.open(out / name) for name in ("gate", ODD_NAME)]
    ranked = sorted((-e.score / run.threshold, run.folder.name, e.id) for run in runs for e in run.events)
    tab.goto((out / "index.html").as_uri())
    cards = tab.locator(".card")
    shown = [(card.locator(".tag").inner_text(), int(card.get_attribute("data-id"))) for card in cards.all()]
    assert shown == [entry[1:] for entry in ranked]
    assert "05.mp4" in tab.locator(".notice").inner_text() and tab.locator("main i").count() == 0
    tab.wait_for_function("[...document.images].every(image => image.naturalWidth > 0)")
    cards.filter(has_text=ODD_NAME).first.click()
    tab.wait_for_url("**/report.html#*")
    assert tab.title().startswith("0.mp4") and tab.errors == []


def test_tasks_that_run_twice_count_once_with_the_papers_method(tmp_path):
    camera, out = tmp_path / "gate", tmp_path / "out"
    record(camera, [(0, 23.3), (23.3, 31)])
    settings = ScanSettings(method="paper", warmup=12, sensitivity=8, report=False)
    with planned([camera], out / "gate", settings) as (plan, journal, waiting):
        tasks.Learner(plan, journal).finish()
    spools = [tmp_path / "first", tmp_path / "second"]
    outlines = {n: tasks.observe(plan.feed, [waiting[n]], spools[n]) for n in (1, 0)}
    for n in (0, 0, 1, 1):
        tasks.learn(plan, n, [(spools[n], outlines[n])])
    assert tasks.finish(plan, published=False) == tasks.finish(plan, published=False)
    assert_equals_a_plain_scan(camera, out, settings=settings)


def test_bad_requests_get_one_line(tmp_path):
    record(tmp_path / "archive/gate", [(0, 4)])
    (tmp_path / "model.toml").write_text('save_model = "m"')
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        for arguments, cause in [
            ("missing --out out", "missing: No such file"),
            ("archive/gate --out out", "one sub-folder for each camera"),
            ("archive --out archive/gate/out", "inside a camera's folder"),
            ("archive --out .", "holds other files"),
            ("archive --out out --config model.toml", "save_model"),
            (f"archive --out out --scheduler {address}", "no Dask scheduler"),
        ]:
            done = run_command("batch", *arguments.split(), cwd=tmp_path)
            (line,) = done.stderr.splitlines()
            assert done.returncode == 1 and cause in line
