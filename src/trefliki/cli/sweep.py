"""`trefliki sweep`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.options import ConfigName, Resume, Scheduler, Settings
from trefliki.errors import ConfigError

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\]|[^{]*})")


def command(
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
