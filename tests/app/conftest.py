import json
import shutil

import pytest
from support.porch import CLIPS, film_porch, write_porch
from support.scripted_run import film, write_run

from oddwatch.store.folders import BATCH_MARKER


@pytest.fixture(scope="session")
def filmed(tmp_path_factory):
    return film(tmp_path_factory.mktemp("footage") / "yard.mp4")


@pytest.fixture
def video(filmed, tmp_path):
    """A copy that a test may move or damage."""
    return shutil.copy(filmed, tmp_path / "yard.mp4")


@pytest.fixture
def run(video, tmp_path):
    return write_run(tmp_path / "run", [video])


@pytest.fixture(scope="session")
def porch_filmed(tmp_path_factory):
    return film_porch(tmp_path_factory.mktemp("porch"))


@pytest.fixture
def footage(porch_filmed, tmp_path):
    """A copy that a test may move or damage."""
    return shutil.copytree(porch_filmed, tmp_path / "footage")


@pytest.fixture
def porch(footage, tmp_path):
    return write_porch(tmp_path / "porch", footage)


@pytest.fixture
def archive(footage, tmp_path):
    """Two cameras that each have events 1 and 2, and one that failed."""
    out = tmp_path / "archive"
    write_porch(out / "前门", footage, CLIPS[:5])
    write_porch(out / "side gate", footage, CLIPS[3:])
    (out / BATCH_MARKER).write_text(json.dumps({"title": "Home", "problems": {"shed": ["no footage"]}}))
    return out
