"""Carries CSW requests, with time limits, a size limit and retries."""

import time
from itertools import count
from typing import Self

import httpx

from cdi_core import limits, transfer
from cdi_core.errors import CdiError, excerpt
from cdi_core.settings import Settings
from cdi_core.xml import NotXmlError, local_name
from harvester.answer import Answer
from harvester.protocol import exception_text

_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_CHECK_ADDRESS = "Check that the address is the CSW endpoint itself (`cdi provider set --csw`)."
_TRY_LATER = "Check the address and that the server is up, then harvest again."


class CswError(CdiError):
    pass


class PassingError(CswError):
    """Another try may succeed."""


class AnswerTooLargeError(CswError):
    pass


class Client:
    def __init__(self, url: str, settings: Settings) -> None:
        self._url, self._settings = url, settings
        self._http = transfer.client(settings.harvest_timeout)
        self._http.headers["Content-Type"] = "application/xml"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def ask(self, request: bytes, answer: str) -> Answer:
        """Posts a request and returns the answer, whose root must be named `answer`."""
        for attempt in count():
            try:
                return self._interpret(*self._post(request), answer)
            except PassingError:
                if attempt == self._settings.harvest_retries:
                    raise
            time.sleep(self._settings.harvest_retry_wait * 2**attempt)
        raise AssertionError

    def _post(self, request: bytes) -> tuple[httpx.Response, bytes]:
        seconds = self._settings.harvest_timeout
        try:
            post = self._http.build_request("POST", self._url, content=request)
            return transfer.exchange(self._http, post, limits.CSW_ANSWER_BYTES)
        except transfer.TooLargeError:
            limit = f"{limits.CSW_ANSWER_BYTES // limits.MB} MB"
            raise AnswerTooLargeError(f"{self._url} answered with over {limit}. Find and thin that record.") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, UnicodeError) as error:
            raise PassingError(f"{self._url} cannot be reached ({excerpt(str(error), 160)}). {_TRY_LATER}") from error
        except httpx.TimeoutException as error:
            remedy = "Raise CDI_HARVEST_TIMEOUT or lower CDI_HARVEST_PAGE_SIZE."
            raise PassingError(f"{self._url} did not finish its answer in {seconds:g} s. {remedy}") from error
        except httpx.HTTPError as error:
            # pycsw with gzip on declares the wrong length.
            self._http.headers["Accept-Encoding"] = "identity"
            raise PassingError(f"{self._url} broke off its answer ({excerpt(str(error))}). {_TRY_LATER}") from error

    def _interpret(self, response: httpx.Response, body: bytes, answer: str) -> Answer:
        if response.has_redirect_location:
            # Following would turn the POST into a GET, and send it where the operator did not.
            target = excerpt(response.headers["Location"], 200)
            raise CswError(f"{self._url} redirects to {target}. {_CHECK_ADDRESS}")
        passing = response.status_code in _PASSING_STATUSES
        try:
            parsed = Answer.parsed(body)
        except NotXmlError as error:
            self._require_success(response)
            # A page that breaks off halfway may come whole next time; a web page will not.
            kind = PassingError if error.line or not body else CswError
            raise kind(f"The answer of {self._url} cannot be read: {error.cause}. {_CHECK_ADDRESS}") from error
        if said := exception_text(parsed.root):
            remedy = "Pass this on to whoever runs the server."
            raise (PassingError if passing else CswError)(f"{self._url} refused the request: {said}. {remedy}")
        self._require_success(response)
        if (found := local_name(parsed.root.tag)) != answer:
            raise CswError(f"{self._url} answered with {excerpt(found)}, not {answer}. {_CHECK_ADDRESS}")
        return parsed

    def _require_success(self, response: httpx.Response) -> None:
        status = f"{self._url} answered HTTP {response.status_code} {excerpt(response.reason_phrase)}."
        if response.status_code in _PASSING_STATUSES:
            raise PassingError(f"{status} Harvest again later.")
        if not response.is_success:
            raise CswError(f"{status} {_CHECK_ADDRESS}")
