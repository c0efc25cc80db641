"""Importing this registers the game with OpenSpiel as `python_trefliki`.

Its first chance node is the lot for who starts, and every throw is one too: outcome `k` is a
`k + 1`. The parameters are the rule options, with `characters` as in `"Treflik+Rudolf"`.
"""

import functools
import importlib
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from trefliki.agents.agent import Agent
from trefliki.game.board import ACTIONS, CORNERS, MOST_PAWNS, SIX
from trefliki.game.game import Game
from trefliki.game.observation import SIZES
from trefliki.game.options import HOUSE_RULES, Rules, checked_rules, rules_from
from trefliki.game.positions import Positions, seen_by
from trefliki.game.rules import WIN, loss
from trefliki.game.state import State
from trefliki.support.extras import require

require("openspiel", "trefliki.openspiel")
pyspiel: Any = importlib.import_module("pyspiel")

__all__ = ["bot_agent", "spiel_game", "spiel_state"]

# A game has no longest length. Random games last a few hundred moves.
_MOST_MOVES = 10_000
_PARAMETERS = {"players": 0, "pawns": MOST_PAWNS, "characters": "", "preset": "trefliki"}
_PARAMETERS |= {name: option["choices"][0] for name, option in HOUSE_RULES.items()}
_TYPE = pyspiel.GameType(
    short_name="python_trefliki",
    long_name="Python Trefliki",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.PERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=CORNERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_PARAMETERS,
)


class SpielGame(pyspiel.Game):
    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        # OpenSpiel fills in every default, which must not override a preset.
        given = {name: one for name, one in (params or {}).items() if one != _PARAMETERS.get(name)}
        if "characters" in given:
            given["characters"] = given["characters"].split("+")
        self.rules = rules = rules_from(given)
        facts = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=SIX,
            num_players=rules.players,
            min_utility=loss(rules),
            max_utility=WIN,
            utility_sum=0.0,
            max_game_length=_MOST_MOVES,
        )
        super().__init__(_TYPE, facts, params or {})

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        return _Observer(recalls=getattr(iig_obs_type, "perfect_recall", False))


class SpielState(pyspiel.State):
    """`state` is the `trefliki.State`. Until the lot is drawn, its player means nothing."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.state, self._started = State(game.rules), False

    def current_player(self) -> Any:
        if self.state.die:
            return self.state.player
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else pyspiel.PlayerId.CHANCE

    def chance_outcomes(self) -> list[tuple[int, float]]:
        count = SIX if self._started else self.state.rules.players
        return [(outcome, 1 / count) for outcome in range(count)]

    def is_terminal(self) -> bool:
        return self.state.winner is not None

    def returns(self) -> list[float]:
        return list(self.state.returns)

    def __str__(self) -> str:
        return repr(self.state) if self._started else "Before the lot"

    def _legal_actions(self, player: int) -> list[int]:
        return self.state.legal_actions()

    def _apply_action(self, action: int) -> None:
        if not self._started:
            self.state, self._started = State(self.state.rules, player=action), True
        else:
            self.state = self.state.play(action) if self.state.die else self.state.throw(action + 1)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != pyspiel.PlayerId.CHANCE:
            return f"Move {action}"
        return f"Throw {action + 1}" if self._started else f"Player {action} starts"


class _Observer:
    """The `features` encoding."""

    def __init__(self, recalls: bool) -> None:
        self.tensor, self._recalls = np.zeros(SIZES["features"], np.float32), recalls
        self.dict = {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = seen_by(Positions.of([state.state]), player).observe()[0]

    def string_from(self, state: SpielState, player: int) -> str:
        return str(state.history_str() if self._recalls else state)


@functools.cache
def spiel_game(rules: Rules) -> SpielGame:
    """OpenSpiel's game for some rules."""
    options = asdict(checked_rules(rules)) | {"characters": "+".join(rules.characters)}
    return cast(SpielGame, pyspiel.load_game(_TYPE.short_name, options))


def spiel_state(state: State) -> SpielState:
    """OpenSpiel's state at the same moment, without a history."""
    twin = spiel_game(state.rules).new_initial_state()
    twin.state, twin._started = state, True
    return twin


def bot_agent(bot: Any) -> Agent:
    """An OpenSpiel bot as an agent. It gets each position anew, so it must keep no state."""
    return _Bot(bot)


class _Bot:
    def __init__(self, bot: Any) -> None:
        self.bot, self.name = bot, type(bot).__name__

    def act(self, game: Game) -> int:
        return int(self.bot.step(spiel_state(game.state)))


pyspiel.register_game(_TYPE, SpielGame)
