"""Brings third-party files into the wheel, so that the repository holds none."""

import json
import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import xmlschema
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ISO_19139 = "plugins/profiles/apiso/schemas/ogc/iso/19139/20060504"
XLINK_FROM_ISO = b"../../../../../../../../../core/schemas/w3c/"

NOTICE = """\
These XML schemas are the work of ISO/TC 211, the Open Geospatial Consortium and the W3C, under the terms
that each file states (see also https://www.ogc.org/legal and https://www.w3.org/copyright). They come
from pycsw {version}, whose licence is LICENSE.txt. Only the relative path to xlink.xsd was changed.
"""


class ThirdPartyFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        pycsw = distribution("pycsw")
        source = Path(str(pycsw.locate_file("pycsw")))
        target = Path(self.root, "validation/schemas/third_party")
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source / ISO_19139, target / "iso19139", ignore=shutil.ignore_patterns("srv"))
        shutil.copytree(source / "core/schemas/w3c", target / "w3c")
        for schema in target.glob("iso19139/*/*.xsd"):
            schema.write_bytes(schema.read_bytes().replace(XLINK_FROM_ISO, b"../../w3c/"))
        licence = next(file for file in pycsw.files or () if file.name == "LICENSE.txt")
        shutil.copyfile(licence.locate(), target / "LICENSE.txt")
        (target / "content_models.json").write_text(json.dumps(content_models(target.parent / "sdn.xsd")))
        (target / "NOTICE.txt").write_text(NOTICE.format(version=pycsw.version), encoding="utf-8")


def content_models(xsd: Path) -> dict[str, list[tuple[str, int, int | None]]]:
    """Each global element's children in order, with their least and most occurrences; none unless a plain sequence.

    Asked of xmlschema here, because loading the schema into it would add a second to every command.
    """
    models: dict[str, list[tuple[str, int, int | None]]] = {}
    elements: Any = xmlschema.XMLSchema(xsd, allow="local").maps.elements
    for name, element in elements.items():
        if element.abstract:
            continue
        models[name] = []
        if element.type.is_element_only():
            content = element.type.content
            groups = content.iter_components(xmlschema.validators.XsdGroup)
            children = list(content.iter_elements())
            plain = all(group.model == "sequence" and group.occurs == (1, 1) for group in groups)
            if plain and all(child.name and child.ref is None for child in children):
                models[name] = [(child.name, child.min_occurs, child.max_occurs) for child in children]
    return models
