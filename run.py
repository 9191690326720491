"""Sets up .venv when it is missing or out of date, then runs a chore.

python run.py demo [ARGS]    cdi demo
python run.py test [ARGS]    the tests; ARGS go to pytest
python run.py lint           ruff, mypy and import-linter
python run.py peers          pycsw, in an environment of its own, for tests and benchmarks
python run.py bench [ARGS]   the benchmarks
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def call(*command: object) -> None:
    if status := subprocess.call([str(word) for word in command], cwd=ROOT):
        sys.exit(status)


def environment(folder: str, inputs: list[str], *requirements: str) -> Path:
    """Returns the environment's script folder, after installing if one of `inputs` has changed."""
    scripts, stamp = ROOT / folder / SCRIPTS, ROOT / folder / "installed"
    state = hashlib.sha256(f"{ROOT} {sys.version}".encode())
    for name in inputs:
        state.update((ROOT / name).read_bytes())
    if not stamp.exists() or stamp.read_text() != state.hexdigest():
        print(f"Setting up {folder} ...", file=sys.stderr)
        call(sys.executable, "-m", "venv", "--clear", folder)
        call(scripts / "python", "-m", "pip", "install", "--quiet", *requirements)
        stamp.write_text(state.hexdigest())
    return scripts


def project() -> Path:
    if not (ROOT / "validation/schemas/third_party").exists():
        (ROOT / ".venv/installed").unlink(missing_ok=True)
    inputs = ["pyproject.toml", "requirements.lock", "hatch_build.py"]
    return environment(".venv", inputs, "-r", "requirements.lock", "-e", ".")


def peers() -> None:
    environment(".peers/pycsw", ["tests/servers/pycsw.lock"], "-r", "tests/servers/pycsw.lock")


def main(chore: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 14):  # noqa: UP036 - this file is the first thing that an older Python meets
        sys.exit(f"cdi-service needs Python 3.14 or newer, and this is {sys.version.split()[0]}.")
    if chore == "demo":
        call(project() / "cdi", "demo", *arguments)
    elif chore == "test":
        call(project() / "pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments)
    elif chore == "lint":
        scripts = project()
        call(scripts / "ruff", "check")
        call(scripts / "ruff", "format", "--check")
        call(scripts / "mypy")
        call(scripts / "lint-imports")
    elif chore == "peers":
        peers()
    elif chore == "bench":
        peers()
        call(project() / "python", "-m", "benchmarks", *arguments)
    else:
        print(__doc__, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main(*sys.argv[1:])
