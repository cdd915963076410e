"""index.html: the strongest events of all cameras, and how each camera fared."""

import os
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from oddwatch.app.review.names import PICTURES, position
from oddwatch.app.review.pages import SHARED_SCRIPTS, SHARED_STYLES, joined
from oddwatch.atomic import replacing
from oddwatch.pipeline.batch.outcome import Outcome, Ranked
from oddwatch.runs import EVENT
from oddwatch.runs.folder import EVENTS, REPORT

INDEX = "index.html"
_TEMPLATE = Path(__file__).with_name(INDEX)


def write_index(out: Path, root: Path, outcomes: list[Outcome], ranked: list[Ranked]) -> None:
    links = {o.camera: _url(o.camera, REPORT if o.reported else EVENTS) for o in outcomes if o.scanned}
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = templates.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        title=root.resolve().name,
        outcomes=outcomes,
        links=links,
        position=position,
        cards=[_card(entry, links[entry.camera]) for entry in ranked],
        styles=Markup(joined(SHARED_STYLES)),
        scripts=Markup(joined(SHARED_SCRIPTS)),
    )
    with replacing(out / INDEX) as file:
        file.write(page.encode(errors="replace"))


def _card(ranked: Ranked, link: str) -> dict[str, object]:
    event, media = ranked.event, {"tags": [ranked.camera]}
    card = {"event": EVENT.dump_python(event, mode="json"), "link": f"{link}#event-{event.id}"}
    thumbnail = event.clip and _url(ranked.camera, f"{PICTURES}/{PurePosixPath(event.clip).stem}.jpg")
    return card | {"media": media | {"thumbnail": thumbnail}}


def _url(camera: str, name: str) -> str:
    return quote(os.fsencode(f"{camera}/{name}"))
