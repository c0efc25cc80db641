"""A person against agents, in the terminal."""

import itertools
import os
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.asking import move_in
from trefliki.agents.hints import hint
from trefliki.agents.loading import load_opponents
from trefliki.agents.memory import refuse_in_several_seats
from trefliki.errors import FolderError, TreflikiError
from trefliki.game.game import Game
from trefliki.game.history import legal_throws
from trefliki.game.positions import as_positions
from trefliki.game.record import Record
from trefliki.inputs.checks import whole_number
from trefliki.inputs.messages import printable
from trefliki.rules.options import Rules
from trefliki.storage.files import PathLike, user_path
from trefliki.view.text import LETTERS, STYLES, board_text
from trefliki.view.words import move_words, throw_words, titles

_PERSON = "person"


def play(
    rules: Rules,
    against: Sequence[AgentSpec] = ("expert",),
    seat: int = 0,
    seed: int | None = None,
    out: PathLike | None = None,
) -> Record:
    """Play one game at the keyboard. However it ends, its record is saved to `out` or offered.

    `against` holds one agent for all the other seats, or one for each, clockwise from `seat`.
    """
    seat = whole_number("seat", seat, 0, rules.players - 1)
    game = Game(rules, seed)
    opponents = load_opponents(against[0] if len(against) == 1 else against, rules)
    refuse_in_several_seats(opponents)
    from_person = [None, *opponents]
    agents = [from_person[(player - seat) % rules.players] for player in range(rules.players)]
    names = tuple(_PERSON if agent is None else agent.name for agent in agents)
    _say(", ".join(titles(rules, names)))
    _say(f"You are {rules.characters[seat]}. A throw that leaves you no choice is played for you.")
    try:
        try:
            _take_turns(game, agents)
        except TreflikiError:
            _keep(Record.of(game, names), out)
            raise
        _keep(Record.of(game, names), out)
    except (KeyboardInterrupt, OSError) as stop:  # There may be nobody left to ask.
        stop.add_note(f"The game is saved as {_rescue(Record.of(game, names), out)}.")
        raise
    return Record.of(game, names)


def _rescue(record: Record, out: PathLike | None) -> PathLike:
    """Save the record without asking, and return where."""
    numbered = (f"trefliki-game-{number}.json" for number in itertools.count(1))
    path = out or next(name for name in numbered if not os.path.lexists(name))
    record.save(path)
    return path


def _tell_the_end(game: Game, agents: list[SeatedAgent | None]) -> None:
    """Those with memory are shown the finished game."""
    for player, agent in enumerate(agents):
        if agent is not None:
            agent.end_game(as_positions(game).game_ids.item(), player, game)


def _take_turns(game: Game, agents: list[SeatedAgent | None]) -> None:
    told = 0
    while True:
        for throw in game.history[told:]:
            _say(throw_words(throw, game.rules), STYLES[game.rules.corners[throw.player]])
            told += 1
        if game.winner is not None:
            _show(game)
            _tell_the_end(game, agents)
            return
        agent = agents[game.player]
        action = _choice(game) if agent is None else move_in(game, agent)
        if action is None:
            return
        game.play(action)


def _choice(game: Game) -> int | None:
    """The person's action, or None for leaving the game."""
    legal = game.legal_actions()
    if len(legal) == 1:
        return legal[0]

    _show(game)
    _list_moves(game, {})
    choices = [str(action) for action in legal]
    letter = LETTERS[game.rules.corners[game.player]].lower()  # The board shows a pawn as T0.
    while True:
        answer = _answer(f"Your move ({', '.join(choices)}; h for a hint, q to quit): ")
        if answer is None or answer.lower() in ("q", "quit", "exit"):
            return None
        if answer.lower() in ("h", "hint"):
            _list_moves(game, hint(game))
        elif (number := answer.lower().removeprefix(letter)) in choices:
            return int(number)
        else:
            _say(f"'{printable(answer)}' is not one of your moves. Type {' or '.join(choices)}.")


def _list_moves(game: Game, chances: dict[int, float]) -> None:
    for action, move in legal_throws(game.state).items():
        chance = f" ({chances[action]:.1%} to win)" if chances else ""
        _say(f"  {action}: {move_words(move, game.rules)}{chance}")


def _keep(record: Record, out: PathLike | None) -> None:
    """Save the record. A place that cannot be written is asked for again, so no game is lost."""
    while path := out or _answer("Save the record as (such as game.json; Enter to skip): "):
        try:
            if out is None and os.path.lexists(user_path(path)):
                raise FolderError(f"{printable(str(path))} already exists. Choose another name.")
            record.save(path)
        except FolderError as problem:
            _say(str(problem))
            out = None
        else:
            _say(f"Saved {path}, which `trefliki analyse` and `trefliki replay` open.")
            return


def _answer(prompt: str) -> str | None:
    """A line from the keyboard, or None at the end of the input."""
    while True:
        try:
            return input(prompt).replace("\0", "").strip()
        except UnicodeDecodeError:
            _say("That could not be read as text.")
        except EOFError:
            _say("")
            return None


def _show(game: Game) -> None:
    Console().print(Text("\n") + board_text(game), soft_wrap=True)


def _say(line: str, style: str = "") -> None:
    Console().print(Text(printable(line, 10_000), style), soft_wrap=True)
