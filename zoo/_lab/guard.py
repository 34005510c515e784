"""Stands before every request and websocket, and lets through only the lab's own pages."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._cookie = f"zoo-lab-{port}"  # A browser shares cookies among the ports of one host.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        in_address = self._is_token(request.query_params.get("token"))
        if why := self._refusal(request, in_address):
            refusal = PlainTextResponse(why, 403) if scope["type"] == "http" else WebSocketClose()
            return await refusal(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if in_address:
                    headers.append(
                        "Set-Cookie", f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict"
                    )
            await send(message)

        await self._app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection, token_in_address: bool) -> str:
        host = request.headers.get("host")
        if host not in self._hosts:  # Another site may have pointed its own name at this computer.
            return "The lab answers only at 127.0.0.1."
        # A page on another port of this computer has the cookie sent too. Only a link with the token counts.
        site = "none" if token_in_address else request.headers.get("sec-fetch-site", "none")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}" or site not in (
            "none",
            "same-origin",
        ):
            return "The lab answers no other site."
        if not (token_in_address or self._is_token(request.cookies.get(self._cookie))):
            return "This address lacks the lab's token. Open the one that `zoo lab` printed."
        return ""

    def _is_token(self, given: str | None) -> bool:
        return given is not None and secrets.compare_digest(
            given.encode(errors="replace"), self._token.encode()
        )
