from copy import deepcopy

from lxml import etree

from cdi_core.code_lists import Meaning
from cdi_core.raw import RawRecord
from cdi_core.times import now
from cdi_core.xml import NAMESPACES, parse
from cdi_service.demo.terms import example_lists
from validation.check import Checker

VOCABULARIES = example_lists()
VOCABULARIES["P02"]["OLDT"] = Meaning("Sea temperature", deprecated=True)
for name, codes in {
    "CI_DateTypeCode": "creation",
    "MD_DatatypeCode": "class codelistElement codelist",
    "MD_ScopeCode": "series",
    "MD_CharacterSetCode": "usAscii",
    "LanguageCode": "fre",
    "L23": "EDMED",
}.items():
    VOCABULARIES.setdefault(name, {}).update({code: Meaning(code) for code in codes.split()})

CHECKER = Checker(VOCABULARIES, {}, now())


def findings(content, vocabularies=None, grades=None):
    checker = Checker(vocabularies or VOCABULARIES, grades or {}, now()) if vocabularies or grades else CHECKER
    return checker.check(RawRecord("test.xml", content)).findings


def fragment(text):
    declarations = " ".join(f'xmlns:{prefix}="{namespace}"' for prefix, namespace in NAMESPACES.items())
    return list(etree.fromstring(f'<x xmlns="{NAMESPACES["gmd"]}" {declarations}>{text}</x>'))


def changed(content, *edits):
    """Applies each edit, a pair of an XPath and a function of its first match."""
    root = parse(content)
    for path, edit in edits:
        edit(root.xpath(path if path.startswith(("/", "(")) else f"//{path}", namespaces=NAMESPACES)[0])
    return etree.tostring(root, encoding="UTF-8")


def without(path):
    return path, lambda element: element.getparent().remove(element)


def without_all(parent, name):
    return parent, lambda element: [element.remove(child) for child in element.findall(name, NAMESPACES)]


def twice(path):
    return path, lambda element: element.addnext(deepcopy(element))


def text(path, value):
    return path, lambda element: setattr(element, "text", value)


def attribute(path, name, value):
    return path, lambda element: element.set(name, value)


def code(path, value):
    return f"{path}/*", lambda element: (element.set("codeListValue", value), setattr(element, "text", value))


def holding(path, inner):
    return path, lambda element: element.__setitem__(slice(None), fragment(inner))


def after(path, inner):
    return path, lambda element: [element.addnext(new) for new in reversed(fragment(inner))]


def before(path, inner):
    return path, lambda element: [element.addprevious(new) for new in fragment(inner)]
