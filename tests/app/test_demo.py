import pytest
from typer.testing import CliRunner

from oddwatch.cli import app
from oddwatch.demo import scene
from oddwatch.errors import OddwatchError
from oddwatch.runs import Run


def demo(*arguments):
    return CliRunner().invoke(app, ["demo", *map(str, arguments)], catch_exceptions=False)


def test_the_demo_finds_its_odd_people_opens_the_report_and_runs_again(tmp_path, monkeypatch):
    opened = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("webbrowser.open", opened.append)
    done = demo()
    assert done.exit_code == 0
    _, answer = done.stdout.splitlines()
    assert demo("--no-open").exit_code == 0
    run = Run.open(tmp_path / "oddwatch-demo" / "run")
    assert opened == [(run.folder / "report.html").as_uri()]
    seen = [[name for name, actor in scene.ODD.items() if actor.position(e.start)] for e in run.events]
    assert {tuple(names) for names in seen} == {(name,) for name in scene.ODD}
    assert next(e.cue for e in run.events if e.id == int(answer.split()[0])) == "left"
    assert all((run.folder / event.clip).exists() for event in run.events)


def test_the_demo_keeps_out_of_a_folder_with_other_files(tmp_path):
    (tmp_path / "garden-path.mp4").write_text("mine")
    with pytest.raises(OddwatchError, match="holds other files"):
        demo("--out", tmp_path)
    assert (tmp_path / "garden-path.mp4").read_text() == "mine"
