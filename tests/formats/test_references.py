"""The references leave out no command, option, setting or field."""

import re
from dataclasses import fields
from pathlib import Path

import pytest
import typer

from oddwatch.app.review.settings import ReviewSettings
from oddwatch.cli import app
from oddwatch.events.reasons import REASONS
from oddwatch.events.results import Event, Evidence, Measure, Part, TrackPoint
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import Run, RunSource, RunWarning
from oddwatch.settings import PaperSettings, Zone

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = typer.main.get_command(app).commands


def quoted(page):
    return set(re.findall(r"`(\w+)`", (DOCS / page).read_text(encoding="utf-8")))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_exactly_its_options(name):
    sections = (DOCS / "reference/commands.md").read_text(encoding="utf-8").split("\n## ")
    (section,) = [text for text in sections if re.match(f"`oddwatch {name}[ `]", text)]
    spellings = [word for option in COMMANDS[name].params for word in option.opts + option.secondary_opts]
    assert set(re.findall(r"`(--[\w-]+)", section)) == {word for word in spellings if word.startswith("--")}


@pytest.mark.parametrize("model", [ScanSettings, Zone, ReviewSettings, PaperSettings])
def test_every_setting_is_described(model):
    page = "paper-method.md" if model is PaperSettings else "reference/settings.md"
    assert set(model.model_fields) - quoted(page) == set()


def test_a_settings_file_can_hold_every_option_of_scan():
    options = {option.name for option in COMMANDS["scan"].params} - {"inputs", "config"}
    assert options - set(ScanSettings.model_fields) - set(ReviewSettings.model_fields) == set()


@pytest.mark.parametrize("record", [Run, RunSource, RunWarning, Event, Evidence, Measure, Part, TrackPoint])
def test_every_stored_field_is_described(record):
    assert {field.name for field in fields(record)} - {"folder"} - quoted("reference/formats.md") == set()


def test_every_cue_is_described():
    assert set(REASONS) - quoted("reference/formats.md") == set()
