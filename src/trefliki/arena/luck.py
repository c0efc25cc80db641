"""Taking the dice's share out of a result, as backgammon programs do.

The *luck* of a throw is the agent's winning chances after it, less their mean over the six faces.
Every face is as likely, so luck averages zero whatever judges the chances, and subtracting it adds
no bias. The better the judge, and the better we foresee each face's move, the less noise is left.
"""

import numpy as np

from trefliki.agents.agent import AgentSpec, BatchAgent
from trefliki.agents.baseline import Baseline
from trefliki.agents.expert import Expert
from trefliki.agents.judge import Chances, Judge
from trefliki.agents.network import TrainedAgent
from trefliki.agents.stored import Shipped
from trefliki.arena.entrants import Entrant, enter
from trefliki.arena.match import Deals
from trefliki.arena.statistics import Scores
from trefliki.arena.transcript import Transcript, by_agent
from trefliki.errors import AgentError
from trefliki.game.baselines import RANDOM
from trefliki.game.compiling import compiled
from trefliki.game.moves import ACTIONS, House, landings
from trefliki.game.positions import Positions
from trefliki.game.rows import DIE, LEGAL, OWN, Ints
from trefliki.game.rules import Rules, house_of
from trefliki.game.turns import TURN_COLUMNS, TURN_MISSES, best_by_throw, every_throw

_THROWS_AT_ONCE = 8192


class Luck:
    """Measures luck by a judge's chances: `expert`'s, or those of the agent given."""

    def __init__(self, judge: AgentSpec, rules: Rules) -> None:
        agent, entrant = enter("expert" if judge is True else judge, rules)
        agent = agent.at(rules) if isinstance(agent, Shipped) else agent
        if not isinstance(agent, Judge):
            raise AgentError(
                f"Agent {agent.name!r} gives no winning chances, so it cannot judge luck. Set "
                "luck_adjusted to True, 'perfect' or the file of a value network."
            )
        self.entrant: Entrant = entrant
        self._judge, self._rules = agent, rules

    def of(self, deals: Deals, transcript: Transcript) -> Scores:
        """The agent's luck in each game."""
        own, luck = by_agent(deals, transcript), np.zeros(len(transcript.games))
        corners = deals.engine.corners[deals.seats[transcript.games]]
        for thrower, mask in ((deals.match.agent, own), (deals.match.against, ~own)):
            throws = np.flatnonzero(mask)
            for start in range(0, len(throws), _THROWS_AT_ONCE):
                some = throws[start : start + _THROWS_AT_ONCE]
                luck[some] = self._luck(thrower, transcript.part(some), corners[some])
        return deals.by_deal(np.bincount(transcript.games, luck))

    def _luck(self, thrower: BatchAgent, throws: Transcript, corners: Ints) -> Scores:
        """The luck that one agent's throws bring to the given corners."""
        turns = throws.rows[:, :TURN_COLUMNS].copy()
        turns[:, TURN_MISSES] = throws.misses
        following, ends = every_throw(turns, house_of(self._rules))
        moves = np.diff(ends.ravel(), prepend=0).reshape(ends.shape)
        every, thrown = np.arange(len(turns)), throws.rows[:, DIE] - 1
        if isinstance(thrower, Baseline) and thrower.pilot == RANDOM:
            # Its picks are luck as well.
            asked = np.repeat(corners, moves.sum(axis=1))
            chances = self._chances(following)[np.arange(len(following)), asked].astype(np.float64)
            by_face = np.add.reduceat(chances, (ends - moves).ravel()).reshape(ends.shape) / moves
            played = self._picks(thrower, throws, ends, moves)[every, thrown]
            return np.asarray(chances[played] - by_face.mean(axis=1))
        if isinstance(thrower, Baseline | TrainedAgent | Shipped) and not isinstance(
            thrower, Judge
        ):
            picks = self._picks(thrower, throws, ends, moves)
            after = self._chances(following[picks.ravel()]).reshape(*ends.shape, -1)
        else:
            # A search is slow to ask, and a user's code may keep state: expect the judge's move.
            after = self._chances(following)
            after = after[best_by_throw(turns, after.astype(np.float32, copy=False), ends)]
        by_face = after[every, :, corners].astype(np.float64)
        return np.asarray(by_face[every, thrown] - by_face.mean(axis=1))

    def _picks(self, thrower: BatchAgent, throws: Transcript, ends: Ints, moves: Ints) -> Ints:
        """(n, 6): which of the turns from `every_throw` the thrower would go to with each face."""
        turns, faces = np.nonzero(moves > 1)
        rows = _with_dice(throws.rows[turns], faces + 1, house_of(self._rules))
        positions = Positions(self._rules, rows)
        lower = np.arange(ACTIONS) < thrower.act_batch(positions)[:, None]
        picks = ends - 1  # A face's turns end with that of its lowest action.
        picks[turns, faces] -= (positions.action_masks() * lower).sum(axis=1)
        return picks

    def _chances(self, turns: Ints) -> Chances:
        if isinstance(self._judge, Expert):  # Without its look-ahead, which costs tenfold a throw.
            return self._judge.network.chances(turns, house_of(self._rules))
        return self._judge.turn_chances(turns, self._rules)


@compiled
def _with_dice(rows: Ints, dice: Ints, house: House) -> Ints:
    for at in range(len(rows)):
        rows[at, DIE], rows[at, LEGAL] = dice[at], landings(rows[at, OWN], dice[at], house)
    return rows
