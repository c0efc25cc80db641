"""`train`: from a config to a run folder and a measured agent."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trefliki.agents.networks.agent_file import AGENT_FILE_NAME
from trefliki.arena import Evaluation, evaluate
from trefliki.extras import require
from trefliki.game.dice import seed_key
from trefliki.game.engine.baselines import BASELINES
from trefliki.game.options import Rules
from trefliki.storage.files import PathLike, user_path
from trefliki.train.config import Config
from trefliki.train.config_file import ConfigSource, config_name, load_config
from trefliki.train.folder import check_folder, default_folder


@dataclass(frozen=True)
class Run:
    """A finished training run."""

    folder: Path
    agent: Path  # The agent file of the checkpoint that was kept.
    rules: Rules
    steps: int
    seconds: float  # Spent on learning, without the measurements.
    results: dict[str, Evaluation]  # By opponent, on games that neither training nor selection saw.


def train(
    config: ConfigSource = "quick",
    out: PathLike | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    progress: bool = True,
) -> Run:
    """Train an agent, as `trefliki train` does. Ctrl-C saves the run before it is raised.

    Args:
        config: A TOML file, the name of a shipped config, or a dict of the same shape.
        out: The run folder. By default the next free `runs/NAME-N`, or the latest to resume.
        overrides: Values by dotted key, such as `{"rules.players": 4}`.
        resume: Continue the run in `out` from its checkpoint.
        progress: Show a progress bar on standard error.
    """
    require("train", "Training")
    settings = load_config(config, overrides)
    folder = default_folder(config_name(config), resume) if out is None else user_path(out)
    check_folder(folder, settings, resume)
    from trefliki.train.training import run_training  # It loads torch, so mistakes come first.

    training = run_training(settings, folder, resume, progress)
    agent = folder / AGENT_FILE_NAME
    opponents = dict.fromkeys([*BASELINES, settings.selection.against])
    results = {against: report(agent, against, settings) for against in opponents}
    return Run(folder, agent, settings.rules, training.learner.steps, training.seconds, results)


def report(agent: Path, against: str, config: Config) -> Evaluation:
    """Measure a trained agent on games that neither training nor selection has seen."""
    seed = seed_key(config.seed, "report")
    return evaluate(agent, against, rules=config.rules, games=config.report_games, seed=seed)
