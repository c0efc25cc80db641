"""`trefliki sweep`"""

import re
from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.options import ConfigName, Scheduler, Settings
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
    scheduler: Scheduler = None,
) -> None:
    """Train a config over seeds and settings, and compare them."""
    from trefliki.train import sweep
    from trefliki.train.config_file import parse_settings, parse_value, split_setting

    values = {
        key: [parse_value(value.strip()) for value in _COMMA_OUTSIDE_BRACKETS.split(listed)]
        for key, listed in map(split_setting, over)
    }
    if len(values) < len(over):
        raise ConfigError("A key appears in --over twice. List all of its values in one.")
    overrides = parse_settings(settings or [])
    result = sweep(config, values, out, overrides=overrides, scheduler=scheduler)
    print(result)
    if failed := sum(len(one.failed or ()) for one in result.settings):
        raise ConfigError(f"{failed} of the sweep's runs failed. The table says why.")
