"""Taking the dice's share out of a result: a control variate, as in backgammon programs.

Every face is as likely, so luck averages zero whatever judges the chances, and subtracting it adds
no bias. The better the judge, and the better we foresee each face's move, the less noise is left.
"""

from collections.abc import Iterator

import numpy as np

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.judge import Chances
from trefliki.agents.loading import load_judge
from trefliki.arena.entrants import enter
from trefliki.arena.luck.forecast import Forecast, forecast, lower_actions
from trefliki.arena.luck.regression import RawScores
from trefliki.arena.luck.terms import TERMS, add_terms
from trefliki.arena.match import Deals, Match
from trefliki.arrays import Doubles, Ints
from trefliki.game.positions import Positions
from trefliki.rules.deciders import ASK_CHOICES, RANDOM
from trefliki.rules.options import Rules

_TURNS_AT_ONCE = 4096


class LuckAdjustment:
    """Measures luck by a judge's chances: `expert`'s, or those of the agent given.

    Foreseeing a network's moves saves games, and costs more time than that is worth. So it is done
    only for a judge that was named.
    """

    def __init__(self, judge: AgentSpec, rules: Rules) -> None:
        self._is_thorough = judge is not True
        agent, self.entrant = enter(judge if self._is_thorough else "expert", rules)
        self.judge = load_judge(agent, rules).looking_ahead(0)  # Each throw would cost tenfold.

    def scores_by_entrant(self, deals: Deals, entrants: int) -> list[RawScores]:
        """The scores of the first few entrants, clockwise from the agent."""
        match = deals.match
        throws = deals.batch.transcript()
        if match.starts:  # The die of a start is given, not thrown.
            throws = throws.part(np.diff(throws.games, prepend=-1) == 0)
        agent_seats = deals.seats[throws.games]  # The player that the agent is, at each throw.
        looks_further = match.rules.players == 2 and all(map(self._foresees, match.seated))

        luck = np.zeros((entrants, len(deals.batch)))
        terms = np.zeros((entrants, len(deals.batch), TERMS))
        for thrower, places, possible in self._forecasts(match, throws.turns, agent_seats):
            actual = possible.after(throws.faces[places])
            if thrower.decider == RANDOM:  # Its picks are luck as well.
                thrown = throws.turns[places].throw(throws.faces[places])
                actual -= lower_actions(thrown, throws.actions[places])
            weights = possible.luck_weights(actual)

            # From here on, there is an entry for each possible outcome.
            sources = places[possible.sources]
            games = throws.games[sources]
            judged = possible.chances
            if looks_further:
                judged = self._a_throw_later(match, possible.turns, agent_seats[sources])

            for entrant in range(entrants):
                players = (agent_seats[sources] + entrant) % match.rules.players
                chances = _of_players(possible.chances, players)
                add_terms(terms[entrant], games, possible.turns, players, chances, weights)
                shares = weights * _of_players(judged, players)
                luck[entrant] += np.bincount(games, shares, len(deals.batch))

        winners = deals.winners()
        return [
            RawScores(
                scores=(winners == entrant) - deals.by_deal(luck[entrant]),
                terms=deals.by_deal(terms[entrant]),
            )
            for entrant in range(entrants)
        ]

    def _foresees(self, agent: SeatedAgent) -> bool:
        return agent.is_quickly_foreseen and (self._is_thorough or agent.decider != ASK_CHOICES)

    def _a_throw_later(self, match: Match, turns: Positions, agent_seats: Ints) -> Doubles:
        """(n, players): the chances one throw on, which allow for a mistake that is coming."""
        chances = np.empty((len(turns), match.rules.players))
        for _, places, possible in self._forecasts(match, turns, agent_seats):
            weighted = possible.likelihoods[:, None] * possible.chances
            for player, column in enumerate(weighted.T):
                chances[places, player] = np.bincount(possible.sources, column)
        return chances

    def _forecasts(
        self, match: Match, turns: Positions, agent_seats: Ints
    ) -> Iterator[tuple[SeatedAgent, Ints, Forecast]]:
        """For a few turns of one thrower at a time: the thrower, their places, their forecast."""
        seats_on = (turns.players - agent_seats) % match.rules.players
        for seat, thrower in enumerate(match.seated):
            own_turns = np.flatnonzero(seats_on == seat)
            foreseen = thrower if self._foresees(thrower) else None
            for start in range(0, len(own_turns), _TURNS_AT_ONCE):
                places = own_turns[start : start + _TURNS_AT_ONCE]
                yield thrower, places, forecast(turns[places], foreseen, self.judge)


def _of_players(chances: Chances, players: Ints) -> Doubles:
    # A network with huge weights can overflow. Any number will do, as long as it is one.
    return np.nan_to_num(chances[np.arange(len(chances)), players].astype(np.float64))
