"""Batches and their duplicates, as text."""

from collections.abc import Iterable
from itertools import groupby, islice
from typing import TYPE_CHECKING

from cdi_service.output import json_lines, plural, say

if TYPE_CHECKING:
    from staging.batches import Batch
    from staging.decisions import Pair

_PAIRS_SHOWN = 10


def print_pairs(pairs: Iterable[Pair], number: int, *, as_json: bool) -> None:
    """In groups, each around the record that the others resemble."""
    if as_json:
        json_lines(pairs)
        return
    twin = None
    for twin, group in groupby(pairs, lambda pair: (pair.other_provider, pair.other_local_id, pair.other_batch)):
        provider, local_id, batch = twin
        say(f"{local_id} of {provider}, from {'this batch' if batch == number else f'batch {batch}'}:")
        for pair in islice(group, _PAIRS_SHOWN):
            kind = "a doubtful update" if pair.kind == "update" else f"{pair.kind} duplicate"
            say(f"  {pair.local_id}: {kind}{f' ({pair.decision})' if pair.decision else ''}: {'; '.join(pair.reasons)}")
        if more := sum(1 for _ in group):
            say(f"  and {more:,} more; --json lists them all")
    if twin is None:
        say(f"Nothing in batch {number} waits for a decision.")


def print_batch(batch: Batch, *, as_json: bool) -> None:
    if as_json:
        json_lines([batch])
        return
    counts = batch.counts
    kinds = [f"{number:,} {name}" for name in counts.__struct_fields__[1:] if (number := getattr(counts, name))]
    incomplete = ", incomplete" if batch.shortfall and batch.status != "failed" else ""
    summary = f"{counts.received:,} received{': ' if kinds else ''}{', '.join(kinds)}"
    say(f"Batch {batch.id} of {batch.provider}: {batch.status}{incomplete} ({summary})")
    if batch.notice:
        say(f"  {batch.notice}")
    if counts.invalid or batch.warned:
        told = ["the reasons for refusal"] if counts.invalid else []
        told += [f"the warnings on {plural(batch.warned, 'record')}"] if batch.warned else []
        say(f"  `cdi batch errors {batch.id}` gives {' and '.join(told)}.")
    if batch.next_step:
        say(f"  {batch.next_step}")
