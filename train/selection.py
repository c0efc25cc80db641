"""Measuring the learner as it goes, and choosing the agent that the run ends with."""

from pathlib import Path
from typing import cast

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_seated
from trefliki.agents.networks.agent_file import AgentFile, file_content, parsed
from trefliki.agents.networks.kinds import agent_from
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.policy import Policy
from trefliki.arena.evaluation import evaluate
from trefliki.game.samples import sample_positions
from trefliki.rules.dice import seed_key
from trefliki.train.checkpoint import Saved, restored_file, saved_file
from trefliki.train.config import Config
from trefliki.train.curve import Point, Row, point_of

# The signs of a collapse.
_STEEP_FALL = 0.05  # Of the win rate.
_NO_DIFFERENCE = 1e-7  # Between the scores of two moves.
_NO_DOUBT = 1e-6  # A score's distance from 0 or 1.
_NEARLY_ALL = 0.9  # Of the sample positions.
_SAMPLE_POSITIONS = 2000


class Selector:
    """Selects the latest agent that is not measurably worse than the best one seen.

    The plain maximum would often pick an early one for its luck.

    Attributes:
        curve: A row for each measurement so far.
        kept: The selected agent, which is the one that the run's folder holds.
        kept_steps: The steps that it had learnt from.
    """

    kept: AgentFile
    kept_steps: int

    def __init__(self, config: Config) -> None:
        self._config = config
        self._encoding = config.encoding()
        self._opponent = load_seated(config.selection.against, observation=self._encoding)
        self._opponent.prepare(config.rules)
        self.curve: list[Row] = []
        self._evaluations: list[str | None] = []

    def measure(self, file: AgentFile, steps: int, figures: Row) -> None:
        """Play a match, and add it to the curve together with the learner's own figures."""
        result = evaluate(
            self._as_shipped(file),
            self._opponent,
            rules=self._config.rules,
            games=self._config.selection.games,
            seed=seed_key(self._config.seed, "selection"),
        )
        low, high = result.interval
        if all(high >= row["win_rate"] for row in self.curve):
            self.kept = file
            self.kept_steps = steps

        row = {
            "steps": steps,
            "games": result.games,
            "win_rate": result.win_rate,
            "low": low,
            "high": high,
            "kept_steps": self.kept_steps,
            **figures,
        }
        self.curve.append(row)
        self._evaluations.append(result.to_json())

    def last_point(self, folder: Path) -> Point:
        return point_of(self.curve[-1], self._evaluations[-1], folder)

    def collapse(self, file: AgentFile) -> str | None:
        """How the network at the end of a run has broken down, if it has."""
        last = self.curve[-1]
        best = max(self.curve, key=lambda row: row["win_rate"])
        if last["high"] < best["low"] - _STEEP_FALL:
            return f"its win rate fell from {best['win_rate']:.1%} to {last['win_rate']:.1%}"

        positions = sample_positions(self._config.rules, _SAMPLE_POSITIONS)
        choices = positions[positions.action_masks().sum(axis=1) > 1]
        if not len(choices):
            return None

        agent = self._as_shipped(file)
        if isinstance(agent, Judge):
            scores = agent.looking_ahead(0).own_chances_after(choices)
        else:
            scores = cast(Policy, agent).probabilities(choices)
        masks = choices.action_masks()
        highest = np.where(masks, scores, 0).max(axis=1)
        lowest = np.where(masks, scores, 1).min(axis=1)

        if np.mean(highest - lowest < _NO_DIFFERENCE) > _NEARLY_ALL:
            return "it no longer tells one move from another"
        if np.mean((highest > 1 - _NO_DOUBT) | (highest < _NO_DOUBT)) > _NEARLY_ALL:
            return "it is certain of every move, and cannot learn"
        return None

    def state(self) -> Saved:
        return {
            "curve": self.curve,
            "evaluations": self._evaluations,
            "kept": saved_file(self.kept),
        }

    def restore(self, state: Saved) -> None:
        self.curve = state["curve"]
        self._evaluations = state["evaluations"]
        self.kept = restored_file(state["kept"], self._config.rules)
        self.kept_steps = int(self.curve[-1]["kept_steps"])

    def _as_shipped(self, file: AgentFile) -> TrainedAgent:
        """The agent that its file would give: with the same look-ahead, and the same rounding."""
        content = file_content(file, self._config.half_precision)
        return agent_from(parsed(content, bool(file.graph)), "learner", self._encoding)
