"""The commands that train: `train` and `sweep`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trefliki.cli.options import ConfigName, Resume, Scheduler, Settings
from trefliki.errors import ConfigError
from trefliki.inputs.user_code import is_import
from trefliki.rules.options import changed_options

if TYPE_CHECKING:
    from trefliki.train import Run
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\]|[^{]*})")


def train_command(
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


def sweep_command(
    config: ConfigName,
    over: Annotated[
        list[str], typer.Option(metavar="KEY=A,B,C", help="Values to try, such as seed=0,1,2.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="The folder. A sweep carries on from it.  [default: runs/NAME-sweep-N]"),
    ] = None,
    settings: Settings = None,
    resume: Resume = False,
    scheduler: Scheduler = None,
) -> None:
    """Train a config over seeds and settings, and compare them."""
    from trefliki.train import sweep
    from trefliki.train.config_file import parse_settings, parse_value, split_setting

    values = {}
    for key, listed in map(split_setting, over):
        if key in values:
            raise ConfigError(f"{key} appears in --over twice. List all of its values in one.")
        values[key] = [parse_value(text.strip()) for text in _COMMA_OUTSIDE_BRACKETS.split(listed)]

    result = sweep(
        config,
        values,
        out,
        overrides=parse_settings(settings or []),
        resume=resume,
        scheduler=scheduler,
    )
    print(result)

    failed = sum(len(setting.failed or ()) for setting in result.settings)
    if failed:
        raise ConfigError(f"{failed} of the sweep's runs failed. The table says why.")
