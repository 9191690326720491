"""Runs the demo."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Option("--dir", help="A new folder, or that of an earlier demo, which starts afresh.")
    ] = Path("cdi-demo"),
) -> None:
    """Take two example data centres through the whole path, offline."""
    from cdi_service.demo.tour import run_tour

    cdi = context.find_root().command
    run_tour(folder, lambda arguments: cdi.main(arguments, "cdi", standalone_mode=False))
