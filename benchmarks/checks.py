"""All checks together, beside bare lxml parse plus XSD, and beside xmlschema."""

import re
import tempfile
import time
from pathlib import Path
from random import Random

import xmlschema

from benchmarks.installation import Installation
from benchmarks.measure import floor, show
from benchmarks.source import generated
from cdi_core.raw import RawRecord
from cdi_core.times import now
from cdi_core.vocabulary_csv import read_csv
from cdi_core.writer import write
from cdi_service.demo.terms import example_lists
from tests.samples import DATA
from validation.check import Checker
from validation.content_model import SCHEMAS

# The first three are those of real records. Each invalid record gets three of the faults.
FAULTS = [
    (rb"(<gmd:keyword>\s*<sdn:SDN_Param.*?</gmd:keyword>)(.*?</gmd:thesaurusName>)", rb"\2\1"),
    (rb"(<gmd:city>\s*<gco:CharacterString>)[^<]*", rb"\1"),
    (rb"urn:SDN:CDI:LOCAL:", b""),
    (rb'(ParameterDiscoveryCode [^>]*codeListValue="\w+)', rb"\1X"),
    (rb"gmd:abstract>(.*?)gmd:abstract>", rb"gmd:abstrakt>\1gmd:abstrakt>"),
    (rb"<gml:endPosition>\d{4}", b"<gml:endPosition>1980"),
    (rb"(<gco:Decimal>-?\d+)\.", rb"\1,"),
]
ROUNDS = 3


def spoiled(xml, random):
    for pattern, replacement in random.sample(FAULTS, 3):
        xml = re.sub(pattern, replacement, xml, count=1, flags=re.DOTALL)
    return xml


def compare(label, documents, vocabularies, valid):
    checker, raws = Checker(vocabularies, {}, now()), [RawRecord("", xml) for xml in documents]

    def ours():
        started = time.process_time()
        assert sum(checker.check(raw).valid for raw in raws) == valid * len(raws)
        return time.process_time() - started

    seconds, bare = map(min, zip(*((ours(), floor(documents)) for _ in range(ROUNDS)), strict=True))
    each = f"{seconds / len(raws) * 1000:.2f} ms against {bare / len(raws) * 1000:.2f}"
    show(label, f"{seconds / bare:.2f}x lxml", f"{each}; target: at most 3x")
    return seconds / len(raws)


def run(options):
    good, random = [write(record) for record in generated(2000, options.seed)], Random(options.seed)
    bad = [spoiled(xml, random) for xml in good]
    each = compare("Valid records", good, example_lists(), valid=True)
    compare("Invalid records", bad, example_lists(), valid=False)
    if DATA.exists():
        real = [path.read_bytes() for path in sorted((DATA / "cdi").glob("cdi13_*"))] * 20
        compare(
            "Real profile 13 records, all invalid",
            real,
            read_csv((DATA / "vocab/vocabularies.csv").read_bytes(), ""),
            valid=False,
        )
    other = xmlschema.XMLSchema(SCHEMAS / "sdn.xsd", allow="local")
    started = time.process_time()
    assert all(other.is_valid(xml.decode()) for xml in good[:100])
    show("xmlschema, schema only", f"{(time.process_time() - started) / 100 / each:.0f}x ours")
    with tempfile.TemporaryDirectory() as name:
        installation = Installation(Path(name, "home"), "")
        for label, documents in [("valid", good), ("invalid", bad)]:
            (folder := Path(name, label)).mkdir()
            for number, xml in enumerate(documents):
                (folder / f"{number}.xml").write_bytes(xml)
            for command in (
                ["validate", folder / "5.xml"],
                ["validate", folder],
                ["repair", folder, "--out", f"{folder}-out"],
            ):
                files = len(documents) if command[1] == folder else 1
                show(
                    f"cdi {command[0]}, {files:,} {label}",
                    f"{installation.cdi(*command, statuses=(0, 1)).seconds:.2f} s",
                )
