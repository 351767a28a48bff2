"""The playground over HTTP, for a browser on this machine alone."""

import contextlib
import json
import re
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from centroidal.playground import assets
from centroidal.playground.engine import LARGEST_FILE, LARGEST_REQUEST, Engine

_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port: a tunnel may change it
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status, _HEADERS | {"Connection": "close"})


def _is_foreign(request: Request) -> bool:
    """Another site's page names itself as the Origin or, by rebinding its name to this machine, as the Host."""
    host = request.headers.get("host", "")
    return not _HOST.fullmatch(host) or request.headers.get("origin", f"http://{host}") != f"http://{host}"


async def _ask(engine: Engine, question: str, request: Request) -> Response:
    limit, length = LARGEST_FILE if question == "upload" else LARGEST_REQUEST, request.headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in request.headers:
        return _refusal(411, f"A request must state its length, and the limit is {limit // 2**20} MB.")
    if int(length) > limit:
        return _refusal(413, f"The request has {int(length):,} bytes, and the limit is {limit // 2**20} MB.")
    content = await request.body()
    try:
        asked = dict(request.query_params) if question == "upload" else json.loads(content)
    except (ValueError, RecursionError):
        return _refusal(400, "The request is not JSON.")
    answer = await run_in_threadpool(engine.answer, question, asked, content)
    return Response(
        json.dumps(answer, allow_nan=False), 400 if "error" in answer else 200, _HEADERS, "application/json"
    )


def application(engine: Engine) -> Starlette:
    async def respond(request: Request) -> Response:
        name = request.path_params["name"] or "index.html"
        if _is_foreign(request):
            return _refusal(403, "The playground answers only its own page, at 127.0.0.1 or localhost.")
        if request.method == "POST" and name.startswith("api/"):
            return await _ask(engine, name.removeprefix("api/"), request)
        if name not in assets.files() or name == "replay.html":
            return _refusal(404, "There is no such page.")
        return Response(assets.files()[name], 200, _HEADERS, _TYPES[Path(name).suffix])

    return Starlette(routes=[Route("/{name:path}", respond, methods=["GET", "POST"])])


def serve(engine: Engine, port: int, announce: Callable[[str], Any]) -> None:
    """Until Ctrl-C. Port 0 is any free one. `announce` gets the address once requests can be sent to it."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ValueError(f"Port {port} cannot be used ({error.strerror}). Leave out --port for a free one.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a reply's body waits 40 ms behind its headers
    config = uvicorn.Config(application(engine), log_level="warning", ws="none", timeout_graceful_shutdown=1)
    with listener, contextlib.suppress(KeyboardInterrupt):
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])
