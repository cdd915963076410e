"""A setting's word in another letter case is the same word."""

import pytest

from oddwatch import OddwatchError, Settings
from oddwatch.settings_file import load_settings

TEXT = """method = "{}"
[[zones]]
name = "Gate"
mode = "{}"
polygon = [[0, 0], [1, 0], [1, 1]]
"""


def load(folder, *words):
    (folder / "yard.toml").write_text(TEXT.format(*words))
    return load_settings(Settings, folder / "yard.toml")


def test_words_are_folded_and_names_are_not(tmp_path):
    settings = load(tmp_path, "PAPER", " Ignore")
    assert (settings.method, settings.zones[0].mode, settings.zones[0].name) == ("paper", "ignore", "Gate")


def test_another_word_is_refused_with_the_choices(tmp_path):
    with pytest.raises(OddwatchError, match=r"zones\[1\]\.mode: .*'watch', 'ignore' or 'bed'"):
        load(tmp_path, "paper", "Ignored")
