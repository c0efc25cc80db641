"""`collect`: agents' decisions as plain arrays, for learning offline."""

import json
import math
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.lineup import Lineup
from trefliki.agents.loading import load_judge
from trefliki.arena.entrants import enter
from trefliki.arena.match import MOST_GAMES, portions
from trefliki.arena.transcript import NO_CHOICE, Transcript
from trefliki.engine.engine import TAPE_ROOM, Engine, players_in
from trefliki.engine.rows import POSITION_COLUMNS
from trefliki.errors import AgentError, ResultsError
from trefliki.game.board import ACTIONS
from trefliki.game.dice import checked_seed, seed_key
from trefliki.game.encoding import Encoding
from trefliki.game.options import Rules, checked_rules, stored_options
from trefliki.game.positions import positions_in
from trefliki.game.rules import payoffs
from trefliki.game.starts import Starts
from trefliki.storage.files import PathLike, replacing, user_path
from trefliki.storage.versioned import from_json, header
from trefliki.support.arrays import Floats, Ints, Masks
from trefliki.support.checks import count_of
from trefliki.support.machine import machine_memory, refuse_beyond_memory
from trefliki.support.progress import progress_bar
from trefliki.version import __version__
from trefliki.view.tables import Summarised, Summary

_GAMES_AT_ONCE = 512
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Decisions(Summarised):
    """A row for each real choice, game by game and in the order of play."""

    observation: NDArray[Any]  # For the player who chose.
    mask: Masks
    action: Ints
    player: Ints
    game: Ints
    result: Floats  # That player's reward at the end of that game.
    about: dict[str, Any]  # The rules, the agents, the seed, the encoding and any judge.
    move_chances: Floats | None = None  # (n, 4): the chooser's, with NaN where masked.

    def __len__(self) -> int:
        return len(self.action)

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file, which `numpy.load` opens without pickle. `about` is JSON text."""
        arrays = {name: one for name, one in vars(self).items() if one is not None}
        arrays["about"] = np.array(json.dumps(header("decisions") | self.about))
        with replacing(user_path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Decisions":
        """Read what `save` wrote, if it fits in memory."""
        try:
            with np.load(user_path(path), allow_pickle=False) as stored:
                if sum(part.file_size for part in stored.zip.infolist()) > machine_memory():
                    raise ValueError("it is larger than this machine's memory")
                arrays = dict(stored)
            text = str(arrays.pop("about")).encode()
            return cls(**arrays, about=from_json(text, str(path), "decisions", dict, ResultsError))
        except ResultsError:
            raise
        except (
            OSError,
            ValueError,
            KeyError,
            TypeError,
            EOFError,
            MemoryError,
            zipfile.BadZipFile,
            zlib.error,
        ) as problem:
            raise ResultsError(
                f"Cannot read {path} as collected decisions: {problem}. Check the file."
            ) from None

    def _summary(self) -> Summary:
        arrays = {name: one for name, one in vars(self).items() if isinstance(one, np.ndarray)}
        rows = [[name, str(one.dtype), str(one.shape)] for name, one in arrays.items()]
        return Summary(f"{len(self):,} decisions from {self.about.get('games', 0):,} games", rows)


def collect(
    agents: AgentSpec,
    *,
    rules: Rules | None = None,
    games: int = 1000,
    seed: int = 0,
    judge: AgentSpec = None,
    observation: Any = "features",
    starts: Any = None,
    progress: bool = False,
) -> Decisions:
    """Play games, and keep every decision in which there was a choice.

    Args:
        agents: One for all players, or a list with one for each, in the players' order.
        judge: An agent that knows winning chances, which adds `move_chances`.

    The other arguments are those of `evaluate`. Each game has dice of its own.
    """
    rules, encoding = checked_rules(Rules() if rules is None else rules), Encoding.of(observation)
    games, seed, shape = (
        count_of("games", games, MOST_GAMES),
        checked_seed(seed),
        encoding.shape_under(rules),
    )
    specs = list(agents) if isinstance(agents, list | tuple) else [agents]
    if len(specs) not in (1, rules.players):
        raise AgentError(
            f"Give one agent for all, or {rules.players}: one a player, not {len(specs)}."
        )
    players, entrants = zip(*(enter(spec, rules, encoding) for spec in specs), strict=True)
    about = {"rules": stored_options(rules), "agents": list(map(asdict, entrants)), "games": games}
    about |= {"seed": seed, "observation": encoding.name, "version": __version__}
    if judge is not None:
        (judge := load_judge(judge, rules)).prepare(rules)
        about["judge"] = asdict(enter(judge, rules)[1])
    origin = None if starts is None else Starts(starts, rules)

    # First the positions, which are small. Then the large array can be made once, at its size.
    parts = []
    with progress_bar(f"{games:,} games", games, progress) as report:
        for numbers in portions(range(games), _GAMES_AT_ONCE):
            table = players * (rules.players // len(players))
            parts.append(choices_in(table, rules, seed_key(seed, "collect"), numbers, origin))
            if len(parts) == 1:
                each = len(parts[0][0]) * (encoding.dtype.itemsize * math.prod(shape) + 250)
                refuse_beyond_memory(games, each // len(numbers))
            report(numbers.stop)
    rows, actions, game, winners = map(np.concatenate, zip(*parts, strict=True))
    del parts
    positions = positions_in(rules, rows)
    seen = (
        np.empty((len(rows), *shape), encoding.dtype)
        if encoding.function
        else encoding.observe(positions)
    )
    chances = None if judge is None else np.empty((len(rows), ACTIONS), np.float32)
    for some in (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(rows), _ROWS_AT_ONCE)):
        if encoding.function:
            seen[some] = encoding.observe(positions[some])
        if chances is not None:
            chances[some] = judge.own_chances_after(positions[some])
    results = np.array([payoffs(winner, rules) for winner in range(rules.players)], np.float32)
    player, about = positions.players, json.loads(json.dumps(about))
    return Decisions(
        seen,
        positions.action_masks(),
        actions,
        player,
        game,
        results[winners, player],
        about,
        chances,
    )


def choices_in(
    players: Sequence[SeatedAgent],
    rules: Rules,
    key: int,
    numbers: range,
    starts: Starts | None = None,
) -> tuple[Ints, Ints, Ints, Ints]:
    """For each decision: its row, its action, its game's number and that game's winner."""
    engine = Engine(rules, len(numbers), room=TAPE_ROOM)
    games, lineup = engine.every_game, Lineup(engine)
    bits = engine.deal(games, np.full(len(games), key), games + numbers.start)[1]
    if starts:
        engine.place(games, starts.rows_for(bits))
    openings = engine.rows[:, :POSITION_COLUMNS].copy()
    lineup.seat(games, np.zeros_like(games), lineup.add_each(players))
    lineup.play_out()
    throws = Transcript.of(engine, openings)
    game, rows, actions = throws.part(throws.actions != NO_CHOICE)
    return rows, actions, game + numbers.start, players_in(engine.rows, rules)[game]
