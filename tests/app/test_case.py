"""`oddwatch export`."""

import hashlib
import os
import signal
import subprocess
import sys

import av
import pytest
from support.porch import NIGHT_VISIT, THEFT
from support.scripted_run import amber, decode
from support.sites import command

from oddwatch import export
from oddwatch.app.review import build_report
from oddwatch.errors import OddwatchError
from oddwatch.store.folders import open_run_store


def names(case):
    return sorted(path.relative_to(case).as_posix() for path in case.rglob("*") if path.is_file())


def packets(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux() if packet.size]


def test_an_event_is_handed_over_with_its_original_its_note_and_true_sums(porch, footage, tmp_path):
    with open_run_store(porch) as store:
        store.events.change(2, kept=True, note="<b>rang twice</b>")
    case = tmp_path / "case"
    assert command("export", porch, "--important", "--out", case).exit_code == 0
    files = ["clips/event-2.mp4", "originals/event-2.mp4", "stills/event-2-boxed.jpg", "stills/event-2.jpg"]
    assert names(case) == ["SHA256SUMS", *files, "summary.html"]
    assert packets(case / files[1]) == packets(footage / NIGHT_VISIT.name)
    assert amber(decode(case / files[0])[15][1]).any()
    sums = dict(line.split("  ")[::-1] for line in (case / "SHA256SUMS").read_text().splitlines())
    assert sums == {name: hashlib.sha256((case / name).read_bytes()).hexdigest() for name in names(case)[1:]}
    summary = (case / "summary.html").read_text()
    for words in ("2026-09-08 03:35:01 to", "file name", "&lt;b&gt;rang twice", sums[files[1]]):
        assert words in summary


def test_a_range_of_time_holds_all_its_footage_and_its_events(porch, tmp_path):
    assert export(porch, tmp_path / "case", start="2026-09-08T14:00", end="2026-09-08T15:00:03") == []
    originals = [name for name in names(tmp_path / "case") if name.startswith("originals/")]
    assert [name.partition("/")[2] for name in originals] == [
        "6-20260908140000-0h00m00s-0h00m06s.mp4",
        f"7-{THEFT.name[:-4]}-0h00m00s-0h00m03s.mp4",
        "event-3.mp4",
    ]


def test_when_the_footage_has_gone_the_saved_clip_stands_in_and_that_is_said(porch, footage, tmp_path):
    build_report(porch)
    (footage / NIGHT_VISIT.name).write_bytes((footage / THEFT.name).read_bytes())
    done = command("export", porch, "--event", 2, "--out", tmp_path / "case")
    assert (done.exit_code, "has changed since it was scanned" in done.stderr) == (3, True)
    assert (tmp_path / "case/clips/event-2.mp4").read_bytes() == (porch / "clips/event-2.mp4").read_bytes()
    assert not list((tmp_path / "case").glob("originals/*"))
    assert "no untouched cut" in (tmp_path / "case/summary.html").read_text()


def test_the_cameras_of_an_archive_are_kept_apart(archive, tmp_path):
    export(archive, tmp_path / "case")
    assert len(list((tmp_path / "case/clips").iterdir())) == 4


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"events": [9]}, "no event 9"),
        ({"important": True}, "nothing to export"),
        ({"start": "2026-09-09", "end": "2026-09-09"}, "no footage in that range"),
        ({"start": "2026-09-09"}, "both"),
    ],
)
def test_an_empty_choice_is_refused_and_leaves_nothing(porch, tmp_path, choice, words):
    before = set(tmp_path.iterdir())
    with pytest.raises(OddwatchError, match=words):
        export(porch, tmp_path / "case", **choice)
    assert set(tmp_path.iterdir()) == before


def test_a_folder_with_files_is_left_alone(porch):
    with pytest.raises(OddwatchError, match="in the way"):
        export(porch, porch)


KILLED = """
import os, signal, sys
from oddwatch.app import case
from oddwatch.cli import main

case._write_summary = lambda *_: os.kill(os.getpid(), int(os.environ["SIGNAL"]))
main()
"""


@pytest.mark.parametrize(("how", "left"), [(signal.SIGTERM, []), (signal.SIGKILL, ["case.incomplete"])])
def test_an_export_that_is_killed_hides_no_footage(porch, tmp_path, how, left):
    case = tmp_path / "cases/case"
    killed = [sys.executable, "-c", KILLED, "export", porch, "--event", "2", "--out", case]
    assert subprocess.run(killed, env=os.environ | {"SIGNAL": str(how.value)}).returncode
    assert [path.name for path in case.parent.iterdir()] == left
    export(porch, case, [2])
    assert [path.name for path in case.parent.iterdir()] == ["case"]
