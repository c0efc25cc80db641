"""The games of a judge that is known by its hash are played once, and kept in the user's cache.

There is one file for each judge and rules. It appears whole or not at all, so processes may write
it at the same time. One that is damaged, or whose judge has changed, is made anew.
"""

import hashlib
import json
import warnings
from pathlib import Path

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.arena.exams.choices import VERSION, Choices, play_games
from trefliki.arena.exams.exam_file import columns_of, in_asking_order, write_columns
from trefliki.errors import FolderError
from trefliki.rules.options import Rules, stored_options
from trefliki.storage.folders import cache_folder


def judges_choices(judge: Judge, rules: Rules, threads: int, progress: bool) -> Choices:
    """In their asking order: from the cache, or else from games that are played now."""
    if not judge.is_known_by_hash:  # An edit of a user's code might not show in a sample.
        return in_asking_order(columns_of(play_games(judge, rules, threads, progress)), rules)

    stamp = judge.sha256() or judge.name
    path = _path_of(judge, rules)
    kept = _kept(path, rules, stamp)
    if kept is not None:
        return kept

    columns = columns_of(play_games(judge, rules, threads, progress))
    try:
        write_columns(path, columns, stamp)
    except FolderError:
        warnings.warn(
            f"Cannot keep the judge's games in {path.parent}, so each exam plays them again. "
            "Set TREFLIKI_CACHE to a folder that can be written.",
            stacklevel=2,
        )
    return in_asking_order(columns, rules)


def _path_of(judge: Judge, rules: Rules) -> Path:
    about = json.dumps([judge.name, judge.lookahead, stored_options(rules)])
    digest = hashlib.sha256(about.encode()).hexdigest()[:16]
    return cache_folder() / "exams" / f"players{rules.players}-{digest}.v{VERSION}.npz"


def _kept(path: Path, rules: Rules, stamp: str) -> Choices | None:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            if stored["judge"] != stamp:
                return None
            return in_asking_order(stored, rules)
    except Exception:  # Damage fails a checksum, or else surfaces anywhere in NumPy or zipfile.
        return None
