"""Time, CPU and memory of a command, with all of its child processes."""

import resource
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil
from lxml import etree

from validation.schema import schema


class Usage(NamedTuple):
    seconds: float
    cpu: float
    peak_mb: float
    output: str


def measure(command, env=None, *, statuses=(0,)):
    """Peak memory is the sum of resident sizes, sampled ten times a second."""
    before, peak = resource.getrusage(resource.RUSAGE_CHILDREN), 0
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = psutil.Popen([str(word) for word in command], env=env, stdout=output)
        while True:
            try:
                status = process.wait(0.1)
                break
            except psutil.TimeoutExpired:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(True)]))
        seconds = time.perf_counter() - started
        if status not in statuses:
            raise subprocess.CalledProcessError(status, command)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Usage(seconds, cpu, peak / 1e6, output.read())


def quickest(command, env=None, runs=20):
    def once():
        started = time.perf_counter()
        subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    return min(once() for _ in range(runs))


def show(what, figure, note=""):
    print(f"{what:<46}{figure:>16}  {note}", flush=True)


def floor(documents):
    """CPU seconds for lxml to parse and validate, and nothing else."""
    parser, xsd = etree.XMLParser(resolve_entities=False), schema()
    started = time.process_time()
    for xml in documents:
        xsd.validate(etree.fromstring(xml, parser))
    return time.process_time() - started
