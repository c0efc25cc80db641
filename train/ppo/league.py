"""The learner's opponents: named agents and its own snapshots, the hard ones more often."""

from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike

from trefliki.agents.agent import AgentSpec
from trefliki.agents.lineup import CALLER
from trefliki.agents.loading import load_competitor
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.networks.policies import ScorerAgent
from trefliki.envs.episodes import LearnerEpisodes, Outcome
from trefliki.errors import ConfigError
from trefliki.game.engine.rows import Flags, Ints
from trefliki.game.rules import fair_share
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config
from trefliki.train.learner import generator

_PRIOR_GAMES = 50  # At the fair share, so that a newcomer's first games do not decide its weight.
_MEMORY = 0.9  # What is left of the record after each rollout.


@dataclass
class Member:
    """An opponent in the pool, and the learner's recent results against it."""

    number: int  # In the lineup.
    is_snapshot: bool
    games: float = 0
    wins: float = 0


class League(LearnerEpisodes):
    """Each game draws one member of the pool for all the other seats, and keeps it to the end."""

    def __init__(self, config: Config) -> None:
        if not config.opponents and not config.league.snapshots:
            raise ConfigError("There is nobody to play: set opponents, or league.snapshots.")
        self._config, self._draws = config, 0
        super().__init__(config.games, False, config.opponents, **asdict(config.rules))

    def set_opponents(self, opponents: AgentSpec) -> None:
        self.opponents = opponents
        agents = [load_competitor(spec) for spec in opponents]
        self.pool = [Member(self.lineup.add(agent), is_snapshot=False) for agent in agents]

    def add_snapshot(self, file: AgentFile) -> None:
        """Freeze the learner into the pool. If that is full, its oldest snapshot leaves."""
        self.pool.append(Member(self.lineup.add(ScorerAgent(file, "snapshot")), is_snapshot=True))
        snapshots = [member for member in self.pool if member.is_snapshot]
        if len(snapshots) > self._config.league.snapshots:
            self.pool.remove(snapshots[0])
        self.lineup.keep_only({member.number for member in self.pool})

    def shares(self) -> list[float]:
        """How often each member of the pool is drawn."""
        fair = fair_share(self.rules)
        rates = [(one.wins + fair * _PRIOR_GAMES) / (one.games + _PRIOR_GAMES) for one in self.pool]
        weights = [(fair / rate) ** self._config.league.focus for rate in rates]
        return [weight / sum(weights) for weight in weights]

    def close_rollout(self) -> float:
        """Let old results fade. Returns the learner's recent win rate."""
        for member in self.pool:
            member.games *= _MEMORY
            member.wins *= _MEMORY
        return sum(one.wins for one in self.pool) / (sum(one.games for one in self.pool) or 1)

    def clockwise(self, games: Ints) -> Ints:
        self._draws += 1
        numbers = [member.number for member in self.pool]
        drawn = generator(self._config, "league", self._draws).choice(
            numbers, len(games), p=self.shares()
        )
        return np.where(np.arange(self.rules.players), drawn[:, None], CALLER)

    def step(self, actions: ArrayLike, redealt: Flags | None = None) -> Outcome:
        outcome = super().step(actions, redealt)
        # The learner's own seat has the lowest number of all.
        met, won = (
            self.lineup.seated[outcome.terminated].max(axis=1),
            outcome.rewards[outcome.terminated, 0] > 0,
        )
        for member in self.pool:
            member.games += int(np.count_nonzero(met == member.number))
            member.wins += int(np.count_nonzero(won[met == member.number]))
        return outcome

    def state(self) -> Saved:
        named = {member.number for member in self.pool if not member.is_snapshot}
        snapshots = {
            str(number): agent.file.weights
            for number, agent in self.lineup.agents.items()
            if number not in named and isinstance(agent, ScorerAgent)
        }
        return {
            "games": self.arrays(),
            "draws": self._draws,
            "pool": [asdict(member) for member in self.pool],
            "snapshots": snapshots,
        }

    def restore(self, state: Saved) -> None:
        for number, weights in state["snapshots"].items():
            file = AgentFile("scorer", "features", self.rules, weights)
            self.lineup.add(ScorerAgent(file, "snapshot"), int(number))
        self._draws, self.pool = state["draws"], [Member(**member) for member in state["pool"]]
        for name, array in self.arrays().items():
            array[:] = state["games"][name]
        self.started = self.running = True
