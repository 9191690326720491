"""A CSW that answers from memory, so that it is never the limit."""

import re
from functools import cache
from itertools import islice

from cdi_core.record import URN_PREFIX
from cdi_service.demo.catalogue import Catalogue
from cdi_service.demo.cruises import NORDIC, PACIFIC, cruises

EDMO_CODES = [str(centre.organisation.edmo_code) for centre in (NORDIC, PACIFIC)] + [str(NORDIC.partner.edmo_code)]

# As little as pycsw's harvester accepts.
CAPABILITIES = """\
<csw:Capabilities xmlns:csw="http://www.opengis.net/cat/csw/2.0.2" xmlns="http://www.opengis.net/ows"
  xmlns:ogc="http://www.opengis.net/ogc" xmlns:xlink="http://www.w3.org/1999/xlink" version="2.0.2">
<ServiceIdentification><Title>Benchmark</Title><Abstract>Generated records</Abstract>
<ServiceType>CSW</ServiceType><ServiceTypeVersion>2.0.2</ServiceTypeVersion></ServiceIdentification>
<ServiceProvider><ProviderName>Benchmark</ProviderName></ServiceProvider>
<OperationsMetadata><Operation name="GetRecords"><DCP><HTTP><Post xlink:href="{url}"/></HTTP></DCP>
<Parameter name="typeNames"><Value>gmd:MD_Metadata</Value></Parameter>
<Parameter name="outputSchema"><Value>http://www.isotc211.org/2005/gmd</Value></Parameter>
</Operation></OperationsMetadata><ogc:Filter_Capabilities/></csw:Capabilities>"""


def generated(size, seed):
    """Cruises of two centres. One record in ten has a 1,000-point track."""
    return [*islice(cruises(NORDIC, seed), size // 2), *islice(cruises(PACIFIC, seed), size - size // 2)]


class Source(Catalogue):
    def __init__(self):
        super().__init__()
        self.matching = cache(self.matching)

    def xml_in(self, detail, identifier):
        return self.xml(identifier) if detail == "full" else self.summary(identifier)

    def summary(self, identifier):
        """The record up to its reference system: about 6 KB, like pycsw's summaries."""
        xml = self.xml(identifier)
        return xml[: xml.index(b"<gmd:referenceSystemInfo>")] + b"</gmd:MD_Metadata>"

    def handle(self, exchange, body):
        if body:
            super().handle(exchange, body)
        else:
            exchange.reply(CAPABILITIES.format(url=f"http://{exchange.headers['Host']}/csw").encode())


class Multiplied(Source):
    """Each record of `base` several times over, under other ids, without the memory for that."""

    def __init__(self, base, times):
        super().__init__()
        self._base = base
        self.revised = {
            identifier.replace(URN_PREFIX, f"{URN_PREFIX}{copy:02}-"): revised
            for copy in range(times)
            for identifier, revised in base.revised.items()
        }

    def summary(self, identifier):
        original = URN_PREFIX + identifier.removeprefix(URN_PREFIX).partition("-")[2]
        return self._base.summary(original).replace(original.encode(), identifier.encode())

    def xml(self, identifier):
        copy, _, original = identifier.removeprefix(URN_PREFIX).partition("-")
        xml = self._base.xml(URN_PREFIX + original).replace(original.encode(), f"{copy}-{original}".encode())
        # Twenty years earlier for each copy, or they would all be duplicates.
        return re.sub(rb"Position>(\d{4})", lambda year: b"Position>%d" % (int(year[1]) - 20 * int(copy)), xml).replace(
            b"1900-02-29", b"1900-02-28"
        )
