"""The NERC server and a code-list file on loopback, serving the example terms in their wire formats."""

import json
from xml.sax.saxutils import escape

from cdi_core.code_lists import LIST_OF_ELEMENT
from cdi_core.vocabulary_sync import NERC_LISTS
from cdi_service.demo.catalogue import Catalogue
from cdi_service.demo.terms import example_lists

CONTEXT = {"skos": "http://www.w3.org/2004/02/skos/core#", "owl": "http://www.w3.org/2002/07/owl#"}


def json_ld(name, terms, version):
    base = f"http://vocab.nerc.ac.uk/collection/{name}/current/"
    concepts = [
        {"@id": f"{base}{code}/", "skos:notation": f"SDN:{name}::{code}", "owl:versionInfo": "1"}
        | {"skos:prefLabel": {"@language": "en", "@value": label}, "owl:deprecated": str(deprecated).lower()}
        for code, (label, deprecated) in terms.items()
    ]
    collection = {"@id": base, "owl:versionInfo": version, "skos:member": [{"@id": one["@id"]} for one in concepts]}
    return json.dumps({"@graph": [collection, *concepts], "@context": CONTEXT}).encode()


def catalogue(lists, gml="http://www.opengis.net/gml/3.2"):
    element_of = {name: element for element, name in LIST_OF_ELEMENT.items()}
    entry = "<codeEntry><CodeDefinition><g:identifier>{}</g:identifier><g:name>{}</g:name></CodeDefinition></codeEntry>"
    items = "".join(
        f'<codelistItem><CodeListDictionary g:id="{element_of.get(name, name)}">'
        + "".join(entry.format(code, escape(meaning.label)) for code, meaning in terms.items())
        + "</CodeListDictionary></codelistItem>"
        for name, terms in lists.items()
    )
    head = f'<CT_CodelistCatalogue xmlns="http://www.isotc211.org/2005/gmx" xmlns:g="{gml}">'
    return f"{head}<versionDate><Date>2024-05-01</Date></versionDate>{items}</CT_CodelistCatalogue>".encode()


class VocabularyServer(Catalogue):
    def __init__(self):
        super().__init__()
        self.lists, self.version, self.faults, self.asked = example_lists(), "7", {}, []

    def handle(self, exchange, body):
        name = exchange.path.split("/")[3] if "/collection/" in exchange.path else "file"
        self.asked.append(name)
        if name == "file":
            answer = catalogue({key: terms for key, terms in self.lists.items() if key not in NERC_LISTS})
        else:
            answer = json_ld(name, self.lists[name], self.version)
        self.faults.get(name, type(exchange).reply)(exchange, answer)
