"""`trefliki replay`"""

from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.options import SavedGame, number
from trefliki.game.record import Record
from trefliki.inputs.messages import printable
from trefliki.view.screen import RENDER_FPS


def command(
    record: SavedGame,
    out: Annotated[Path | None, typer.Option(help="Write a GIF to this file instead.")] = None,
    fps: Annotated[int, number("Moves a second, from 1 to 50.")] = RENDER_FPS,
) -> None:
    """Show a saved game in the terminal, or write it as a GIF."""
    from trefliki.view.film import save_gif, show_replay

    if out is None:
        show_replay(Record.load(record), fps)
    else:
        save_gif(Record.load(record), out, fps)
        print(f"Wrote {printable(str(out), 1000)}")
