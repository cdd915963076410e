"""The web application: the page, the API, metrics and the health check, all behind one guard."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from oddwatch.app.review.pages import SHARED_SCRIPTS, SHARED_STYLES, joined
from oddwatch.app.web import cameras_api, events_api
from oddwatch.app.web.guard import HEADERS, refusal, session_cookie
from oddwatch.app.web.metrics import registry_for
from oddwatch.errors import OddwatchError
from oddwatch.logs import log_fault
from oddwatch.pipeline.watch.service import WatchService

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ["api.js", "cameras.js", "events.js", "page.js"]
_SESSION_SECONDS = 90 * 86400


def make_app(station: WatchService) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another site, so only the JSON is served.
    app = FastAPI(title="oddwatch", version=version("oddwatch"), docs_url=None, redoc_url=None)
    token = station.config.web.token.get_secret_value() if station.config.web.token else None
    app.include_router(cameras_api.router(station))
    app.include_router(events_api.router(station))
    _add_page(app, token)
    _add_monitoring(app, station)

    @app.exception_handler(RequestValidationError)
    def explain(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's own reply repeats the input, and fails on one that JSON cannot hold, such as NaN."""
        problems = [{key: problem[key] for key in ("loc", "msg", "type")} for problem in error.errors()]
        return JSONResponse({"detail": problems}, 422)

    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        refused = refusal(request, token)
        try:
            response = _refuse(request, *refused) if refused else await proceed(request)
        except OddwatchError as error:
            response = JSONResponse({"detail": str(error)}, 400)
        except Exception as error:
            log_fault("a web request", error)
            response = JSONResponse({"detail": "an internal error, which is in the log"}, 500)
        response.headers.update(HEADERS)
        return response

    return app


def _refuse(request: Request, status: int, reason: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status == 401 and request.scope["path"] == "/":  # the page holds no data, and asks for the token
        return HTMLResponse(_asset("index.html"), status, headers)
    return JSONResponse({"detail": reason}, status, headers)


def _asset(*names: str) -> str:
    return "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in names)


def _add_page(app: FastAPI, token: str | None) -> None:
    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return HTMLResponse(_asset("index.html"))

    @app.get("/assets/page.css", include_in_schema=False)
    def styles() -> Response:
        return Response(f"{joined(SHARED_STYLES)}\n{_asset('live.css')}", media_type="text/css")

    @app.get("/assets/page.js", include_in_schema=False)
    def scripts() -> Response:
        return Response(f"{joined(SHARED_SCRIPTS)}\n{_asset(*_SCRIPTS)}", media_type="text/javascript")

    @app.post("/api/session", status_code=204)
    def sign_in(request: Request, response: Response) -> None:
        """Exchange the token for a cookie, which a browser also sends for pictures and clips."""
        if token:
            secure = request.url.scheme == "https"
            response.set_cookie(
                *session_cookie(token), _SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
            )


def _add_monitoring(app: FastAPI, station: WatchService) -> None:
    registry = registry_for(station)

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/health", responses={503: {"description": "No camera is being analysed"}})
    def health(response: Response) -> dict[str, str | dict[str, str]]:
        """`ok`; `degraded` if a camera is offline or alerts are stuck; `down` if every camera is offline."""
        now = station.health()
        response.status_code = 503 if now.status == "down" else 200
        return {"status": now.status, "cameras": dict(now.cameras)}
