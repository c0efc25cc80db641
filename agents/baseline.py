"""The four baselines as agents. `trefliki.game.baselines` defines their play."""

import numpy as np

from trefliki.agents.agent import BatchAgent, running
from trefliki.compiling import compiled
from trefliki.game.actions import action_of
from trefliki.game.baselines import BASELINES, baseline_landing
from trefliki.game.dice import STRIDE, draw, seed_key, whim
from trefliki.game.game import Game, position_of
from trefliki.game.moves import House
from trefliki.game.positions import Positions, rows_of
from trefliki.game.rows import CORNER, DIE, LEGAL, WHIM, Ints, sides_in
from trefliki.game.rules import house_of


class Baseline(BatchAgent):
    """`random` draws from its own seed in `act`, and from each game's stream in a batch."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name, self.pilot = name, BASELINES[name]
        self._counter = seed_key(seed, "agent")

    def act(self, game: Game) -> int:
        self._counter += STRIDE
        return self.act_on_whim(running(game), whim(draw(self._counter)))

    def act_on_whim(self, game: Game, chance: int) -> int:
        (sides, corner, die, legal), house = position_of(game), house_of(game.rules)
        landing = baseline_landing(self.pilot, sides, corner, die, legal, chance, house)
        return action_of(sides[0], landing, die)

    def act_batch(self, positions: Positions) -> Ints:
        return _actions(self.pilot, rows_of(positions), house_of(positions.rules))


@compiled
def _actions(pilot: int, rows: Ints, house: House) -> Ints:
    actions = np.zeros(len(rows), np.int64)
    for game in range(len(rows)):
        sides, corner, die = sides_in(rows, game), rows[game, CORNER], rows[game, DIE]
        legal = rows[game, LEGAL]
        if legal:
            landing = baseline_landing(pilot, sides, corner, die, legal, rows[game, WHIM], house)
            actions[game] = action_of(sides[0], landing, die)
    return actions
