"""Carries CSW requests, with time limits, a size limit and retries."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Self

import httpx

from cdi_core import limits, transfer
from cdi_core.errors import CdiError, excerpt
from cdi_core.settings import Settings
from cdi_core.xml import NotXmlError, local_name
from harvester.answer import Answer
from harvester.protocol import exception_text
from harvester.query import Request

_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
# GeoNetwork refuses requests while it is reindexing.
_PASSING_REFUSAL = re.compile(r"retry|try again|later", re.IGNORECASE)
_LONGEST_PAUSE = 600
_PAUSES_PER_REQUEST = 20
_CHECK_ADDRESS = "Check that the address is the CSW endpoint itself (`cdi provider set --csw`)."
_TRY_LATER = "Check the address and that the server is up, then harvest again."


class CswError(CdiError):
    """This request got no answer; another one may."""


class PassingError(CswError):
    """Another try may succeed."""


class OutOfReachError(CdiError):
    """No request will get an answer."""


class Client:
    """Safe to share between threads. It follows no redirect, so credentials reach the configured address only."""

    def __init__(self, url: str, settings: Settings, credentials: tuple[str, str] | None = None) -> None:
        self.url, self._settings = url, settings
        self._http = transfer.client(settings.harvest_timeout)
        # Sent unasked: anonymous requests succeed too, with fewer records.
        if credentials:
            self._http.auth = credentials
        self._paused_until = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def ask(self, request: Request) -> Answer:
        for attempt in count():
            try:
                return self._interpret(*self._send_when_welcome(request), request.answer)
            except PassingError as error:
                if attempt == self._settings.harvest_retries:
                    if isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout):
                        raise OutOfReachError(str(error)) from error
                    raise
            time.sleep(self._settings.harvest_retry_wait * 2**attempt)
        raise AssertionError

    def _send_when_welcome(self, request: Request) -> tuple[httpx.Response, bytes]:
        """A Retry-After holds up all of the connections, and does not count as a failed try."""
        for _ in range(_PAUSES_PER_REQUEST):
            time.sleep(max(0, self._paused_until - time.monotonic()))
            response, body = self._send(request)
            if (pause := _retry_after(response)) is None:
                return response, body
            if pause > _LONGEST_PAUSE:
                break
            self._paused_until = max(self._paused_until, time.monotonic() + pause)
        raise OutOfReachError(f"{self.url} asks to be left alone (HTTP {response.status_code}). Harvest again later.")

    def _send(self, request: Request) -> tuple[httpx.Response, bytes]:
        try:
            if request.body:
                headers = {"Content-Type": "application/xml"}
                built = self._http.build_request("POST", self.url, content=request.body, headers=headers)
            else:
                built = self._http.build_request("GET", _with_parameters(self.url, request.parameters))
            return transfer.exchange(self._http, built, limits.CSW_ANSWER_BYTES)
        except transfer.TooLargeError:
            limit = f"{limits.CSW_ANSWER_BYTES // limits.MB} MB"
            raise CswError(f"{self.url} answered with over {limit}. Find and thin that record.") from None
        except (httpx.InvalidURL, UnicodeError) as error:
            raise OutOfReachError(f"{self.url} cannot be used ({excerpt(str(error))}). {_CHECK_ADDRESS}") from error
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise PassingError(f"{self.url} cannot be reached ({excerpt(str(error), 160)}). {_TRY_LATER}") from error
        except httpx.TimeoutException as error:
            late = f"did not finish its answer in {self._settings.harvest_timeout:g} s"
            raise PassingError(f"{self.url} {late}. Raise CDI_HARVEST_TIMEOUT.") from error
        except httpx.HTTPError as error:
            # pycsw with gzip on declares the wrong length.
            self._http.headers["Accept-Encoding"] = "identity"
            raise PassingError(f"{self.url} broke off its answer ({excerpt(str(error))}). {_TRY_LATER}") from error

    def _interpret(self, response: httpx.Response, body: bytes, answer: str) -> Answer:
        if response.has_redirect_location:
            target = excerpt(response.headers["Location"].partition("?")[0], 200)
            raise OutOfReachError(f"{self.url} redirects to {target}. {_CHECK_ADDRESS}")
        if response.status_code == 401:
            remedy = "Give the right user and password with `cdi provider set --csw-user`."
            raise OutOfReachError(f"{self.url} answered HTTP 401: it wants credentials. {remedy}")
        try:
            parsed = Answer.parsed(body)
        except NotXmlError as error:
            self._require_success(response)
            # A page that breaks off halfway may come whole next time; a web page will not.
            kind = PassingError if error.line or not body else CswError
            raise kind(f"The answer of {self.url} cannot be read: {error.cause}. {_CHECK_ADDRESS}") from error
        if said := exception_text(parsed.root):
            passing = response.status_code in _PASSING_STATUSES or _PASSING_REFUSAL.search(said)
            remedy = "Pass this on to whoever runs the server."
            raise (PassingError if passing else CswError)(f"{self.url} refused the request: {said}. {remedy}")
        self._require_success(response)
        if (found := local_name(parsed.root.tag)) != answer:
            raise CswError(f"{self.url} answered with {excerpt(found)}, not {answer}. {_CHECK_ADDRESS}")
        return parsed

    def _require_success(self, response: httpx.Response) -> None:
        status = f"{self.url} answered HTTP {response.status_code} {excerpt(response.reason_phrase)}."
        if response.status_code in _PASSING_STATUSES:
            raise PassingError(f"{status} Harvest again later.")
        if not response.is_success:
            raise CswError(f"{status} {_CHECK_ADDRESS}")


def _with_parameters(url: str, parameters: dict[str, str]) -> httpx.URL:
    """Keeps the address's own parameters, but not those of a GetCapabilities link that was pasted whole."""
    address, ours = httpx.URL(url), {name.lower() for name in parameters}
    kept = [(name, value) for name, value in address.params.multi_items() if name.lower() not in ours]
    return address.copy_with(params=(*kept, *parameters.items()))


def _retry_after(response: httpx.Response) -> float | None:
    written = response.headers.get("Retry-After", "").strip() if response.status_code in {429, 503} else ""
    if written.isdecimal():
        return float(written)
    with suppress(ValueError):
        return parsedate_to_datetime(written).timestamp() - time.time()
    return None
