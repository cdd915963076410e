"""The page as one file that needs no server: it holds its styles, its modules and the server's replies."""

import base64
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from pydantic_core import to_json

from oddwatch.app.replies import Replies
from oddwatch.events.results import Event

ASSETS = Path(__file__).parents[1] / "assets"
_STYLESHEETS = ["base.css", "components.css", "page.css"]
_MOST_DETAILED = 500  # events of an archive that play on its index; the rest link to their camera's report


def served_page() -> str:
    scripts = sorted(path.name for path in ASSETS.glob("*.js"))
    return _render(title="oddwatch", replies=None, stylesheets=_STYLESHEETS, scripts=scripts)


def report_page(replies: Replies, weaker: list[Event]) -> bytes:
    [(name, store)] = replies.cameras.items()
    about_camera = {
        "weaker": replies.weaker(store, weaker),
        "timeline": replies.timeline(store),
        "learned": replies.learned(store),
        "calendar": replies.calendar(name),
    }
    return _static_page(replies, None, {path: {name: reply} for path, reply in about_camera.items()})


def index_page(replies: Replies) -> bytes:
    calendars = {name or "": replies.calendar(name) for name in [None, *replies.cameras]}
    return _static_page(replies, _MOST_DETAILED, {"calendar": calendars})


def _static_page(replies: Replies, most_detailed: int | None, others: dict[str, Any]) -> bytes:
    overview, cards = replies.overview(), replies.cards()
    makers = {name: replies.cards_of(store) for name, store in replies.cameras.items()}
    for card in sorted(cards["cards"], key=lambda card: -card["score"])[:most_detailed]:
        if known := replies.cameras[card["camera"]].events.get(card["id"]):
            card["details"] = makers[card["camera"]].details(known)
    data = to_json({"overview": {"": overview}, "cards": {"": cards}} | others, inf_nan_mode="null").decode()
    page = _render(
        title=overview["title"],
        styles=Markup("\n".join((ASSETS / name).read_text(encoding="utf-8") for name in _STYLESHEETS)),
        modules={
            "imports": {f"oddwatch/{path.name}": _data_url(path) for path in sorted(ASSETS.glob("*.js"))}
        },
        # Only "<" can end a script element. In JSON it occurs only in strings, where it can be escaped.
        replies=Markup(data.replace("<", "\\u003c")),
    )
    return page.encode(errors="replace")


def _data_url(module: Path) -> str:
    """Browsers load no module from file://, and one in a data URL can import others only by name."""
    text = re.sub(rb'(?m)^(import .* from ")\./', rb"\1oddwatch/", module.read_bytes())
    return f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(text).decode()}"


def _render(**values: Any) -> str:
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return templates.from_string((ASSETS / "index.html").read_text(encoding="utf-8")).render(values)
