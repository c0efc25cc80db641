"""Taking the dice's share out of a result, as backgammon programs do.

The *luck* of a throw is the agent's winning chances after it, less their mean over the six faces.
Every face is as likely, so luck averages zero whatever judges the chances, and subtracting it adds
no bias. The better the judge, and the better we foresee each face's move, the less noise is left.
"""

from collections.abc import Iterator

import numpy as np

from trefliki.agents.agent import AgentSpec, BatchAgent
from trefliki.agents.expert import Expert
from trefliki.agents.judge import Chances, Judge
from trefliki.agents.stored import Shipped
from trefliki.arena.corrections import TERMS, Terms, add_terms
from trefliki.arena.entrants import Entrant, enter
from trefliki.arena.foresight import Outcomes, is_foreseeable, is_random, lower_actions, outcomes_of
from trefliki.arena.match import Deals, Match
from trefliki.arena.statistics import Scores
from trefliki.arena.transcript import Transcript
from trefliki.errors import AgentError
from trefliki.game.positions import Positions
from trefliki.game.rows import CORNER, DIE, Ints
from trefliki.game.rules import Rules, house_of
from trefliki.game.turns import TURN_COLUMNS, TURN_MISSES

_TURNS_AT_ONCE = 4096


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

    def taken_out(self, deals: Deals, transcript: Transcript) -> tuple[Scores, Terms]:
        """Each game's result less the agent's luck, and its luck in the terms of `corrections`."""
        match, scores = deals.match, deals.wins()
        turns = transcript.rows[:, :TURN_COLUMNS].copy()
        turns[:, TURN_MISSES] = transcript.misses
        corners = deals.engine.corners[deals.seats[transcript.games]]
        luck, terms = np.zeros(scores.size), np.zeros((scores.size, TERMS))
        for thrower, throws, outcomes in self._by_thrower(match, turns, corners):
            rows = transcript.rows[throws]
            played = outcomes.ends[np.arange(len(throws)), rows[:, DIE] - 1] - 1
            if is_random(thrower):  # Its picks are luck as well.
                played -= lower_actions(Positions(match.rules, rows), transcript.actions[throws])
            weights = -outcomes.likelihoods
            weights[played] += 1
            games, asked = (of[throws[outcomes.sources]] for of in (transcript.games, corners))
            chances = _of_corners(outcomes.chances, asked)
            add_terms(terms, games, outcomes.turns, asked, chances, weights)
            if match.rules.players == 2 and all(map(is_foreseeable, (match.agent, match.against))):
                chances = self._a_throw_on(match, outcomes.turns, asked)
            luck += np.bincount(games, weights * chances, len(luck))
        return scores - deals.by_deal(luck), terms.reshape(*scores.shape, TERMS)

    def _a_throw_on(self, match: Match, turns: Ints, corners: Ints) -> Terms:
        """The agent's chances after one more throw, which allows for a mistake that is coming."""
        chances = np.empty(len(turns))
        for _, some, outcomes in self._by_thrower(match, turns, corners):
            after = _of_corners(outcomes.chances, corners[some[outcomes.sources]])
            chances[some] = np.bincount(outcomes.sources, outcomes.likelihoods * after)
        return chances

    def _by_thrower(
        self, match: Match, turns: Ints, corners: Ints
    ) -> Iterator[tuple[BatchAgent, Ints, Outcomes]]:
        """The outcomes of turns, a few at a time. The agent sits at `corners`."""
        own = turns[:, CORNER] == corners
        for thrower, mask in ((match.agent, own), (match.against, ~own)):
            places = np.flatnonzero(mask)
            for start in range(0, len(places), _TURNS_AT_ONCE):
                some = places[start : start + _TURNS_AT_ONCE]
                yield thrower, some, outcomes_of(turns[some], thrower, self._chances, self._rules)

    def _chances(self, turns: Ints) -> Chances:
        if isinstance(self._judge, Expert):  # Without its look-ahead, which costs tenfold a throw.
            return self._judge.network.chances(turns, house_of(self._rules))
        return self._judge.turn_chances(turns, self._rules)


def _of_corners(chances: Chances, corners: Ints) -> Terms:
    # A network with huge weights can overflow. Any number will do, as long as it is one.
    return np.nan_to_num(chances[np.arange(len(chances)), corners].astype(np.float64))
