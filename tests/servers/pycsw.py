"""A real pycsw, run from its own environment."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from lxml import etree

from cdi_core.xml import NAMESPACES, parse, qualified

PYTHON = Path(__file__).parents[2] / ".peers/pycsw" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PROGRAM = Path(__file__).with_name("inside_pycsw.py")


def plain_iso(xml):
    """The record without its SeaDataNet elements, since pycsw reads no CDI."""
    root = parse(xml)
    for element in list(root.iter(f"{{{NAMESPACES['sdn']}}}*")):
        if element.tag == qualified("sdn:SDN_CRSCode"):
            element.text = element.get("codeListValue")
        if element.tag == qualified("sdn:SDN_DataIdentification"):
            element.tag = qualified("gmd:MD_DataIdentification")
        elif "codeListValue" in element.attrib:
            element.tag = qualified("gco:CharacterString")
        element.attrib.clear()
    return etree.tostring(root, encoding="UTF-8")


def command(folder, *arguments):
    # Isolated, or this module's folder would come first on the path, and this file pass for pycsw.
    return [PYTHON, "-I", PROGRAM, folder, *arguments]


class Pycsw:
    def __init__(self, folder, url):
        self._folder, self.url = folder, url

    def put(self, *documents):
        """Adds or replaces records. pycsw indexes a plain copy, and serves the original."""
        for number, xml in enumerate(documents):
            (self._folder / f"{number}.original").write_bytes(etree.tostring(parse(xml), encoding="UTF-8"))
            (self._folder / f"{number}.plain").write_bytes(plain_iso(xml))
        subprocess.run(command(self._folder, "load", str(len(documents))), check=True)


@contextmanager
def served(folder):
    folder.mkdir()
    with subprocess.Popen(command(folder, "serve"), stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, "pycsw did not start"
            yield Pycsw(folder, url)
        finally:
            process.kill()
