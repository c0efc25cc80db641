"""`trefliki train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trefliki.cli.options import ConfigName, Settings
from trefliki.inputs.user_code import is_import
from trefliki.rules.options import changed_options

if TYPE_CHECKING:
    from trefliki.train import Run


def command(
    config: ConfigName,
    out: Annotated[
        Path | None, typer.Option(help="The run folder.  [default: runs/NAME-N]")
    ] = None,
    settings: Settings = None,
    resume: Annotated[
        bool,
        typer.Option("--resume", help="Continue from the checkpoint, or begin if --out is new."),
    ] = False,
) -> None:
    """Train an agent, measure it against the baselines, and grade it."""
    from trefliki.train import train
    from trefliki.train.config_file import parse_settings

    run = train(config, out, overrides=parse_settings(settings or []), resume=resume)
    print(f"{run}\n\nSeat it as an opponent:\n\n{_code_that_seats(run)}")


def _code_that_seats(run: "Run") -> str:
    from trefliki.train.folder import config_in

    encoding = config_in(run.folder).ppo.observation
    observation = f", observation={encoding!r}" if is_import(encoding) else ""
    options = {"players": run.rules.players, **changed_options(run.rules)}
    keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return (
        "import gymnasium\n"
        "import trefliki\n\n"
        f"agent = trefliki.load_agent({str(run.agent)!r}{observation})\n"
        f'env = gymnasium.make("trefliki:Trefliki-v0", {keywords}, opponents=agent)'
    )
