"""The four baselines as agents. `engine/baselines.py` defines their play."""

from trefliki.agents.agent import SeatedAgent, waiting
from trefliki.arrays import Ints
from trefliki.engine.baselines import baseline_actions
from trefliki.engine.rows import RANDOM_BITS, rows_of
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.game.state import State
from trefliki.rules.deciders import BASELINES
from trefliki.rules.dice import STRIDE, draw, random_bits, seed_key
from trefliki.rules.options import packed


class Baseline(SeatedAgent):
    """`random` draws from its own seed in `act`, and from each game's stream elsewhere."""

    is_foreseeable = True
    knows_its_seat = False

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self.decider = BASELINES[name]
        # Without a seed it is drawn at the first move, so that earlier copies each get their own.
        self._counter = None if seed is None else seed_key(seed, "agent")

    def act(self, game: Game | State) -> int:
        if self._counter is None:
            self._counter = seed_key(None)
        self._counter += STRIDE
        rows = rows_of(waiting(game)).copy()
        rows[0, RANDOM_BITS] = random_bits(draw(self._counter))
        return int(baseline_actions(self.decider, rows, packed(game.rules))[0])

    def choose(self, positions: Positions) -> Ints:
        return baseline_actions(self.decider, rows_of(positions), packed(positions.rules))
