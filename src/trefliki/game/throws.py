"""Single moves as `Throw`s, for showing them to people, at no cost for a long history."""

from trefliki.game.dice import Stream
from trefliki.game.game import Game, Throw, game_at, position_of


def last_move(game: Game) -> Throw | None:
    """The latest throw in the game's history that moved a pawn."""
    moves = (entry for entry in reversed(game._log) if entry[-1])
    return next((game._described(*entry) for entry in moves), None)


def legal_moves(game: Game) -> dict[int, Throw]:
    """What each legal action would add to the history."""
    moves = {}
    for action in game.legal_actions():
        trial = game_at(game.rules, position_of(game), Stream(0))
        trial.play(action)
        moves[action] = trial.history[0]
    return moves
