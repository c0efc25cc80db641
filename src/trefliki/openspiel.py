"""Importing this registers the game with OpenSpiel as `python_trefliki`.

Its first chance node is the lot for who starts, and every throw is one too: outcome `k` is a
`k + 1`. The parameters are the rule options, with `characters` as in `"Treflik+Rudolf"`.
"""

import functools
import importlib
import inspect
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from trefliki.agents.agent import Agent
from trefliki.errors import AgentError, ArgumentError, RulesError
from trefliki.game.game import Game
from trefliki.game.positions import Positions, seen_by
from trefliki.game.state import State
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming
from trefliki.rules.board import ACTIONS, CORNERS, MOST_PAWNS, SIX
from trefliki.rules.observation import SIZES
from trefliki.rules.options import HOUSE_RULES, Rules, checked_rules, rules_from
from trefliki.rules.rules import WIN, loss
from trefliki.system.extras import require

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
    """The game under some `rules`. Its parameters spell them all out, with no preset."""

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        rules = _rules_of(params or {})
        self.rules = rules
        facts = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=SIX,
            num_players=rules.players,
            min_utility=loss(rules),
            max_utility=WIN,
            utility_sum=0.0,
            max_game_length=_MOST_MOVES,
        )
        super().__init__(_TYPE, facts, _parameters_of(rules))

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        if params:
            raise ArgumentError(f"The observer takes no parameters, not {shown(params)}.")
        if iig_obs_type is not None and not iig_obs_type.public_info:
            return _PrivateObserver()
        return _Observer(has_perfect_recall=getattr(iig_obs_type, "perfect_recall", False))

    def __reduce__(self) -> tuple[Any, ...]:
        return spiel_game, (self.rules,)  # OpenSpiel's own way would lose `rules`.


class SpielState(pyspiel.State):
    """`state` is the `trefliki.State`. Until the lot is drawn, its player means nothing."""

    origin: State | None = None  # Where its history begins, if that is not the lot.

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.state = State(game.rules)
        self._started = False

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
            self.state = State(self.state.rules, player=action)
            self._started = True
        elif self.state.die:
            self.state = self.state.play(action)
        else:
            self.state = self.state.throw(action + 1)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != pyspiel.PlayerId.CHANCE:
            return f"Move {action}"
        return f"Throw {action + 1}" if self._started else f"Player {action} starts"


class _Observer:
    """The `features` encoding, and as text the position or the whole way to it."""

    def __init__(self, has_perfect_recall: bool) -> None:
        self.tensor = np.zeros(SIZES["features"], np.float32)
        self.dict = {"observation": self.tensor}
        self._has_perfect_recall = has_perfect_recall

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = seen_by(Positions.of([state.state]), player).observe()[0]

    def string_from(self, state: SpielState, player: int) -> str:
        if not self._has_perfect_recall:
            return str(state)
        history: str = state.history_str()
        return history if state.origin is None else f"{state.origin!r} {history}"


class _PrivateObserver:
    """What a player alone knows, which is nothing."""

    def __init__(self) -> None:
        self.tensor = None
        self.dict: dict[str, Any] = {}

    def set_from(self, state: SpielState, player: int) -> None:
        pass

    def string_from(self, state: SpielState, player: int) -> str:
        return ""


def spiel_game(rules: Rules) -> SpielGame:
    """OpenSpiel's game for some rules, as `pyspiel.load_game` would give it.

    Args:
        rules: The options of the game.
    """
    return _game_of(checked_rules(rules))


@functools.cache
def _game_of(rules: Rules) -> SpielGame:
    return SpielGame(_parameters_of(rules))


def spiel_state(state: State) -> SpielState:
    """OpenSpiel's state at the same moment. Its history begins there.

    Args:
        state: Any moment of a game, such as `game.state`.
    """
    if not isinstance(state, State):
        raise ArgumentError(f"Expected a State, such as game.state, not {shown(state)}.")
    twin = spiel_game(state.rules).new_initial_state()
    twin.state = state
    twin.origin = state
    twin._started = True
    return twin


def bot_agent(bot: Any) -> Agent:
    """An OpenSpiel bot as an agent. Each position is given to `restart_at`, and then to `step`.

    Args:
        bot: A function from a player number to that player's bot, since most bots belong to one
            seat and matches rotate the seats. A bot that plays any seat, as the Python `MCTSBot`
            does, may be given as it is.

    Raises:
        AgentError: The bot is a search written in C++, which crashes on any Python game, or it
            must be told of every move. A bot in another player's seat is refused when it is asked.
    """
    return _BotAgent(bot)


