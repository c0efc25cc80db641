"""Measuring the learner as it goes, and choosing the checkpoint to keep."""

from typing import cast

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_seated
from trefliki.agents.networks.agent_file import AgentFile, file_content, parsed
from trefliki.agents.networks.kinds import agent_from
from trefliki.agents.networks.trained import TrainedAgent
from trefliki.agents.policy import Policy
from trefliki.arena.evaluation import evaluate
from trefliki.game.dice import seed_key
from trefliki.game.samples import sample_positions
from trefliki.train.checkpoint import Saved, restored_file, saved_file
from trefliki.train.config import Config
from trefliki.train.curve import Point, Row

_SURE, _ALIKE = 1 - 1e-6, 1e-7


class Selector:
    """Keeps the latest checkpoint that is not measurably worse than the best one seen.

    The plain maximum would often pick an early checkpoint for its luck.
    """

    kept: AgentFile
    kept_steps: int

    def __init__(self, config: Config) -> None:
        self._config, self._encoding = config, config.encoding()
        self._against = load_seated(config.selection.against, observation=self._encoding)
        self._against.prepare(config.rules)
        self.curve: list[Row] = []
        self._evaluations: list[str | None] = []

    def as_shipped(self, file: AgentFile) -> TrainedAgent:
        """The agent that its file would give: with the same look-ahead, and the same rounding."""
        content = file_content(file, self._config.half_precision)
        return agent_from(parsed(content, bool(file.graph)), "learner", self._encoding)

    def measure(self, file: AgentFile, steps: int, figures: Row) -> Point:
        """Add a point to the curve, with the other figures of the moment, and return it."""
        config, agent = self._config, self.as_shipped(file)
        seed = seed_key(config.seed, "selection")
        result = evaluate(
            agent, self._against, rules=config.rules, games=config.selection.games, seed=seed
        )
        low, high = result.interval
        if all(high >= point["win_rate"] for point in self.curve):
            self.kept, self.kept_steps = file, steps
        measured = {"games": result.games, "win_rate": result.win_rate, "low": low, "high": high}
        self.curve.append({"steps": steps, **measured, "kept_steps": self.kept_steps, **figures})
        self._evaluations.append(result.to_json())
        return Point.of(self.curve[-1], self._evaluations[-1])

    def collapse(self, file: AgentFile) -> str | None:
        """How the network at the end of a run has broken down, if it has."""
        last, best = self.curve[-1], max(self.curve, key=lambda point: point["win_rate"])
        if last["high"] < best["low"] - 0.05:
            return f"its win rate fell from {best['win_rate']:.1%} to {last['win_rate']:.1%}"
        positions, agent = sample_positions(self._config.rules, 2000), self.as_shipped(file)
        if not len(positions := positions[positions.action_masks().sum(axis=1) > 1]):
            return None
        is_judge, masks = isinstance(agent, Judge), positions.action_masks()
        liking = (
            cast(Judge, agent).looking_ahead(0).own_chances_after(positions)
            if is_judge
            else cast(Policy, agent).probabilities(positions)
        )
        most, least = np.where(masks, liking, 0).max(axis=1), np.where(masks, liking, 1).min(axis=1)
        if np.mean(most - least < _ALIKE) > 0.9:
            return "it no longer tells one move from another"
        is_rigid = np.mean((most > _SURE) | (most < 1 - _SURE)) > 0.9
        return "it is certain of every move, and cannot learn" if is_rigid else None

    def state(self) -> Saved:
        return {
            "curve": self.curve,
            "evaluations": self._evaluations,
            "kept": saved_file(self.kept),
        }

    def restore(self, state: Saved) -> None:
        self.curve, self._evaluations = state["curve"], state["evaluations"]
        self.kept = restored_file(state["kept"], self._config.rules)
        self.kept_steps = int(self.curve[-1]["kept_steps"])
