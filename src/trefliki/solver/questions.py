"""Asking a fixed policy for its answer in every position of a layer that leaves it a choice."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Ints
from trefliki.compiling import compiled
from trefliki.compiling.vectors import WIDTH
from trefliki.engine.engine import new_game_ids
from trefliki.engine.rows import GAME_ID, LEGAL, OPEN_COLUMNS, RANDOM_BITS, put_position
from trefliki.game.positions import Positions, positions_in
from trefliki.rules.board import CORNERS, SIX, seen_from, turned
from trefliki.rules.dice import STRIDE, draw, random_bits
from trefliki.rules.options import PackedRules, Rules, packed
from trefliki.rules.rules import Position, landings
from trefliki.solver.layer import Strategy
from trefliki.solver.layout import Layout, gap_from
from trefliki.solver.transitions import Transitions
from trefliki.solver.update import LISTED, WEIGHTED
from trefliki.system.progress import ReportDone
from trefliki.system.threads import in_order, thread_count

_POSITIONS_AT_ONCE = 2**15


class FixedPolicy(NamedTuple):
    """A function of the position, with an answer for each of some `Positions`."""

    answer: Callable[[Positions], NDArray[Any]]
    gives_probabilities: bool  # Its answers are (n, 4), and not a legal action each.
    is_thread_safe: bool


class Questions:
    """The positions in which a player with `home` pawns home has a choice, against `other_home`."""

    def __init__(
        self, layout: Layout, transitions: Transitions, home: int, other_home: int
    ) -> None:
        self._sides = layout.sides[layout.span(home)]
        self._others = layout.sides[layout.span(other_home)]
        has_choice = transitions.legal[layout.span(home)].sum(axis=2) > 1
        self._throws = np.flatnonzero(has_choice)  # Each is six times a side's number plus a face.

    def __len__(self) -> int:
        """Collisions are counted too, though nobody is asked about them."""
        return len(self._throws) * len(self._others)

    def answers(
        self, policy: FixedPolicy, rules: Rules, player: int, report: ReportDone
    ) -> Strategy:
        """The policy's play in one seat."""
        columns = len(self._others) + WIDTH
        if policy.gives_probabilities:
            weights = np.zeros((len(self._sides), SIX, rules.pawns, columns), np.float32)
            weights[:, :, 0] = 1  # Where there is no choice, any action leads to the one move.
            strategy = Strategy(WEIGHTED, weights=weights)
        else:
            strategy = Strategy(LISTED, np.zeros((len(self._sides), SIX, columns), np.int8))
        corner = rules.corners[player]
        gap = gap_from(player, rules)
        size = max(_POSITIONS_AT_ONCE // len(self._others), 1)

        def ask(start: int) -> int:
            throws = self._throws[start : start + size]
            rows, places = _positions(
                self._sides, throws, self._others, corner, gap, new_game_ids(), packed(rules)
            )
            if len(rows):
                _note(strategy, places, policy.answer(positions_in(rules, rows)))
            return start + len(throws)

        threads = thread_count(None) if policy.is_thread_safe else 1
        with closing(in_order(ask, range(0, len(self._throws), size), threads)) as batches:
            for done in batches:
                report(done / len(self._throws), "asking for moves")
        return strategy


def _note(strategy: Strategy, places: Ints, answers: NDArray[Any]) -> None:
    if strategy.picks == LISTED:
        strategy.actions.ravel()[places] = answers
        return
    _, _, actions, columns = strategy.weights.shape
    throws, others = np.divmod(places, columns)
    with np.errstate(under="ignore"):
        strategy.weights.reshape(-1, actions, columns)[throws, :, others] = answers[:, :actions]


@compiled
def _positions(
    sides: Ints,
    throws: Ints,
    others: Ints,
    corner: int,
    gap: int,
    first_id: int,
    rules: PackedRules,
) -> tuple[Ints, Ints]:
    """The rows of some throws against all `others`, and their places in the flattened actions."""
    rows = np.empty((len(throws) * len(others), OPEN_COLUMNS), np.int64)
    places = np.empty(len(rows), np.int64)
    at = 0
    for throw in throws:
        own = sides[throw // SIX]
        die = throw % SIX + 1
        legal = landings(own, die, rules)
        taken = seen_from(own, gap)
        for column, other in enumerate(others):
            if other & taken:
                continue
            _, left, across, right = turned((other, 0, 0, 0), CORNERS - gap)
            put_position(rows, at, Position((own, left, across, right), corner, 0, die))
            rows[at, LEGAL] = legal
            rows[at, GAME_ID] = first_id + at
            rows[at, RANDOM_BITS] = random_bits(draw((first_id + at) * STRIDE))
            places[at] = throw * (len(others) + WIDTH) + column
            at += 1
    return rows[:at], places[:at]
