"""The work done on other cores: check a chunk of records and pack it for storage. No database here."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from cdi_core.canonical import content_hash
from cdi_core.packing import Packed, pack, sha256
from cdi_core.raw import RawRecord
from harvester.geonetwork import restored
from staging import rules
from staging.arrivals import Arrival, Inspected
from staging.footprints import trace_of
from validation.check import Checker, Verdict


class Inspector(Struct, frozen=True):
    provider: str
    edmo_codes: tuple[int, ...]
    checker: Checker

    def __call__(self, chunk: Sequence[RawRecord | Arrival]) -> Inspected:
        """Arrivals in the chunk are known already, and pass through."""
        arrivals, contents = [], {}
        for raw in chunk:
            if isinstance(raw, Arrival):
                arrivals.append(raw)
                continue
            repaired = restored(raw.xml) if raw.identifier else None
            verdict = self._judge(replace(raw, xml=repaired) if repaired else raw)
            key = None if raw.unreadable else sha256(raw.xml)
            if key:
                contents[key] = (raw.xml, verdict.record, repaired)
            author = verdict.record.author.edmo_code if verdict.record else None
            trace = trace_of(verdict.record) if verdict.record and verdict.valid else None
            identity = raw.name, raw.identifier, raw.stamp, author, verdict.local_id, key
            arrivals.append(Arrival(*identity, verdict.valid, verdict.findings, trace=trace))
        return Inspected(arrivals, dict(zip(contents, pack(list(contents.values())), strict=True)))

    def _judge(self, raw: RawRecord) -> Verdict:
        verdict = self.checker.check(raw)
        author = verdict.record.author.edmo_code if verdict.record else None
        if author is not None and author not in self.edmo_codes:
            own = ", ".join(map(str, self.edmo_codes))
            message = (
                f"The author is EDMO {author}, but {self.provider} holds only {own}. "
                "Correct the record's contact, or have the operator add the code to the provider."
            )
            verdict.findings.insert(0, rules.FOREIGN_AUTHOR(message))
        return verdict


def content_hashes[T](work: tuple[T, Mapping[bytes, Packed]]) -> tuple[T, dict[bytes, bytes]]:
    """Hashes the documents by content, and hands back what came with them."""
    rider, documents = work
    return rider, {key: content_hash(packed.unpack_published()) for key, packed in documents.items()}
