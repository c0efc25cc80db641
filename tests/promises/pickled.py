"""The values that users can pickle, and a digest of how each goes on afterwards.

`python -m tests.promises.pickled` writes the sample of the installed version, once for a release.
It uses public names alone.
"""

import gzip
import hashlib
import json
import pickle
from pathlib import Path

import numpy as np

import trefliki
from trefliki import Batch, Game, Positions, Record, Rules, State, arena, load_agent
from trefliki.solver import Solution, solve
from trefliki.train import Run, Sweep

SAMPLES = Path("tests/promises/samples")  # Relative, so that no pickle holds a private path.
RULES = Rules(2)
SMALL = Rules(2, pawns=2, tries=3)
ONE_PAWN = Rules(2, pawns=1)


# The samples of 0.2 and 0.3 also hold agents and environments, which name these six.


def last_pawn(observation):
    return observation["action_mask"].nonzero()[0][-1]


def last_number(prompt):
    return prompt.rpartition("\nMove ")[2][0]


def encode(positions):
    return positions.sides / 43


def by_steps(positions):
    weights = (positions.pawns + 2).sum(axis=2)
    return weights / weights.sum(axis=1, keepdims=True)


class Runner:
    def act(self, game):
        return game.legal_actions()[0]


class BatchRunner(trefliki.BatchAgent):
    def act_batch(self, positions):
        return positions.action_masks().argmax(axis=1)


def played(game, moves):
    for _ in range(moves):
        if game.winner is None:
            game.play(game.legal_actions()[-1])
    return game


def stepped(batch, moves):
    for _ in range(moves):
        batch.step(batch.action_masks().argmax(axis=1))
    return batch


def games():
    game = played(Game(Rules(3, tries=3), seed=1), 30)
    assert game.history  # Reading it fills a cache, which is pickled too.
    return {
        "rules": Rules.preset("maedn", characters=["Treflinka", "Rudolf"]),
        "state": State(SMALL).throw(2),
        "game": played(game, 5),
        "record": Record.of(game),
        "positions": stepped(Batch(RULES, 5, seed=3), 20).positions,
        "solution": solve(ONE_PAWN),
    }


def results():
    match = {"rules": SMALL, "games": 40}
    return {
        "evaluation": arena.evaluate("greedy", "perfect", luck_adjusted="perfect", **match),
        "comparison": arena.compare("greedy", "runner", **match),
        "exam": arena.exam("greedy", 300, games=40),
        "standings": arena.tournament(["greedy", "random"], **match),
        "mixed": arena.tournament(["greedy", "random", "runner"], rules=Rules(3), mixed=True),
        "decisions": arena.collect("greedy", rules=SMALL, games=1, observation="board"),
        "analysis": arena.analyse(Record.of(played(Game(SMALL, seed=7), 30))),
        "run": Run.load(SAMPLES / "own-run-2"),
        "sweep": Sweep.load(SAMPLES / "sweep-1"),
    }


def future(name, thing, later_keys):
    if name in ("rules", "state", "record"):
        return repr(thing)
    if isinstance(thing, Game):
        return played(thing, 1000).history
    if isinstance(thing, Positions):
        return [thing.observe(), load_agent("random").act_batch(thing)]
    if isinstance(thing, Solution):
        return thing.first_player_wins
    if isinstance(thing, arena.Decisions):
        return [thing.observation, thing.action, thing.result, thing.about]
    if isinstance(thing, Run):
        return [thing.steps, [point.win_rate for point in thing.curve]]
    if isinstance(thing, Sweep):
        return [setting.win_rates for setting in thing.settings]
    written = json.loads(thing.to_json())
    return {key: value for key, value in written.items() if key not in later_keys}


def digest(name, thing, later_keys=()):
    def rounded(array):
        return np.round(np.asarray(array, float), 4).tolist()

    text = json.dumps(future(name, thing, later_keys), default=rounded, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def write_sample():
    things = games() | results()
    sample = {name: (pickle.dumps(thing), digest(name, thing)) for name, thing in things.items()}
    release = trefliki.__version__.rpartition(".")[0]
    with gzip.open(SAMPLES / f"objects-{release}.pickle.gz", "xb") as file:
        pickle.dump(sample, file)


if __name__ == "__main__":
    from tests.promises import pickled  # So that the pickles name this module, and not __main__.

    pickled.write_sample()
