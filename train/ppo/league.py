"""The learner's games, against a pool of named agents and of its own frozen snapshots.

Opponents that it finds hard come up more often, as in prioritised fictitious self-play.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.lineup import CALLER
from trefliki.agents.loading import load_seated
from trefliki.agents.memory import refuse_in_several_seats
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.arrays import Ints
from trefliki.envs.episodes import NO_GAMES, LearnerEpisodes, Outcome
from trefliki.envs.settings import WITH_OPPONENTS, Settings
from trefliki.errors import ConfigError
from trefliki.game.positions import Positions
from trefliki.game.rewards import Rewards
from trefliki.rules.rules import fair_share
from trefliki.train.checkpoint import Saved, restored_file, saved_file
from trefliki.train.config import Config
from trefliki.train.networks.seeding import rng_for

_PRIOR_GAMES = 50  # At the fair share, so that a newcomer's first games do not decide its weight.
_DECAY = 0.9  # What is left of the results after each rollout.

Thaw = Callable[[AgentFile], SeatedAgent]  # From a snapshot to the agent that plays it.


@dataclass
class Member:
    """An opponent in the pool, and the learner's recent results against it."""

    number: int  # In the lineup.
    is_snapshot: bool
    games: float = 0
    wins: float = 0


class League(LearnerEpisodes):
    """Each game draws one member of the pool for all the other seats, and keeps it to the end."""

    _steps_of_a_run = 0

    def __init__(self, config: Config) -> None:
        if not config.opponents and not config.league.snapshots:
            raise ConfigError("There is nobody to play: set opponents, or league.snapshots.")
        self._config = config
        self._draws = 0  # Each draw of opponents has an rng of its own.
        self._snapshots: dict[int, AgentFile] = {}  # By number in the lineup.

        rewards = config.ppo.rewards
        options = {"observation": config.encoding(), "rewards": rewards, "starts": config.starts}
        settings = Settings(asdict(config.rules) | options, WITH_OPPONENTS)
        super().__init__(settings, config.games, config.opponents)
        if config.ppo.advantages == "moves":  # Its critic stands in for the result.
            self.rewards = Rewards(self.rules, (rewards or {}) | {"win": 0, "loss": 0})

    def positions(self) -> Positions:
        """A copy of the games as they stand, each waiting for the learner."""
        return self.batch.for_movers(self.batch.slots)

    def encoded(self, positions: Positions) -> NDArray[np.float32]:
        """A user's encoding may be of any type, but networks and some devices take only this."""
        return super().encoded(positions).astype(np.float32, copy=False)

    def set_opponents(self, opponents: AgentSpec) -> None:
        self.opponents = opponents
        agents = [load_seated(spec, observation=self.settings.encoding) for spec in opponents]
        self.pool = [Member(self._add(agent), is_snapshot=False) for agent in agents]

    def add_snapshot(self, file: AgentFile, thaw: Thaw) -> None:
        """Freeze the learner into the pool. If that is full, its oldest snapshot leaves."""
        self.pool.append(Member(self._seat_snapshot(file, thaw), is_snapshot=True))
        snapshots = [member for member in self.pool if member.is_snapshot]
        if len(snapshots) > self._config.league.snapshots:
            self.pool.remove(snapshots[0])
        self.lineup.keep_only({member.number for member in self.pool})
        self._snapshots = {
            at: one for at, one in self._snapshots.items() if at in self.lineup.agents
        }

    def shares(self) -> list[float]:
        """How often each member of the pool is drawn."""
        fair = fair_share(self.rules)
        rates = [(one.wins + fair * _PRIOR_GAMES) / (one.games + _PRIOR_GAMES) for one in self.pool]
        weights = [(fair / rate) ** self._config.league.focus for rate in rates]
        return [weight / sum(weights) for weight in weights]

    def fade_results(self) -> None:
        for member in self.pool:
            member.games *= _DECAY
            member.wins *= _DECAY

    def win_rate(self) -> float:
        """The learner's, in its recent games."""
        games = sum(member.games for member in self.pool)
        return sum(member.wins for member in self.pool) / games if games else 0.0

    def seat_opponents(self, games: Ints, seats: Ints) -> None:
        self._draws += 1
        rng = rng_for(self._config, "league", self._draws)
        drawn = rng.choice([member.number for member in self.pool], len(games), p=self.shares())
        for number in set(drawn.tolist()):
            clockwise = (CALLER, *[number] * (self.rules.players - 1))
            self.lineup.seat(games[drawn == number], seats[drawn == number], clockwise)

    def outcome(self, illegal: Ints, redealt: Ints = NO_GAMES) -> Outcome:
        """Each finished game is added to the results of its opponent."""
        outcome = super().outcome(illegal, redealt)
        ended = np.flatnonzero(outcome.terminated)
        # A table holds the member's number in the lineup, and the learner's, CALLER, which is less.
        met = self.lineup.seated[ended].max(axis=1)
        won = outcome.winners[ended] == self.observers[ended]
        for member in self.pool:
            numbers = self.lineup.numbers_of(member.number)  # A mixture has a run of them.
            was_met = (met >= numbers[0]) & (met <= numbers[-1])
            member.games += int(np.count_nonzero(was_met))
            member.wins += int(np.count_nonzero(won[was_met]))
        return outcome

    def state(self) -> Saved:
        """The games in progress, and the pool."""
        snapshots = {str(number): saved_file(file) for number, file in self._snapshots.items()}
        pool = [asdict(member) for member in self.pool]
        return {"games": self.saved(), "draws": self._draws, "pool": pool, "snapshots": snapshots}

    def load_state(self, state: Saved, thaw: Thaw) -> None:
        for number, saved in state["snapshots"].items():
            self._seat_snapshot(restored_file(saved, self.rules), thaw, int(number))
        self._draws = state["draws"]
        self.pool = [Member(**member) for member in state["pool"]]
        self.restore(state["games"])

    def _add(self, agent: SeatedAgent, number: int | None = None) -> int:
        agent.prepare(self.rules)
        refuse_in_several_seats([agent] * (self.rules.players - 1))
        return self.lineup.add(agent, number)

    def _seat_snapshot(self, file: AgentFile, thaw: Thaw, number: int | None = None) -> int:
        number = self._add(thaw(file), number)
        self._snapshots[number] = file
        return number
