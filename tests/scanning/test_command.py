"""`oddwatch scan` as a user meets it: messages and exit statuses."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from support.filming import Form
from support.filming import film as film_as
from support.scans import COMMAND, film, run_command, stage

import oddwatch
from oddwatch.compiled import kernel
from oddwatch.demo.stage import Stage, crossing
from oddwatch.pipeline.scan.progress import Progress, announcing_compilation
from oddwatch.runs import Run


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_a_folder_with_a_bad_file_is_scanned_with_status_3():
    film(Path("cam/[bold]1.mp4")), film(Path("cam/3.mp4"), 0, 4)
    Path("cam/2\x1b[2J.mp4").write_text("not video")
    Path("cam/notes.txt").touch()
    done = run_command("scan", "cam", "--out", "run", "--no-report")
    assert (done.returncode, done.stdout) == (3, "")
    assert "[bold]1.mp4" in done.stderr and Run.open("run").events[0].reason.split()[0] in done.stderr
    assert "Not analysed: cam/2\\x1b[2J.mp4" in done.stderr and "notes.txt" in done.stderr
    assert [(w.kind, w.source[4]) for w in Run.open("run").warnings] == [("unread", "2"), ("skipped", "n")]


def test_a_file_that_is_cut_short_is_not_nothing_unusual():
    scene = stage()
    path = film_as(Path("cut.mkv"), lambda time, size: scene.draw(time), 20, Form("mkv", size=scene.size))
    os.truncate(path, path.stat().st_size * 2 // 3)
    done = run_command("scan", path, "--out", "run", "--no-report", "--warmup", 8)
    assert done.returncode == 3 and "Not analysed: cut.mkv" in done.stderr
    assert "Nothing unusual" not in done.stderr


def test_a_quick_scan_says_what_it_skipped_and_finds_the_same_visit():
    scene = Stage([crossing(40, 3)], (256, 144))
    film_as(Path("a.mp4"), lambda time, size: scene.draw(time), 60, Form(size=scene.size, fps=10))
    said = run_command("scan", "a.mp4", "--out", "run", "--no-report", "--quick").stderr
    run, whole = Run.open("run"), oddwatch.scan("a.mp4", "whole", report=False)
    (source,) = run.sources
    assert 10 < source.skipped < 57 and run.conclusive and run.seconds == pytest.approx(60)
    assert "--quick skipped 0:00:" in said and f"up to {source.longest_skip:.1f} s" in said
    assert [e.start for e in run.events] == pytest.approx([e.start for e in whole.events], abs=0.5)
    (seen,), (in_full,) = oddwatch.find("run"), oddwatch.find("whole")
    assert (seen.start, seen.end) == pytest.approx((in_full.start, in_full.end), abs=0.5)
    assert 40 <= seen.start < seen.end <= 44


def test_short_footage_is_not_nothing_unusual():
    done = run_command("scan", film(Path("short.mp4"), 0, 4), "--out", "run", "--no-report")
    assert done.returncode == 0 and "Too short to judge" in done.stderr
    assert "Nothing unusual" not in done.stderr


@pytest.mark.parametrize("name", ["missing.mp4", "empty.mp4", "text.mp4"])
def test_a_bad_file_gets_one_line(name):
    Path("empty.mp4").touch(), Path("text.mp4").write_text("not video")
    done = run_command("scan", name, "--out", "run")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and line.startswith(f"oddwatch: {name}: ")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    "command", ["scan URL -o run", "batch URL -o run", "report URL", "scan a.mp4 -o run --config URL", "URL"]
)
def test_an_address_is_refused_without_being_repeated(command):
    done = run_command(*command.replace("URL", "rtsp://user:se@cret@127.0.0.1/a?key=cret").split())
    assert done.returncode in (1, 2) and "cret" not in done.stderr + done.stdout
    assert not list(Path().iterdir())


def test_a_settings_file_can_hold_the_options():
    film(Path("yard.mp4"), 0, 10)
    Path("yard.toml").write_text('out = "run"\nreport = false\nwarmup = 6\nfreeze = true\nsensitivity = 1')
    assert run_command("scan", "yard.mp4", "--config", "yard.toml", "--sensitivity", 2).returncode == 0
    used = Run.open("run").settings
    assert (used.warmup, used.freeze, used.sensitivity) == (6, True, 2) and not Path(
        "run/report.html"
    ).exists()


def test_a_terminal_shows_speed_and_time_left():
    for number in range(4):
        film(Path(f"cam/{number}.mp4"))
    screen, terminal = pty.openpty()
    command = [*COMMAND, "scan", "cam", "--out", "run", "--no-report"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env={"TERM": "xterm", "COLUMNS": "110"}):
        while b"events.json" not in shown:
            shown += os.read(screen, 65536)
    os.close(screen), os.close(terminal)
    assert b" left" in shown and b"x real time" in shown


def test_compiling_is_announced_once_and_only_when_it_happens():
    notes, progress = [], Progress()
    progress.status = notes.append
    double = kernel(eval("lambda x: 2 * x"))  # with no source file there is no cache to load from
    for arguments in ([1, 1.5], [1]):
        with announcing_compilation(progress):
            assert [double(x) for x in arguments] == [2 * x for x in arguments]
        assert len(notes) == 1


def test_help_loads_no_numerical_library():
    code = (
        "import atexit, sys, oddwatch.cli; atexit.register(lambda: print(*sys.modules)); oddwatch.cli.main()"
    )
    shown = python(code, "--help").stdout.split()
    assert "scan" in shown and not {"numpy", "av", "pydantic", "rich"} & set(shown)


def test_version():
    assert run_command("--version").stdout.startswith("oddwatch 0.")


def test_a_missing_extra_says_how_to_get_it():
    done = python(
        "import sys, oddwatch.cli; sys.modules['distributed'] = None; oddwatch.cli.main()", "batch", "."
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and 'pip install ".[cluster]"' in line
