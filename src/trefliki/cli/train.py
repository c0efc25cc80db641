"""`trefliki train`."""

from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.options import ConfigName, Settings
from trefliki.game.options import changed_options
from trefliki.support.user_code import is_import


def command(
    config: ConfigName,
    out: Annotated[
        Path | None, typer.Option(help="The run folder.  [default: runs/NAME-N]")
    ] = None,
    settings: Settings = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue from the checkpoint.")] = False,
) -> None:
    """Train an agent, and measure it against the baselines."""
    from trefliki.train import train
    from trefliki.train.config_file import load_config, parse_settings

    overrides = parse_settings(settings or [])
    run = train(config, out, overrides=overrides, resume=resume)
    options = {"players": run.rules.players, **changed_options(run.rules)}
    keywords = "".join(f"{name}={value!r}, " for name, value in options.items())
    encoding = load_config(config, overrides).ppo.observation
    own = f", observation={encoding!r}" if is_import(encoding) else ""
    print(f"{run}\n\nSeat it as an opponent:\n\nimport gymnasium\nimport trefliki\n")
    print(f"agent = trefliki.load_agent({str(run.agent)!r}{own})")
    print(f'env = gymnasium.make("trefliki:Trefliki-v0", {keywords}opponents=agent)')
