"""The four baselines as agents. `game.engine.baselines` defines their play."""

import numpy as np

from trefliki.agents.agent import SeatedAgent, waiting
from trefliki.compiling import compiled
from trefliki.engine.baselines import BASELINES, baseline_landing
from trefliki.engine.rows import LEGAL, RANDOM_BITS, position_in
from trefliki.game.actions import action_of
from trefliki.game.dice import STRIDE, draw, random_bits, seed_key
from trefliki.game.game import Game
from trefliki.game.options import PackedRules, packed
from trefliki.game.positions import Positions, rows_of
from trefliki.game.state import State
from trefliki.support.arrays import Ints


class Baseline(SeatedAgent):
    """`random` draws from its own seed in `act`, and from each game's stream elsewhere."""

    is_foreseeable = True

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name, self.decider = name, BASELINES[name]
        # Without a seed it is drawn at the first move, so that earlier copies each get their own.
        self._counter = None if seed is None else seed_key(seed, "agent")

    def act(self, game: Game | State) -> int:
        self._counter = (seed_key(None) if self._counter is None else self._counter) + STRIDE
        rows = rows_of(waiting(game))
        rows[0, RANDOM_BITS] = random_bits(draw(self._counter))
        return int(_actions(self.decider, rows, packed(game.rules))[0])

    def act_batch(self, positions: Positions) -> Ints:
        return _actions(self.decider, rows_of(positions), packed(positions.rules))


@compiled
def _actions(baseline: int, rows: Ints, rules: PackedRules) -> Ints:
    actions = np.zeros(len(rows), np.int64)
    for game in range(len(rows)):
        legal = rows[game, LEGAL]
        if legal:
            position = position_in(rows, game)
            landing = baseline_landing(baseline, position, legal, rows[game, RANDOM_BITS], rules)
            actions[game] = action_of(position.sides[0], landing, position.die)
    return actions
