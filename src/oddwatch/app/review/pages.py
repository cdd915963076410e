"""The stylesheets and scripts that every oddwatch page is made from."""

from pathlib import Path

ASSETS = Path(__file__).parent / "assets"

SHARED_STYLES = ["base.css", "components.css"]
SHARED_SCRIPTS = ["dom.js", "scene.js", "card.js", "player.js", "why.js", "zones.js"]
"""In the order in which they must load. Each adds its names to the global `oddwatch`."""


def joined(names: list[str]) -> str:
    """The text of these assets, for a page that must stand alone or for a server to send as one file."""
    return "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names)
