"""Writing the games of a match as records."""

from pathlib import Path

import numpy as np

from trefliki.arena.match import Deals
from trefliki.arena.transcript import NO_CHOICE, Transcript
from trefliki.errors import FolderError
from trefliki.game.dice import Stream, first_counter
from trefliki.game.game import Game
from trefliki.game.record import Record


def refuse_saved_games(folder: Path) -> None:
    if any(folder.glob("game-*.json")):
        raise FolderError(f"{folder} already holds saved games. Choose another folder.")


def save_games(deals: Deals, transcript: Transcript, folder: Path) -> None:
    match = deals.match
    players = match.rules.players
    chosen = transcript.part(transcript.actions != NO_CHOICE)
    choices = iter(chosen.actions.tolist())
    for number, first, seat in np.stack([deals.numbers, deals.firsts, deals.seats], 1).tolist():
        game = Game(match.rules, Stream(first_counter(match.key, number)), first=first)
        while legal := game.legal_actions():
            game.play(next(choices) if len(legal) > 1 else legal[0])
        names = [(match.agent if at == seat else match.against).name for at in range(players)]
        Record.of(game, names).save(folder / f"game-{number * players + seat + 1:06}.json")
