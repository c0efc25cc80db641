"""Samples."""

import numpy as np

from trefliki.engine.engine import Engine, are_over
from trefliki.engine.rows import ASK_ALWAYS, OPEN_COLUMNS
from trefliki.game.board import ACTIONS
from trefliki.game.options import Rules
from trefliki.game.positions import Positions, positions_in
from trefliki.support.arrays import Ints


def sample_positions(rules: Rules, count: int) -> Positions:
    """Positions from all through some games, to try a user's code on. They never change."""
    engine = Engine(rules, 8)
    games, found = engine.every_game, list[Ints]()
    while len(found) * len(games) < 8 * count + 256:
        if len(over := games[are_over(engine.rows)]):
            engine.deal(over, np.zeros_like(over), over + 8 * len(found))
            engine.seat(over, np.full(rules.players, ASK_ALWAYS))
            engine.advance(over)
        found.append(engine.rows[:, :OPEN_COLUMNS].copy())
        masks = positions_in(rules, found[-1]).action_masks()
        engine.advance(games, ACTIONS - 1 - masks[:, ::-1].argmax(axis=1))
    rows = np.concatenate(found)
    return positions_in(rules, rows[np.linspace(0, len(rows) - 1, count).astype(int)])
