"""A record from its first move to its last: as a GIF, and in the terminal."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from PIL import Image
from rich.console import Console
from rich.live import Live
from rich.text import Text

from trefliki.errors import ArgumentError
from trefliki.game.game import Game
from trefliki.game.record import Record, waits_for_move
from trefliki.inputs.checks import whole_number
from trefliki.storage.files import PathLike, replacing, user_path
from trefliki.view.picture import picture
from trefliki.view.text import board_text
from trefliki.view.words import titles

MOST_FPS = 50  # Browsers slow a faster GIF down.
MOST_FRAMES = 2000  # Pillow holds every frame of a GIF in memory.
_LAST_FRAME_MS = 3000


class _Frame(NamedTuple):
    game: Game
    is_thrown: bool  # A record may end before the die that its game waits with.


def save_gif(record: Record, path: PathLike, fps: int) -> None:
    """Write a looping GIF with a frame for each move, which rests on the last."""
    frame_ms = round(1000 * _seconds_a_move(fps))
    path = user_path(path)
    if path.suffix.lower() != ".gif":
        raise ArgumentError(f"A replay is written as a GIF, so {path} must end in .gif.")
    moves = sum(throw.action is not None for throw in record.throws)
    if moves >= MOST_FRAMES:
        raise ArgumentError(
            f"A GIF holds up to {MOST_FRAMES:,} frames, and this record has {moves:,} moves. "
            "Replay it in the terminal."
        )

    frames = list(_frames(record))
    palette = _palette(frames)
    images = (
        picture(*frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames
    )
    first = next(images)
    durations = [frame_ms] * moves + [_LAST_FRAME_MS]
    with replacing(path) as scratch:
        first.save(scratch, "GIF", save_all=True, append_images=images, duration=durations, loop=0)


def show_replay(record: Record, fps: int) -> None:
    """Play the game on one board in a terminal. A pipe or a file gets every board at once."""
    pause = _seconds_a_move(fps)
    console = Console()
    console.print(Text(", ".join(titles(record.rules, record.names))), soft_wrap=True)
    if not console.is_interactive:
        for frame in _frames(record):
            console.print(Text("\n") + board_text(*frame), soft_wrap=True)
        return
    with Live(console=console, auto_refresh=False) as live:
        for frame in _frames(record):
            live.update(Text("\n") + board_text(*frame), refresh=True)
            time.sleep(pause)


def _frames(record: Record) -> Iterator[_Frame]:
    moves = sum(throw.action is not None for throw in record.throws)
    ends_thrown = waits_for_move(record) or record.winner is not None
    for made, game in enumerate(record.replay()):
        yield _Frame(game, made < moves or ends_thrown)


def _palette(frames: list[_Frame]) -> Image.Image:
    """With one palette for all frames, each stores only the pixels that changed."""
    samples = [picture(*frame) for frame in frames[:: len(frames) // 4 + 1]]
    width, height = samples[0].size
    sheet = Image.new("RGB", (width * len(samples), height))
    for place, sample in enumerate(samples):
        sheet.paste(sample, (place * width, 0))
    return sheet.quantize(127, Image.Quantize.FASTOCTREE)


def _seconds_a_move(fps: int) -> float:
    return 1 / whole_number("fps", fps, 1, MOST_FPS)
