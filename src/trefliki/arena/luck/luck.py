"""Taking the dice's share out of a result, as backgammon programs do.

The *luck* of a throw is the agent's winning chances after it, less their mean over the six faces.
Every face is as likely, so luck averages zero whatever judges the chances, and subtracting it adds
no bias. The better the judge, and the better we foresee each face's move, the less noise is left.
"""

from collections.abc import Iterator

import numpy as np

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.baseline import Baseline
from trefliki.agents.judge import Chances
from trefliki.agents.loading import load_judge
from trefliki.arena.entrants import enter
from trefliki.arena.luck.corrections import TERMS, Terms, add_terms
from trefliki.arena.luck.foresight import Outcomes, lower_actions, outcomes_of
from trefliki.arena.match import Deals, Match
from trefliki.arena.statistics import Scores
from trefliki.arena.transcript import Transcript
from trefliki.engine.baselines import RANDOM
from trefliki.engine.engine import players_in
from trefliki.engine.rows import DIE, POSITION_COLUMNS
from trefliki.game.options import Rules
from trefliki.game.positions import positions_in
from trefliki.support.arrays import Ints

_TURNS_AT_ONCE = 4096


class Luck:
    """Measures luck by a judge's chances: `expert`'s, or those of the agent given.

    Foreseeing a network's moves saves games, and costs more time than that is worth. So it is done
    only for a judge that was named.
    """

    def __init__(self, judge: AgentSpec, rules: Rules) -> None:
        agent, self.entrant = enter("expert" if judge is True else judge, rules)
        # Looking ahead would cost tenfold a throw.
        self._judge, self._rules = load_judge(agent, rules).looking_ahead(0), rules
        self._is_thorough = judge is not True

    def taken_out(self, deals: Deals) -> tuple[Scores, Terms]:
        """Each game's result less the agent's luck, and its luck in the terms of `corrections`."""
        match, scores, transcript = (
            deals.match,
            deals.wins(),
            Transcript.of(deals.engine, deals.openings),
        )
        if match.starts:  # The die of a start is given, not thrown.
            transcript = transcript.part(np.diff(transcript.games, prepend=-1) == 0)
        turns, corners = transcript.rows[:, :POSITION_COLUMNS], deals.corners[transcript.games]
        luck, terms = np.zeros(scores.size), np.zeros((scores.size, TERMS))
        for thrower, throws, outcomes in self._by_thrower(match, turns, corners):
            rows = transcript.rows[throws]
            played = outcomes.ends[np.arange(len(throws)), rows[:, DIE] - 1] - 1
            if thrower.decider == RANDOM:  # Its picks are luck as well.
                played -= lower_actions(positions_in(match.rules, rows), transcript.actions[throws])
            weights = -outcomes.likelihoods
            weights[played] += 1
            games, asked = (of[throws[outcomes.sources]] for of in (transcript.games, corners))
            chances = _of_corners(outcomes.chances, asked)
            add_terms(terms, games, outcomes.turns, asked, chances, weights)
            if match.rules.players == 2 and all(map(self._foresees, match.seated)):
                chances = self._a_throw_on(match, outcomes.turns, asked)
            luck += np.bincount(games, weights * chances, len(luck))
        return scores - deals.by_deal(luck), terms.reshape(*scores.shape, TERMS)

    def _foresees(self, agent: SeatedAgent) -> bool:
        return agent.is_foreseeable and (self._is_thorough or isinstance(agent, Baseline))

    def _a_throw_on(self, match: Match, turns: Ints, corners: Ints) -> Terms:
        """The agent's chances after one more throw, which allows for a mistake that is coming."""
        chances = np.empty(len(turns))
        for _, some, outcomes in self._by_thrower(match, turns, corners):
            after = _of_corners(outcomes.chances, corners[some[outcomes.sources]])
            chances[some] = np.bincount(outcomes.sources, outcomes.likelihoods * after)
        return chances

    def _by_thrower(
        self, match: Match, turns: Ints, corners: Ints
    ) -> Iterator[tuple[SeatedAgent, Ints, Outcomes]]:
        """The outcomes of turns, a few at a time. The agent sits at `corners`."""
        seats_on = (
            players_in(turns, match.rules) - np.searchsorted(match.rules.corners, corners)
        ) % match.rules.players
        for seat, thrower in enumerate(match.seated):
            places = np.flatnonzero(seats_on == seat)
            foreseen = thrower if self._foresees(thrower) else None
            for start in range(0, len(places), _TURNS_AT_ONCE):
                some = places[start : start + _TURNS_AT_ONCE]
                yield thrower, some, outcomes_of(turns[some], foreseen, self._judge, self._rules)


def _of_corners(chances: Chances, corners: Ints) -> Terms:
    # A network with huge weights can overflow. Any number will do, as long as it is one.
    return np.nan_to_num(chances[np.arange(len(chances)), corners].astype(np.float64))
