import copy
import io
import itertools

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import render_test
from PIL import Image

import trefliki
from trefliki import Game, Record, Rules
from trefliki.view.console import spell_plainly
from trefliki.view.film import save_gif
from trefliki.view.geometry import PATHS, TRACK, YARDS
from trefliki.view.picture import CELL, WIDTH, _figure, picture
from trefliki.view.tables import Summary
from trefliki.view.text import board_text

# Worked out on paper for each corner: the start, the last square of the track, the innermost home.
CELLS = [
    [(0, 4), (0, 5), (4, 5)],
    [(6, 0), (5, 0), (5, 4)],
    [(10, 6), (10, 5), (6, 5)],
    [(4, 10), (5, 10), (5, 6)],
]
SPREAD = Game(pawns=[[43, 39, 0, -1]] * 4, first=0, dice=[1])


@pytest.fixture(autouse=True)
def _no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("trefliki.view.screen.RENDER_FPS", 1000)


def test_every_path_is_a_walk_over_neighbouring_cells():
    assert len(set(TRACK)) == 40
    assert len({cell for cells in PATHS + YARDS for cell in cells}) == 40 + 16 + 16
    for path in PATHS:
        steps = {abs(x - u) + abs(y - v) for (x, y), (u, v) in itertools.pairwise(path)}
        assert steps == {1}


@pytest.mark.parametrize("corner", range(4))
def test_pawns_stand_on_their_squares_in_text_and_picture(corner):
    rows, frame = board_text(SPREAD).plain.split("\n")[1:], np.array(picture(SPREAD))
    sprite = np.array(_figure(corner))
    size, solid = len(sprite), sprite[:, :, 3] == 255
    for action, (column, row) in zip((2, 1, 0), CELLS[corner], strict=True):
        assert rows[row][4 * column : 4 * column + 4].strip() == f"{'TKMR'[corner]}{action}"
        left, top = (WIDTH // 2 + CELL * (at - 5) - size // 2 for at in (column, row))
        alike = frame[top : top + size, left : left + size][solid] == sprite[solid][:, :3]
        assert alike.mean() > 0.9


def test_pieces_differ_by_shape():
    outlines = [np.array(_figure(corner))[:, :, 3] > 128 for corner in range(4)]
    for one, other in itertools.combinations(outlines, 2):
        assert (one ^ other).sum() > 0.1 * one.sum()


def test_text_tells_the_last_move_and_whose_turn_it_is():
    game = Game(Rules(2), pawns=[[17, -1, -1, -1], [5, 0, -1, -1]], first=0, dice=[3, 2])
    game.play(0)
    assert board_text(game).plain.endswith(
        "Treflik threw 3: 17 to 20, capturing Mikołaj\nMikołaj to play a 2"
    )


def test_console_without_a_letter_gets_a_plain_one():
    stream = io.TextIOWrapper(io.BytesIO(), "ascii")
    spell_plainly(stream)
    print("Mikołaj \u2603", end="", file=stream, flush=True)
    assert stream.buffer.getvalue() == b"Mikolaj ?"


def test_table_is_aligned_and_names_stay_text_on_any_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "dumb")
    long_name = "<b> " + "x" * 96
    rows = [["[red]a[/] :star:", "1", ""], ["\u540d\u524d", "22", "won"], [long_name, "3", ""]]
    summary = Summary("Title", rows, ["Note"])
    lines = ["[red]a[/] :star:" + " " * 87 + "1", "\u540d\u524d" + " " * 98 + "22  won"]
    assert summary.text().split("\n") == ["Title", "", *lines, f"{long_name}   3", "", "Note"]
    assert "<b>" not in summary.html()


def test_pettingzoo_render_test():
    render_test(trefliki.env)


def test_record_video(tmp_path):
    env = gymnasium.make("Trefliki-v0", players=2, pawns=2, render_mode="rgb_array")
    with gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"), disable_logger=True) as env:
        info, over = env.reset(seed=0)[1], False
        while not over:
            _, _, over, _, info = env.step(info["action_mask"].argmax())
    [video] = tmp_path.glob("videos/*.mp4")
    assert video.stat().st_size > 10_000


def test_window_shows_the_picture_and_survives_a_copy_and_a_quit():
    import pygame

    env = gymnasium.make("Trefliki-v0", render_mode="human").unwrapped
    env.reset(seed=0)
    shown = pygame.surfarray.array3d(env._episodes.screen._window._window.get_surface()).swapaxes(
        0, 1
    )
    assert np.array_equal(shown, picture(env.game))
    assert copy.deepcopy(env).game.pawns == env.game.pawns
    pygame.quit()  # As another environment does when it closes.
    env.step(env.game.legal_actions()[0])
    shown = pygame.surfarray.array3d(env._episodes.screen._window._window.get_surface()).swapaxes(
        0, 1
    )
    assert np.array_equal(shown, picture(env.game))
    env.close()


def test_notebook_shows_the_board():
    assert np.array_equal(Image.open(io.BytesIO(SPREAD._repr_png_())), picture(SPREAD))


def test_gif_has_a_frame_for_each_move(positions, tmp_path):
    games = list(positions(Rules(2, pawns=1)))
    save_gif(Record.of(games[-1]), tmp_path / "game.gif", fps=4)
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == len(games)
        gif.seek(len(games) - 1)
        error = np.array(gif.convert("RGB"), int) - np.array(picture(games[-1]))
    assert np.abs(error).mean() < 5
