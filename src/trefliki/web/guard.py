"""Which requests come in at all, and what a page from here may load.

Starlette's `TrustedHostMiddleware` cannot do this: it knows nothing of `Origin`, and for a server
on every address it would have to let in every name too.
"""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.middleware.base import RequestResponseEndpoint

from trefliki.game.record import SIZE_LIMIT

_TOO_LARGE = 413
_EVERY_ADDRESS = ("0.0.0.0", "::")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


async def guard(own_host: str, request: Request, call_next: RequestResponseEndpoint) -> Response:
    """Refuse a request that another site made, or pointed here. Every refusal is JSON."""
    host = request.headers.get("host", "")
    is_same_origin = request.headers.get("origin") in (None, f"http://{host}")
    if is_same_origin and _is_ours(host, own_host.lower()):
        response = await call_next(request)
    else:
        cure = "Open the page at the address that `trefliki serve` printed."
        response = JSONResponse({"error": cure}, 403)

    if response.status_code == _TOO_LARGE:  # Starlette's own words name no limit.
        cure = f"This is over the limit of {SIZE_LIMIT // 1024:,} KiB. Check the file."
        response = JSONResponse({"error": cure}, _TOO_LARGE)
    response.headers.update(_HEADERS)
    return response


def _is_ours(host: str, own_host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name in (*_LOOPBACK, own_host):
            return True
        # Another site can point its own name at this machine, but never a bare address.
        ip_address(name)
    except ValueError:
        return False
    return own_host in _EVERY_ADDRESS
