"""The command's table of contents."""

import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

from vistransfer import __version__
from vistransfer.cli import commands, experiments
from vistransfer.cli.running import INTERRUPTED

app = typer.Typer(
    help="Transfer learning for video and images: measured, and used only where it helps.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
experiment_app = typer.Typer(help="Run a published protocol on any data.", no_args_is_help=True)
app.add_typer(experiment_app, name="experiment")

for group, package in ((app, commands), (experiment_app, experiments)):
    for found in pkgutil.iter_modules(package.__path__):
        if found.name.startswith("_"):
            continue
        for function in importlib.import_module(f"{package.__name__}.{found.name}").COMMANDS:
            group.command(function.__name__.replace("_", "-"))(function)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"vistransfer {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="vistransfer")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            # Python would wait for the tasks still running; every write is atomic without them.
            sys.stderr.flush()
            os._exit(INTERRUPTED)
        raise
