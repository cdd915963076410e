"""Settings files as people type and save them."""

from datetime import datetime
from pathlib import Path

import pytest

from oddwatch import OddwatchError
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.settings_file import load_settings


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **options):
        (tmp_path / "yard.toml").write_bytes(text.encode(encoding))
        return load_settings(ScanSettings, tmp_path / "yard.toml", options)

    return load


def test_options_lie_over_the_file_key_by_key(load):
    text = "sensitivity = 7\nfreeze = true\nwarmup = 9\n[review]\nmargin = 5"
    chosen = load(text, sensitivity=None, freeze=False, warmup=20, review={"evidence": True})
    assert (chosen.sensitivity, chosen.freeze, chosen.warmup) == (7, False, 20)
    assert (chosen.review.margin, chosen.review.evidence) == (5, True)


def test_paths_start_where_they_were_written(load, tmp_path):
    chosen = load('mask = "mask.png"\nout = "theirs"\nmodel = "/models/a"', out=Path("mine"))
    assert (chosen.mask, chosen.out, chosen.model) == (tmp_path / "mask.png", Path("mine"), Path("/models/a"))


def test_a_file_from_notepad_reads_the_same(load):
    assert load("\ufeff# yard\r\n\r\nsensitivity = 7\r\n") == load("sensitivity = 7")


@pytest.mark.parametrize("spelling", ["2024-05-01 18:30:00", '"2024-05-01T18:30"', '"20240501T1830"'])
def test_spellings_of_a_start_time(load, spelling):
    assert load(f"start_time = {spelling}").start_time == datetime(2024, 5, 1, 18, 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Sensitivty = 7", r"Sensitivty: unknown setting \(did you mean sensitivity\?\)"),
        ('save-model = "m"', r"did you mean save_model"),
        ("sensitivity = 11", "sensitivity: input should be less than or equal to 10"),
        ("warmup = nan", "warmup: "),
        ("warmup = true", "warmup: "),
        ("[paper]\natoms = 0", r"paper\.atoms: "),
        ('[[zones]]\nname = "a"\npolygon = [[0, 0], [640, 0], [1, 1]]', r"zones\[1\]\.polygon\[2\]\[1\]: "),
        ('start_time = "01/02/2024 18:30"', "start_time: write it year first"),
        ("sensitivity = 7,5", "not valid TOML.*line 1"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 5_000_000, "at most 4 MB"),
    ],
    ids=range(11),
)
def test_errors_name_the_file_and_the_key(load, text, message):
    with pytest.raises(OddwatchError, match=f"yard.toml: .*{message}"):
        load(text)


def test_a_bad_option_is_not_blamed_on_the_file(load):
    with pytest.raises(OddwatchError, match=r"^sensitivity: "):
        load("sensitivity = 7", sensitivity=12)


def test_another_encoding_is_named(load):
    with pytest.raises(OddwatchError, match="UTF-8"):
        load("sensitivity = 7", "utf-16")


@pytest.mark.parametrize("date", ["2024-05-01", "2024/05/01", "2024.05.01"])
def test_a_start_time_may_have_any_separator_if_the_year_is_first(date):
    assert ScanSettings(start_time=f"{date} 18:30").start_time.isoformat() == "2024-05-01T18:30:00"
