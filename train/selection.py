"""Measuring the learner as it goes, and choosing the checkpoint to keep."""

from dataclasses import replace

from trefliki.agents.loading import load_competitor
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.kinds import agent_from
from trefliki.arena import evaluate
from trefliki.game.dice import seed_key
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config


class Selector:
    """Keeps the latest checkpoint that is not measurably worse than the best one seen.

    The plain maximum would often pick an early checkpoint for its luck.
    """

    kept: AgentFile
    kept_steps: int

    def __init__(self, config: Config) -> None:
        self._config = config
        self._against = load_competitor(config.selection.against)
        self._against.prepare(config.rules)
        self.curve: list[dict[str, float]] = []

    def measure(self, file: AgentFile, steps: int, figures: dict[str, float]) -> dict[str, float]:
        """Add a point to the curve, with the other figures of the moment, and return it."""
        config = self._config
        # Look-ahead would cost ten times as much, and tell no more about the network.
        plain = replace(file, settings={"lookahead": 0})
        result = evaluate(
            agent_from(plain, "learner"),
            self._against,
            rules=config.rules,
            games=config.selection.games,
            seed=seed_key(config.seed, "selection"),
        )
        low, high = result.interval
        if all(high >= point["win_rate"] for point in self.curve):
            self.kept, self.kept_steps = file, steps
        measured = {"games": result.games, "win_rate": result.win_rate, "low": low, "high": high}
        self.curve.append({"steps": steps, **measured, "kept_steps": self.kept_steps, **figures})
        return measured

    def state(self) -> Saved:
        kept = self.kept
        fields = {"kind": kept.kind, "encoding": kept.encoding, "settings": kept.settings}
        return {"curve": self.curve, "kept": fields | {"weights": kept.weights}}

    def restore(self, state: Saved) -> None:
        self.curve = state["curve"]
        self.kept = AgentFile(rules=self._config.rules, **state["kept"])
        self.kept_steps = int(self.curve[-1]["kept_steps"])
