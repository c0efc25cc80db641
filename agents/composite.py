"""What the agents that are made of other agents have in common."""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.memory import no_history
from trefliki.arrays import Floats
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions
from trefliki.game.state import State
from trefliki.rules.board import ACTIONS
from trefliki.rules.options import Rules


class Composite(SeatedAgent):
    """It plays by chance, and needs of the table whatever one of its `members` does."""

    is_stochastic = True

    def __init__(self, name: str, members: Sequence[SeatedAgent]) -> None:
        self.name = name
        self.members = tuple(members)
        self.knows_probabilities = all(one.knows_probabilities for one in members)
        self.knows_its_seat = any(one.knows_its_seat for one in members)
        self.lookahead = max(one.lookahead for one in members)
        self.answers_at_once = min(
            filter(None, (one.answers_at_once for one in members)), default=None
        )
        self.has_memory = any(one.has_memory for one in members)
        self.needs_history = any(one.needs_history for one in members)
        self.is_single = any(one.is_single for one in members)
        self.is_users_code = any(one.is_users_code for one in members)
        self.takes_observation = any(one.takes_observation for one in members)
        self.can_be_probed = all(one.can_be_probed for one in members)

    def probabilities(self, positions: Game | State | Positions) -> Floats:
        """What it really plays: (n, 4) for `Positions`, and (4,) for a `Game` or a `State`."""
        if self.has_memory:
            raise no_history(self, "probabilities()")
        asked = as_positions(positions)
        self.prepare(asked.rules)
        probs = np.zeros((len(asked), ACTIONS), np.float32)
        has_move = asked.dice > 0
        if has_move.any():
            with np.errstate(under="ignore"):
                probs[has_move] = self.ask(asked[has_move]).probabilities
        return probs if isinstance(positions, Positions) else probs[0]

    def prepare(self, rules: Rules) -> None:
        for member in self.members:
            member.prepare(rules)

    def for_rules(self, rules: Rules) -> Self:
        return self._made_of(member.for_rules(rules) for member in self.members)

    def was_trained_for(self, rules: Rules) -> bool:
        return all(member.was_trained_for(rules) for member in self.members)

    def sha256(self) -> str | None:
        hashes = list(filter(None, (member.sha256() for member in self.members)))
        if len(hashes) > 1:
            return hashlib.sha256(" ".join(hashes).encode()).hexdigest()
        return hashes[0] if hashes else None

    @property
    def is_known_by_hash(self) -> bool:
        return all(member.is_known_by_hash for member in self.members)

    def renewed(self) -> Self:
        if not self.has_memory:
            return self
        return self._made_of(member.renewed() for member in self.members)

    def end_game(self, game_id: int, player: int, finished: Game | None) -> None:
        for member in self.members:
            member.end_game(game_id, player, finished)

    def _made_of(self, members: Iterable[SeatedAgent]) -> Self:
        twin = copy.copy(self)
        twin.members = tuple(members)
        return twin
