"""Keeping other web sites away from a server that has no login."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse

MAX_BODY_BYTES = 4096
# An edit of marks may hold a whole imported file.
_LARGER_BODIES = {"/api/timeline/edit": 32 * 2**20}

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


@dataclass(frozen=True)
class Guard:
    """Middleware for a server that listens on `host`."""

    host: str

    async def __call__(
        self, request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        if refusal := self._refusal(request):
            response: Response = JSONResponse({"detail": refusal[1]}, refusal[0])
        else:
            response = await call_next(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers = request.headers
        if not self._is_own(authority := headers.get("host", "")):
            return 403, "this server does not answer to that name"
        is_link = request.method == "GET" and request.scope["path"] == "/"
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if headers.get("origin") not in (None, f"http://{authority}") or (
            from_elsewhere and not is_link
        ):
            return 403, "requests from other sites are refused"
        if request.method == "POST":
            if headers.get("content-type", "").partition(";")[0] != "application/json":
                return 415, "the body must be JSON"
            length = headers.get("content-length", "")
            limit = _LARGER_BODIES.get(request.scope["path"], MAX_BODY_BYTES)
            if not length.isdecimal() or int(length) > limit:
                return 413, f"the body must state its length, of {limit} bytes at most"
        return None

    def _is_own(self, authority: str) -> bool:
        """Another site can point its own name at this machine, but it cannot own a bare address."""
        try:
            name = urlsplit(f"//{authority}").hostname or ""
        except ValueError:
            return False
        is_address = _address(name) is not None and not is_loopback(self.host)
        return name == self.host.lower() or is_loopback(name) or is_address


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
