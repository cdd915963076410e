"""report.html: one file that holds its own styles, scripts and data."""

from pathlib import PurePath
from typing import Any

import jinja2
from markupsafe import Markup
from pydantic_core import to_json

from oddwatch.app.review.names import as_text, position
from oddwatch.app.review.pages import ASSETS, SHARED_SCRIPTS, SHARED_STYLES, joined
from oddwatch.runs import Run, RunWarning

_STYLES = [*SHARED_STYLES, "report/report.css"]
_SCRIPTS = [
    *SHARED_SCRIPTS,
    *(f"report/{name}.js" for name in ("footage", "plot", "timeline", "list", "detail", "learned", "main")),
]


def render_page(run: Run, data: dict[str, Any], notes: list[str]) -> str:
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    labels = {source["source"]: source["label"] for source in data["sources"]}
    return templates.from_string((ASSETS / "report/report.html").read_text(encoding="utf-8")).render(
        run=run,
        title=_title(run),
        folder=run.folder.resolve().name,
        warnings={
            kind: [_words(w, labels) for w in run.warnings if w.kind == kind]
            for kind in ("unread", "short", "skipped", "note")
        },
        notes=notes,
        digest=data["digest"],
        learned=bool(data["learned"]),
        view=data["view"],
        styles=Markup(joined(_STYLES)),
        scripts=Markup(joined(_SCRIPTS)),
        # Only "<" can end a script element. In JSON it occurs only in strings, where it can be escaped.
        data=Markup(to_json(data, inf_nan_mode="null").decode().replace("<", "\\u003c")),
    )


def _title(run: Run) -> str:
    paths = [PurePath(as_text(source.path or source.source)) for source in run.sources]
    if len(paths) < 2:
        return paths[0].name if paths else "No footage"
    return f"{paths[0].name} to {paths[-1].name}"


def _words(warning: RunWarning, labels: dict[str, str]) -> str:
    place = labels.get(warning.source or "", warning.source)
    if warning.start is not None:
        end = "the end" if warning.end is None else position(warning.end + 0.5)
        place = f"{place}, {position(warning.start)} to {end}"
    return f"{place}: {warning.message}" if place else warning.message[:1].upper() + warning.message[1:]
