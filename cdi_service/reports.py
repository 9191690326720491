"""Findings and batches, as text."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from cdi_service.output import json_lines, plural, say

if TYPE_CHECKING:
    from cdi_core.findings import Report
    from staging.batches import Batch


def print_reports(reports: Iterable[Report], *, as_json: bool) -> Counter[bool]:
    """Returns how many were valid (True) and invalid (False)."""
    verdicts: Counter[bool] = Counter()
    notices: Counter[str] = Counter()
    for report in reports:
        verdicts[report.valid] += 1
        if as_json:
            json_lines([report])
            continue
        for found in report.findings:
            # These speak of the installation, not of the record, so once is enough.
            if found.rule in {"needed-list", "unchecked-code"}:
                notices[f"{found.severity}: {found.message} [{found.rule}]"] += 1
            else:
                where = f"{report.file}:{found.line}" if found.line else report.file
                say(f"{where}: {found.severity}: {found.message} [{found.rule}]")
    for notice, records in notices.items():
        say(f"{plural(records, 'record')}: {notice}")
    return verdicts


def print_batch(batch: Batch, *, as_json: bool) -> None:
    if as_json:
        json_lines([batch])
        return
    counts = batch.counts
    kinds = [f"{number:,} {name}" for name in counts.__struct_fields__[1:] if (number := getattr(counts, name))]
    incomplete = ", incomplete" if batch.shortfall and batch.status != "failed" else ""
    summary = f"{counts.received:,} received{': ' if kinds else ''}{', '.join(kinds)}"
    say(f"Batch {batch.id} of {batch.provider}: {batch.status}{incomplete} ({summary})")
    if counts.invalid:
        say(f"  `cdi batch errors {batch.id}` says why records were refused.")
    if batch.next_step:
        say(f"  {batch.next_step}")
