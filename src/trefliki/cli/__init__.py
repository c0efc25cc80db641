"""The `trefliki` command. Each module parses its options, calls the library and prints."""

import functools
import io
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from trefliki.cli import analyse, eval, play, replay, serve, solve, sweep, tournament, train
from trefliki.errors import TreflikiError
from trefliki.stopping import RunStopped
from trefliki.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback(invoke_without_command=True)
def _root(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """The Christmas Ludo game Trefliki: train agents, measure them and play against them."""
    if version:
        print(f"trefliki {__version__}")
        raise typer.Exit


def _stoppable(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except RunStopped as stop:
            print(stop, file=sys.stderr)
            raise typer.Exit(128 + stop.signal_number) from None

    return run


for _module in (train, sweep, eval, tournament, solve, play, serve, replay, analyse):
    app.command(_module.__name__.rpartition(".")[2])(_stoppable(_module.command))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # "Mikołaj" on a console that is not UTF-8.
    # A console script does not look in the current folder, where `my_policy:act` usually lies.
    # It goes last, so that the user's files cannot shadow a library.
    sys.path.append(str(Path.cwd()))
    warnings.showwarning = _show_notice
    try:
        app(prog_name="trefliki")
    except TreflikiError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def _show_notice(message: Warning | str, *where: Any, **more: Any) -> None:
    print(f"Notice: {message}", file=sys.stderr)
