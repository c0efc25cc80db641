"""`trefliki train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trefliki.cli.options import ConfigName, Settings
from trefliki.game.options import changed_options
from trefliki.game.rules import fair_share

if TYPE_CHECKING:
    from trefliki.train import Run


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
    from trefliki.train.config_file import parse_settings

    print(_summary(train(config, out, overrides=parse_settings(settings or []), resume=resume)))


def _summary(run: "Run") -> str:
    options = {"players": run.rules.players, **changed_options(run.rules)}
    keywords = "".join(f"{name}={value!r}, " for name, value in options.items())
    rates = [
        f"  {against:<10} {result.win_rate:6.1%}   ({result.interval[0]:.1%} to "
        f"{result.interval[1]:.1%}, {result.games:,} games)"
        for against, result in run.results.items()
    ]
    return "\n".join(
        [
            f"Trained for {run.steps:,} steps in {run.seconds:.0f} s. The run is in {run.folder}.",
            "",
            f"Wins in fresh games, with 95% intervals (fair share {fair_share(run.rules):.0%}):",
            *rates,
            "",
            "Seat it as an opponent:",
            "",
            "import gymnasium",
            "import trefliki",
            "",
            f"agent = trefliki.load_agent({str(run.agent)!r})",
            f'env = gymnasium.make("trefliki:Trefliki-v0", {keywords}opponents=agent)',
        ]
    )
