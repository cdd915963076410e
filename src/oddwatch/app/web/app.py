"""The web application: the page, the API, metrics and the health check, all behind one guard."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from oddwatch.app.cameras import NotFound
from oddwatch.app.review.page import ASSETS, served_page
from oddwatch.app.web import cameras_api, events_api, media_api, review_api
from oddwatch.app.web.guard import Guard
from oddwatch.app.web.metrics import registry_for
from oddwatch.app.web.site import Site
from oddwatch.errors import OddwatchError
from oddwatch.logs import log_fault

_SESSION_SECONDS = 90 * 86400
_ASSET_TYPES = {".js": "text/javascript", ".css": "text/css"}


def make_app(site: Site) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another site, so only the JSON is served.
    app = FastAPI(
        title="oddwatch", version=version("oddwatch"), docs_url=None, redoc_url=None, redirect_slashes=False
    )
    guard, page, base = Guard(site.config), served_page(), site.config.base_path
    for api in (cameras_api, events_api, review_api, media_api):
        app.include_router(api.router(site))
    _add_page(app, page)
    _add_session(app, guard, bool(site.config.token))
    _add_monitoring(app, site)

    @app.exception_handler(RequestValidationError)
    def explain(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's own reply repeats the input, and fails on one that JSON cannot hold, such as NaN."""
        problems = [{key: problem[key] for key in ("loc", "msg", "type")} for problem in error.errors()]
        return JSONResponse({"detail": problems}, 422)

    def refuse(request: Request, status: int, reason: str) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        if status == 401 and request.scope["path"] == "/":  # the page holds no data, and asks for the token
            return HTMLResponse(page, status, headers)
        return JSONResponse({"detail": reason}, status, headers)

    @app.middleware("http")
    async def guarded(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        path = request.scope["path"]
        if base and path == base:  # the page's own addresses are relative
            return RedirectResponse(f"{base}/")
        if path.startswith(f"{base}/"):  # some proxies take the prefix off, and some do not
            request.scope["path"] = path.removeprefix(base)
        refused = guard.refusal(request)
        try:
            response = refuse(request, *refused) if refused else await proceed(request)
        except OddwatchError as error:
            response = JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFound) else 400)
        except Exception as error:
            log_fault("a web request", error)
            response = JSONResponse({"detail": "an internal error, which is in the log"}, 500)
        response.headers.update(guard.headers)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return app


def _add_page(app: FastAPI, page: str) -> None:
    assets = {path.name: path for path in ASSETS.iterdir() if path.suffix in _ASSET_TYPES}

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return HTMLResponse(page)

    @app.get("/assets/{name}", include_in_schema=False)
    async def asset(name: str) -> Response:
        if name not in assets:
            raise NotFound("there is no such file")
        return Response(assets[name].read_bytes(), media_type=_ASSET_TYPES[assets[name].suffix])


def _add_session(app: FastAPI, guard: Guard, has_token: bool) -> None:
    @app.get("/api/session", include_in_schema=False)
    def session() -> dict[str, str | None]:
        return {"media_key": guard.media_key}

    @app.delete("/api/session", status_code=204)
    def sign_out(response: Response) -> None:
        """Remove the cookie."""
        response.delete_cookie(guard.cookie[0], httponly=True, samesite="strict")

    @app.post("/api/session", status_code=204)
    def sign_in(request: Request, response: Response) -> None:
        """Exchange the token for a cookie, which a browser also sends for pictures and clips."""
        if has_token:
            secure = request.url.scheme == "https"
            response.set_cookie(
                *guard.cookie, _SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
            )


def _add_monitoring(app: FastAPI, site: Site) -> None:
    registry = registry_for(site.service)

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/health", responses={503: {"description": "No camera is being analysed"}})
    def health(response: Response) -> dict[str, Any]:
        """`ok`; `degraded` if a camera sees nothing or `problems` lists any; `down` if all are offline."""
        if not site.service:
            return {"status": "ok", "cameras": dict.fromkeys(site.cameras, "recorded"), "problems": []}
        found = site.service.health()
        response.status_code = 503 if found.status == "down" else 200
        return vars(found)
