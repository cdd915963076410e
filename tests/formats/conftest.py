import pytest
from support.samples import unpack


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The folder with the samples of 0.1.0, and its record of them. Each test changes only its own sample."""
    folder = tmp_path_factory.mktemp("released")
    return folder, unpack(folder)


@pytest.fixture
def recorded(released, monkeypatch):
    monkeypatch.chdir(released[0])
    return released[1]
