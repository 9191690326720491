"""The demo's CSW, with ways to misbehave."""

from contextlib import suppress

from cdi_core.xml import parse
from cdi_service.demo.catalogue import Catalogue


class FaultyCsw(Catalogue):
    def __init__(self):
        super().__init__()
        self.requests = []
        self.page_cap = None
        # By request number, from 1: a function of the exchange and the right answer, which replies instead.
        self.faults = {}
        self.always = None

    def handle(self, exchange, body):
        request = parse(body)
        self.requests.append(request)
        if self.page_cap and request.get("maxRecords"):
            request.set("maxRecords", str(min(self.page_cap, int(request.get("maxRecords")))))
        fault = self.faults.get(len(self.requests)) or self.always or type(exchange).reply
        with suppress(ConnectionError):
            fault(exchange, self.answer(request))


def replying(body, status=200, headers=None):
    return lambda exchange, _: exchange.reply(body, status, headers)
