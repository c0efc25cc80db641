"""A game in English sentences."""

from trefliki.game.game import Game
from trefliki.game.history import Throw
from trefliki.inputs.messages import printable
from trefliki.rules.options import Rules
from trefliki.view.geometry import place_of


def status(game: Game) -> str:
    name = game.rules.characters[game.player]
    return f"{name} wins!" if game.winner is not None else f"{name} to play a {game.die}"


def throw_words(throw: Throw, rules: Rules) -> str:
    """Such as "Rudolf threw 3: 17 to 20, capturing Treflik"."""
    return f"{rules.characters[throw.player]} threw {throw.die}: {move_words(throw, rules)}"


def move_words(throw: Throw, rules: Rules) -> str:
    if throw.source is None or throw.target is None:
        return "no move"
    capture = "" if throw.captured is None else f", capturing {rules.characters[throw.captured]}"
    return f"{_place(throw.source)} to {_place(throw.target)}{capture}"


def titles(rules: Rules, names: tuple[str, ...]) -> list[str]:
    """Each player's character, with whoever played it."""
    return [
        character if name == character else f"{character} ({printable(name)})"
        for character, name in zip(rules.characters, names, strict=True)
    ]


def _place(progress: int) -> str:
    area, number = place_of(progress)
    if area == "track":
        return str(number)
    return f"home {number}" if area == "home" else area
