"""Spreads chunks of work over other cores, in bounded memory."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from itertools import chain, islice
from typing import Any

from cdi_core.errors import CdiError
from cdi_core.limits import MB
from cdi_core.raw import RawRecord

CHUNK_RECORDS = 100
CHUNK_BYTES = 3 * MB
# Starting processes takes about as long as doing this many chunks.
_CHUNKS_BEFORE_WORKERS = 3

_job: Callable[[Any], Any]


def chunks(raws: Iterable[RawRecord]) -> Iterator[list[RawRecord]]:
    chunk, size = [], 0
    for raw in raws:
        chunk.append(raw)
        size += len(raw.xml)
        if len(chunk) >= CHUNK_RECORDS or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def spread[T, R](job: Callable[[T], R], work: Iterable[T], workers: int) -> Generator[R]:
    """Like `map`. `job` is pickled once for each worker, and `work` is read in the caller's thread."""
    work = iter(work)
    yield from map(job, islice(work, _CHUNKS_BEFORE_WORKERS) if workers > 1 else work)
    if not (ahead := list(islice(work, 1))):
        return
    # Spawned, not forked: a child must inherit neither connections nor locks.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, initializer=_start, initargs=(job,))
    try:
        yield from pool.map(_run, chain(ahead, work), buffersize=workers + 1)
    except BrokenExecutor as error:
        raise CdiError("A worker process died, perhaps for lack of memory. Lower CDI_WORKERS and try again.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def apart[T, R](job: Callable[[T], R], item: T) -> R:
    """Runs one job in a process of its own, which ends with this one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_start, initargs=(job,)) as pool:
        try:
            return pool.submit(_run, item).result()  # type: ignore[no-any-return]
        except BrokenExecutor as error:
            raise CdiError("Its process died, perhaps for lack of memory.") from error


def _start(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: object) -> Any:
    return _job(item)
