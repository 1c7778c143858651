"""Serves the view on 127.0.0.1. A request needs this launch's token, and may not come from another site."""

import json
import os
import secrets
import socket
import sqlite3
import threading
import traceback
from http import HTTPStatus
from typing import Any

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from historian.protocols.errors import HistorianError
from historian.protocols.model import explain
from historian.view import bundle
from historian.view.api import Api
from historian.view.reviewing import Outdated

HOST = "127.0.0.1"
MAX_BODY = 256 << 10

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    # index.html has the rest of the policy. Browsers take `frame-ancestors` only from a header.
    "Content-Security-Policy": "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = "Open the address that `historian view` printed. Each launch has its own."


class Server(uvicorn.Server):
    def __init__(self, api: Api, port: int = 0) -> None:
        try:
            self.socket = socket.create_server((HOST, port))
        except OSError as error:
            raise HistorianError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from None
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
        self.port = self.socket.getsockname()[1]
        # The token goes in the path, because a cookie would also be sent to this machine's other ports.
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://{HOST}:{self.port}/{self.token}/"
        self._api = api
        self._files = bundle.files("served")
        self._tickets: list[str] = []
        routes = [Route("/{path:path}", self._get), Route("/{path:path}", self._post, methods=["POST"])]
        config = uvicorn.Config(
            Starlette(routes=routes, exception_handlers={HTTPException: _refusal, Exception: _crash}),
            headers=list(_HEADERS.items()),
            log_level="critical",  # every address holds the token, so requests are never logged
            ws="none",
            lifespan="off",
            timeout_keep_alive=120,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)

    def ticket_url(self) -> str:
        """An address that redirects to `url` once. Other users can read a browser's command line."""
        self._tickets.append(ticket := secrets.token_urlsafe(24))
        return f"http://{HOST}:{self.port}/{ticket}/"

    def serve_forever(self) -> None:
        threading.Thread(target=self._api.prepare_forever, daemon=True).start()
        self.run([self.socket])

    async def _get(self, request: Request) -> Response:
        self._check_site(request)
        token, slash, name = request.path_params["path"].partition("/")
        if token in self._tickets:
            self._tickets.remove(token)
        else:
            self._check_token(token)
        if token != self.token or not slash:
            return RedirectResponse(f"/{self.token}/", HTTPStatus.FOUND)
        name = name or bundle.PAGE
        if name not in self._files:
            raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such page.")
        return Response(self._files[name], media_type=_TYPES[name.rpartition(".")[2]])

    async def _post(self, request: Request) -> Response:
        self._check_site(request)
        token, _, path = request.path_params["path"].partition("/")
        self._check_token(token)
        if "Origin" not in request.headers:
            raise HTTPException(HTTPStatus.FORBIDDEN, "Only the view's own page may call this.")
        folder, _, name = path.partition("/")
        if folder != "api" or name not in self._api.calls:
            raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such call.")
        answer = await run_in_threadpool(self._call, name, await _arguments(request))
        return Response(json.dumps(answer), media_type="application/json")

    def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        try:
            return self._api.call(name, arguments)
        except ValidationError as error:
            raise HTTPException(HTTPStatus.BAD_REQUEST, explain(error).replace("correction.", "")) from None
        except Outdated as error:
            raise HTTPException(HTTPStatus.CONFLICT, str(error)) from None
        except HistorianError as error:
            raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, str(error)) from None
        except (sqlite3.Error, OSError) as error:
            reason = f"Historian cannot use its files ({error}). Run `historian doctor`."
            raise HTTPException(HTTPStatus.INTERNAL_SERVER_ERROR, reason) from None

    def _check_site(self, request: Request) -> None:
        """Another Host means that a site has pointed its own name at this machine (DNS rebinding)."""
        host = request.headers.get("Host")
        if host not in (f"{HOST}:{self.port}", f"localhost:{self.port}"):
            raise HTTPException(HTTPStatus.FORBIDDEN, f"The view answers only at {HOST}:{self.port}.")
        if request.headers.get("Origin") not in (None, f"http://{host}"):
            raise HTTPException(HTTPStatus.FORBIDDEN, "The view does not answer other sites.")

    def _check_token(self, token: str) -> None:
        if not secrets.compare_digest(token.encode(), self.token.encode()):
            raise HTTPException(HTTPStatus.FORBIDDEN, _NO_TOKEN)


async def _arguments(request: Request) -> dict[str, Any]:
    # A chunked body can be longer than its Content-Length says.
    if "Content-Length" not in request.headers or "Transfer-Encoding" in request.headers:
        raise HTTPException(HTTPStatus.LENGTH_REQUIRED, "The request does not say how long it is.")
    if int(request.headers["Content-Length"]) > MAX_BODY:
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"That is more than {MAX_BODY >> 10} KiB.")
    try:
        body = await request.json()
    except (ValueError, RecursionError, ClientDisconnect):
        body = None
    if not isinstance(body, dict) or "self" in body:
        raise HTTPException(HTTPStatus.BAD_REQUEST, "The request is not a JSON object of arguments.")
    return body


def _refusal(request: Request, error: Any) -> Response:
    """Closes the connection, so that the rest of a refused body is not read."""
    reason = error.detail.encode(errors="replace")
    return PlainTextResponse(reason, error.status_code, {"Connection": "close"})


def _crash(request: Request, error: Exception) -> Response:
    traceback.print_exception(error)  # uvicorn's own log is off
    return PlainTextResponse("The view failed. Its terminal shows why.", HTTPStatus.INTERNAL_SERVER_ERROR)
