"""Measures the service beside its peers and its libraries' floor, in one run."""

import argparse
import os
import platform

from benchmarks import checks, duplicates, harvest, weekly

PARTS = {"checks": checks, "harvest": harvest, "weekly": weekly, "duplicates": duplicates}

parser = argparse.ArgumentParser(prog="run.py bench", description=__doc__)
parser.add_argument("parts", nargs="*", choices=PARTS, help="By default, all.")
parser.add_argument("--records", type=int, default=20_000, help="The size of the harvest.")
parser.add_argument(
    "--network", type=int, default=1_000_000, help="The published records that duplicates are sought in."
)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--skip", nargs="*", default=[], choices=["pycsw", "postgresql", "tenfold"])
options = parser.parse_args()

print(f"{os.process_cpu_count()} {platform.machine()} cores; Python {platform.python_version()}")
for name in options.parts or PARTS:
    print(f"\n== {name}")
    PARTS[name].run(options)
