"""Serve the page to this computer's own browser, and to nobody else."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from vidspot.errors import InputError, VidspotError
from vidspot.index.shelf import keep_shards_in_memory
from vidspot.media import videos_in
from vidspot.web.marks import default_table
from vidspot.web.routes import routes_of
from vidspot.web.session import Session

_SHARDS_IN_MEMORY = 2000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def serve(named: Path, table: Path | None, port: int, on_ready: Callable[[str], object]) -> None:
    """Until interrupted. `on_ready` gets the page's address."""
    keep_shards_in_memory(_SHARDS_IN_MEMORY)
    session = Session(videos_in([named]), (table or default_table(named)).absolute())
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"port {port} cannot be used ({error.strerror}); leave out --port") from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(16)
    config = uvicorn.Config(_app(session, port, token), log_level="warning", timeout_graceful_shutdown=1)
    on_ready(f"http://127.0.0.1:{port}/{token}/")
    uvicorn.Server(config).run([listener])


def _app(session: Session, port: int, token: str) -> FastAPI:
    app, hosts = FastAPI(openapi_url=None), {f"127.0.0.1:{port}", f"localhost:{port}"}

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        # Host stops a site that points its own name at this computer; Origin, a page that posts here.
        host, given = request.headers.get("host"), request.scope["path"].split("/")[1]
        is_ours = host in hosts and request.headers.get("origin", f"http://{host}") == f"http://{host}"
        if not is_ours or not secrets.compare_digest(given.encode(), token.encode()):
            return Response("Open the address that vidspot printed.", 403, _HEADERS, "text/plain")
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    def refusal(_: Request, error: Exception) -> Response:
        return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, 400)

    for kind in VidspotError, OSError:
        app.add_exception_handler(kind, refusal)
    app.include_router(routes_of(session), prefix=f"/{token}")
    app.mount(f"/{token}", StaticFiles(packages=[("vidspot.web", "page")], html=True))
    return app
