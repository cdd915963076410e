"""Looking at the folder of an older release changes nothing, and says what that release did not keep."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import samples, samples_0_2
from support.scans import contents, run_command
from support.services import make_service

import oddwatch
from oddwatch import OddwatchError
from oddwatch.app.cameras import opened
from oddwatch.app.search import IncompleteAnswer
from oddwatch.runs import Run
from oddwatch.store import database
from oddwatch.store.folders import open_live_store, open_run_store

RUN = Path("runs/default-finished")
LAWN = "0,0.9,0.1,0.1"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore::oddwatch.app.search.IncompleteAnswer")
@pytest.mark.parametrize("release", [samples, samples_0_2], ids=["0.1.0", "0.2.0"])
def test_only_a_verdict_upgrades_a_folder(tmp_path, release):
    release.unpack(tmp_path, str(RUN), "live")
    for folder in (RUN, Path("live"), Path("live-killed")):
        before = contents(folder)
        event = next(match.event for match in oddwatch.find(folder) if match.event)
        oddwatch.export(folder, f"case-{folder.name}")
        assert folder != RUN or Run.open(folder).scores()
        assert contents(folder) == before

        for note in ("mine", None):
            with opened(folder) as cameras:
                store = cameras.get("yard") or cameras[RUN.name]
                if note:
                    store.make_writable()
                    store.events.change(event, note=note)
                assert store.events.get(event).note == "mine"


def record_with_the_old_release(copied, number):
    with closing(sqlite3.connect("live/events.sqlite")) as old, old:
        old.execute("CREATE TEMP TABLE one AS SELECT * FROM events WHERE id = ?", (copied,))
        old.execute("UPDATE one SET id = ?, began = began + 3600", (number,))
        old.execute("INSERT OR REPLACE INTO events SELECT * FROM one")


def test_what_the_old_release_records_after_an_upgrade_is_taken_over_too(tmp_path):
    samples.unpack(tmp_path, "live")
    with open_live_store(Path("live"), "yard") as store:
        store.events.change(2, kept=False, note="mine")
    record_with_the_old_release(copied=2, number=3)
    record_with_the_old_release(copied=1, number=1)  # as when it has begun a new database
    events = make_service(Path("live")).stores["yard"].events.select()
    assert [(e.event.id, e.kept, e.note) for e in events] == [
        (1, False, ""),
        (2, False, "mine"),
        (3, True, ""),
        (4, False, ""),
    ]


def test_a_run_without_visits_never_says_that_nothing_matches(tmp_path):
    samples.unpack(tmp_path, str(RUN))
    done = run_command("find", RUN, "--area", LAWN)
    assert done.returncode == 3 and "kept no visits" in done.stderr and "Nothing matches" not in done.stderr

    Path("later/3.mp4").rename("footage/3.mp4")
    result = oddwatch.scan(
        "footage", RUN, report=False, warmup=35, rules=[{"action": "report", "hours": "sun"}]
    )
    assert not result.conclusive and "rules were not applied to 2 files" in result.warnings[0].message
    with pytest.warns(IncompleteAnswer, match="2 files"):
        assert oddwatch.find(RUN, area=LAWN) == []
    oddwatch.scan("footage", RUN, report=False, overwrite=True)
    assert "Nothing matches" in run_command("find", RUN, "--area", LAWN).stderr


def test_an_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(database.sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(OddwatchError, match=r"3\.24 or later is needed"):
        open_run_store(tmp_path, create=True)


def test_a_store_is_opened_by_its_path_and_not_by_an_address(tmp_path):
    """The address of a file on a Windows share names a host, which SQLite refuses."""
    folder = Path(f"/{tmp_path}", "50% #1?")
    folder.mkdir()
    open_run_store(folder, create=True).close()
    assert Run.open(folder).events == []
