"""The examples in the docs run, as do those that 0.1.0 showed, and their links lead somewhere.

The `sh`, `python` and `toml` blocks of a page run in order, in a folder that holds only `yard.mp4`. A
`console` block needs something that is not here, such as a camera, and is left out.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from oddwatch.demo.stage import Stage, crossing, walkers
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.pipeline.watch.config import WatchConfig
from oddwatch.settings_file import load_settings
from oddwatch.video.writing import write_video

ROOT = Path(__file__).parents[1]
PAGES = {str(path.relative_to(ROOT)): path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]}


def blocks(text):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", text, re.M | re.S)


def examples():
    """The blocks of each page, and those of each page of 0.1.0 that has changed since."""
    pages = {page: blocks(path.read_text("utf-8")) for page, path in sorted(PAGES.items())}
    for section in (ROOT / "tests/formats/samples/0.1.0-examples.md").read_text("utf-8").split("\n## ")[1:]:
        page, released = section.split()[0], blocks(section)
        if pages.get(page, [])[: len(released)] != released:
            pages[f"0.1.0/{page}"] = released
    return [pytest.param(found, id=page) for page, found in pages.items() if found]


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    path = tmp_path_factory.mktemp("docs") / "yard.mp4"
    write_video(path, Stage([*walkers(60), crossing(22, 3), crossing(41, y=0.97)], (320, 180)).film(60), 10)
    return path.read_bytes()


@pytest.mark.parametrize("page_blocks", examples())
def test_examples_run(page_blocks, yard, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    Path("yard.mp4").write_bytes(yard)
    names = {}
    for language, code in page_blocks:
        if language == "sh":
            subprocess.run(["sh", "-ec", code], check=True)
        elif language == "python":
            exec(code, names)
        else:
            for variable in re.findall(r"\$\{(\w+)\}", code):
                monkeypatch.setenv(variable, "secret")
            Path("example.toml").write_text(code, "utf-8")
            load_settings(WatchConfig if "[cameras." in code else ScanSettings, Path("example.toml"))


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings}
