"""The door of the server: which requests come in at all, and what a page from here may load."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi.datastructures import Headers
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trefliki.game.records.record import SIZE_LIMIT

EVERY_ADDRESS = ("0.0.0.0", "::")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-cache"),
]


class Guard:
    """Refuses requests that another site made or redirected here, and those over the size limit."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._host = app, host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        async def refuse(status: int, reason: str) -> None:
            await JSONResponse({"error": reason}, status)(scope, receive, send_with_headers)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_ours(host) or headers.get("origin") not in (None, f"http://{host}"):
            return await refuse(403, "Open the page at the address that `trefliki serve` printed.")

        body, more = bytearray(), True
        while more:
            part = await receive()
            if part["type"] == "http.disconnect":
                return None
            body += part.get("body", b"")
            more = part.get("more_body", False)
            if len(body) > SIZE_LIMIT:
                limit = f"{SIZE_LIMIT // 1024:,} KiB"
                return await refuse(413, f"This is over the limit of {limit}. Check the file.")
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_with_headers)

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in (*_LOOPBACK, self._host):
                return True
            # Another site can point its own name at this machine, but never a bare address.
            ip_address(name)
        except ValueError:
            return False
        return self._host in EVERY_ADDRESS