class _BotAgent:
    def __init__(self, bot: Any) -> None:
        self.bot = bot
        self._bots: dict[int, Any] = {}  # By player, once they are known to belong there.
        if _is_bot(bot):
            _refuse_unplayable(bot)
            self.name = type(bot).__name__
        elif hasattr(bot, "action_probabilities"):
            raise AgentError(
                f"A {type(bot).__name__} is a policy. Give lambda player: PolicyBot(player, "
                "numpy.random.default_rng(0), policy), from open_spiel.python.bots.policy."
            )
        elif callable(bot):
            self.name = type(self._made_for(0)).__name__
        else:
            raise AgentError(
                f"Expected an OpenSpiel bot, or a function from a player to one, not {shown(bot)}."
            )

    def act(self, game: Game) -> int:
        state = spiel_state(game.state)
        bot = self._bot_for(state)
        if _is_written_in_python(bot, "restart_at"):
            bot.restart_at(state)

        action = int(bot.step(state))
        if action == pyspiel.INVALID_ACTION:
            raise _wrong_seat(bot, "found no move", game.player)
        return action

    def __getstate__(self) -> dict[str, Any]:
        return {"bot": self.bot, "name": self.name}  # Bots cannot be copied, but their maker can.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _bots={})

    def _bot_for(self, state: SpielState) -> Any:
        player = state.current_player()
        if player not in self._bots:
            bot = self.bot if _is_bot(self.bot) else self._made_for(player)
            seat = _seat_of(bot, state)
            if seat not in (None, player):
                raise _wrong_seat(bot, f"belongs to player {seat}", player)
            self._bots[player] = bot
        return self._bots[player]

    def _made_for(self, player: int) -> Any:
        with blaming(f"Making the bot for player {player}", AgentError):
            bot = self.bot(player)
        if not _is_bot(bot):
            raise AgentError(f"The function must return an OpenSpiel bot, not {shown(bot)}.")
        _refuse_unplayable(bot)
        return bot


class _SeatProbe(SpielState):
    """A state in which everybody seems to move, and which notes whose actions are asked for."""

    def __init__(self, state: SpielState) -> None:
        super().__init__(state.get_game())
        self.state = state.state
        self._started = True
        self.asked_for: list[int] = []

    def current_player(self) -> Any:
        return pyspiel.PlayerId.SIMULTANEOUS

    def _legal_actions(self, player: int) -> list[int]:
        self.asked_for.append(player)
        return self.state.legal_actions()


def _seat_of(bot: Any, state: SpielState) -> int | None:
    """The player whom a bot belongs to, or None if it plays for anybody."""
    if hasattr(bot, "player_id"):
        return int(bot.player_id())
    if _is_written_in_python(bot, "step"):
        return None

    # A C++ bot does not tell its seat, and in another one it would crash Python.
    probe = _SeatProbe(state)
    bot.step(probe)
    if not probe.asked_for:
        raise AgentError(
            "This C++ bot plays from a state of its own, and a seated bot gets each position "
            "anew. Use one that reads the state that it is given."
        )
    return next((player for player in probe.asked_for if player >= 0), None)


def _is_bot(thing: Any) -> bool:
    return hasattr(thing, "step") and not isinstance(thing, type)


def _is_written_in_python(bot: Any, method: str) -> bool:
    return getattr(type(bot), method, None) not in (None, getattr(pyspiel.Bot, method))


def _refuse_unplayable(bot: Any) -> None:
    name = type(bot).__name__
    step = getattr(type(bot), "step", None)
    if isinstance(bot, pyspiel.MCTSBot | pyspiel.ISMCTSBot):
        raise AgentError(
            f"pyspiel.{name} searches in C++, which crashes on any game written in Python. Use "
            "MCTSBot of open_spiel.python.algorithms.mcts."
        )
    if inspect.isfunction(step) and "time_step" in inspect.signature(step).parameters:
        raise AgentError(
            f"A {name} is an agent for rl_environment, and takes time steps where a bot takes "
            "states. Seat an object whose act(game) makes a time step from spiel_state(game.state)."
        )
    if _is_written_in_python(bot, "inform_action") and not _is_written_in_python(bot, "restart_at"):
        raise AgentError(
            f"A {name} follows the game through inform_action, and a seated bot gets each position "
            "anew. Give it a restart_at(state)."
        )


def _wrong_seat(bot: Any, fault: str, player: int) -> AgentError:
    return AgentError(
        f"This {type(bot).__name__} {fault}, and sits in the seat of player {player}. Seats "
        "rotate, so give bot_agent a function that makes the bot for each player, such as "
        "lambda player: pyspiel.make_uniform_random_bot(player, 0)."
    )


def _parameters_of(rules: Rules) -> dict[str, Any]:
    return _PARAMETERS | asdict(rules) | {"characters": "+".join(rules.characters)}


def _rules_of(parameters: Mapping[str, Any]) -> Rules:
    """From the parameters as `pyspiel.load_game` gives them, with every default filled in."""
    options = {name: value for name, value in parameters.items() if value != _PARAMETERS.get(name)}
    if "characters" in options:
        options["characters"] = options["characters"].split("+")
    if "preset" not in options:
        return rules_from(options)

    # Beside a preset, a rule that was switched off looks like a default. But OpenSpiel lists the
    # given parameters first, in alphabetical order, so those before "preset" were all given.
    names = list(parameters)
    if names != sorted(names):
        given = names[: names.index("preset")]
        options |= {name: parameters[name] for name in given if name in HOUSE_RULES}
        return rules_from(options)

    # With every parameter given, that order tells nothing.
    rules = rules_from(options)
    if overruled := [name for name in HOUSE_RULES if getattr(rules, name) != parameters[name]]:
        raise RulesError(
            f"The preset switches {', '.join(overruled)} on, and the other parameters say off. "
            "Leave out either the preset, or those parameters."
        )
    return rules


# OpenSpiel lets go of this after Python has shut down. A function would be freed then, and crash.
pyspiel.register_game(_TYPE, SpielGame)
