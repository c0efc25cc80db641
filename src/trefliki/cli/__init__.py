"""The `trefliki` command. Each subcommand parses its options, calls the library and prints."""

import atexit
import functools
import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from trefliki.cli import answers, games, matches, training
from trefliki.errors import TreflikiError
from trefliki.inputs.messages import printable
from trefliki.storage.files import is_full
from trefliki.system.stopping import signals_raised
from trefliki.version import __version__
from trefliki.view.console import spell_plainly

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


def _reported(command: Callable[..., None]) -> Callable[..., None]:
    """Every command answers a request to stop in the same way."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with signals_raised():
                command(**arguments)
        except KeyboardInterrupt as stop:
            _tell(" ".join(["Stopped.", *getattr(stop, "__notes__", ())]))
            raise typer.Exit(128 + getattr(stop, "signal_number", signal.SIGINT)) from None

    return run


for _command in (
    *(training.train_command, training.sweep_command),
    *(matches.eval_command, matches.compare_command, matches.tournament_command),
    *(answers.exam_command, answers.exploit_command, answers.solve_command),
    *(games.play_command, games.serve_command, games.replay_command, games.analyse_command),
):
    app.command(_command.__name__.removesuffix("_command"))(_reported(_command))


def main() -> None:
    # Numba and torch bring half a million objects. Walking them again and again as they are
    # imported, and once more at the exit, would cost the garbage collector a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)

    for stream in (sys.stdout, sys.stderr):
        spell_plainly(stream)
    # A console script does not look in the current folder, where `my_policy:act` usually lies.
    # It goes last, so that the user's files cannot shadow a library.
    sys.path.append(str(Path.cwd()))
    warnings.showwarning = _show_notice
    threading.excepthook = _show_thread_failure
    try:
        try:
            app(prog_name="trefliki")
        finally:
            sys.stdout.flush()
    except TreflikiError as error:
        _tell(f"Error: {error}")
        sys.exit(2)
    except MemoryError:
        _tell("Error: There is not enough memory for this. Raise the limit, or ask for less.")
        sys.exit(2)
    except OSError as problem:
        _give_up(sys.stdout)
        if not isinstance(problem, BrokenPipeError):
            place = problem.filename or "the output"
            cure = " Free some space." if is_full(problem) else ""
            _tell(f"Error: Cannot use {place}: {problem.strerror or problem}.{cure}")
        sys.exit(2)


def _show_notice(message: Warning | str, *where: Any, **more: Any) -> None:
    _tell(f"Notice: {message}")


def _show_thread_failure(failure: threading.ExceptHookArgs) -> None:
    """TensorBoard's writer also hands its failure to the run, which reports it in one line."""
    if not type(failure.thread).__module__.startswith("tensorboard."):
        threading.__excepthook__(failure)


def _tell(line: str) -> None:
    try:
        print(printable(line, 10_000), file=sys.stderr, flush=True)
    except OSError:  # The terminal is gone.
        _give_up(sys.stderr)


def _give_up(stream: Any) -> None:
    """Or Python would fail once more, when it flushes the stream at its exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
