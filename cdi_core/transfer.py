"""HTTP requests with a limit on time and size."""

import time
from importlib.metadata import version

import httpx

from cdi_core.errors import CdiError, excerpt


class TooLargeError(Exception):
    pass


def client(seconds: float, *, follow_redirects: bool = False) -> httpx.Client:
    try:
        return httpx.Client(
            headers={"User-Agent": f"cdi-service/{version('cdi-service')}"},
            timeout=httpx.Timeout(seconds, connect=min(seconds, 10)),
            follow_redirects=follow_redirects,
        )
    except (ImportError, ValueError, httpx.InvalidURL) as error:
        raise CdiError(f"The proxy setting cannot be used ({excerpt(str(error))}). Name an HTTP proxy.") from error


def exchange(http: httpx.Client, request: httpx.Request, most_bytes: int) -> tuple[httpx.Response, bytes]:
    # httpx limits only the silence between two reads.
    deadline = time.monotonic() + (http.timeout.read or 0)
    parts, size = [], 0
    response = http.send(request, stream=True)
    try:
        for part in response.iter_bytes():
            parts.append(part)
            if (size := size + len(part)) > most_bytes:
                raise TooLargeError
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("it is too slow")
    finally:
        response.close()
    return response, b"".join(parts)
