"""Positions to try a user's code on."""

import functools

import numpy as np

from trefliki.game.positions import Positions
from trefliki.game.seated_batch import SeatedBatch
from trefliki.rules.board import ACTIONS
from trefliki.rules.deciders import ASK_ALWAYS
from trefliki.rules.options import Rules

_GAMES = 8


@functools.lru_cache(maxsize=16)
def sample_positions(rules: Rules, count: int) -> Positions:
    """Positions from all through some games. They never change: ONNX files rely on them."""
    batch = SeatedBatch(rules, _GAMES)
    batch.seat(batch.slots, batch.decider_words(np.full(rules.players, ASK_ALWAYS)))
    steps: list[Positions] = []
    empty_slots = batch.slots
    while len(steps) * _GAMES < 8 * count + 256:
        batch.deal_numbered(empty_slots, 0, empty_slots + _GAMES * len(steps))
        batch.advance(empty_slots)
        steps.append(batch.positions)
        highest_legal = ACTIONS - 1 - batch.action_masks()[:, ::-1].argmax(axis=1)
        batch.step(highest_legal)
        empty_slots = np.flatnonzero(batch.over)
    found = Positions.of(steps)
    return found[np.linspace(0, len(found) - 1, count).astype(int)]
