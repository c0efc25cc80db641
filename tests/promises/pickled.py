"""What users can pickle, and a digest of how each thing goes on afterwards.

`python -m tests.promises.pickled` writes the sample of the installed version, once for a release.
It uses public names alone.
"""

import gzip
import hashlib
import json
import pickle
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

import trefliki
from trefliki import Batch, Game, Positions, Record, Rules, State, arena, load_agent
from trefliki.solver import Solution, solve
from trefliki.train import Run, Sweep

SAMPLES = Path("tests/promises/samples")  # Relative, so that no pickle holds a private path.
RULES = Rules(2)
SMALL = Rules(2, pawns=2, tries=3)
ONE_PAWN = Rules(2, pawns=1)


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
        "batch": stepped(Batch(SMALL, 5, seed=2), 9),
        "positions": stepped(Batch(RULES, 5, seed=3), 20).positions,
        "solution": solve(ONE_PAWN),
    }


def agents():
    files = ("run-1", "value-run-1", "exported-1.safetensors", "own-run-2")
    loaded = {name: load_agent(name, seed=4) for name in ("random", "heuristic", "ppo", "master")}
    loaded |= {name: load_agent(SAMPLES / name) for name in files}
    loaded["function"] = load_agent(last_pawn, observation="board")
    loaded["object"] = load_agent(Runner())
    loaded["batch agent"] = BatchRunner()
    loaded["text"] = trefliki.text_agent(last_number)
    loaded["perfect"] = load_agent("perfect")
    loaded["value"] = trefliki.value_agent(by_steps, lookahead=1)
    loaded["response"] = arena.best_response("greedy", rules=ONE_PAWN)
    return loaded


def environments():
    starts = stepped(Batch(RULES, 4, seed=5), 20).positions
    own = {"observation": encode, "rewards": {"capture": 0.5, "loss": -2}, "starts": starts}
    mixed = [Runner(), last_pawn, "random"]
    vector = partial(gymnasium.make_vec, "Trefliki-v0", 3, players=2)
    made = {
        "aec": trefliki.env(players=3, max_cycles=60, render_mode="ansi"),
        "raw": trefliki.raw_env(players=2, **own),
        "parallel": trefliki.parallel_env(players=2, events=True),
        "single": gymnasium.make("Trefliki-v0", opponents=mixed, seat=1).unwrapped,
        "single ppo": gymnasium.make("Trefliki-v0", players=2, opponents="ppo").unwrapped,
        "shaped": trefliki.shaped(gymnasium.make("Trefliki-v0", players=2).unwrapped),
        "vector": vector(max_episode_steps=12),
        "same step": vector(autoreset_mode="SameStep", opponents=BatchRunner(), **own),
        "shaped vector": trefliki.shaped(vector()),
        "self-play": trefliki.self_play_env(3, players=3, events=True),
        "sb3": trefliki.sb3_vec_env(3, players=2, opponents=SAMPLES / "value-run-1"),
    }
    for env in made.values():
        env.seed(6) if hasattr(env, "step_wait") else None
        env.reset() if hasattr(env, "step_wait") else env.reset(seed=6)
        env_future(env, 12)
    return made | {"unused": trefliki.env(players=2)}


def results():
    match = {"rules": SMALL, "games": 40}
    return {
        "evaluation": arena.evaluate("greedy", "perfect", luck_adjusted="perfect", **match),
        "comparison": arena.compare("greedy", "runner", **match),
        "exam": arena.exam("greedy", 300),
        "standings": arena.tournament(["greedy", "random"], **match),
        "mixed": arena.tournament(["greedy", "random", "runner"], rules=Rules(3), mixed=True),
        "decisions": arena.collect("greedy", rules=SMALL, games=1, observation="board"),
        "analysis": arena.analyse(Record.of(played(Game(SMALL, seed=7), 30))),
        "run": Run.load(SAMPLES / "own-run-2"),
        "sweep": Sweep.load(SAMPLES / "sweep-1"),
    }


def env_future(env, steps):
    """What an environment shows and pays as it goes on, into its next episodes."""
    if hasattr(env, "possible_agents") and not env.agents:
        env.reset(seed=8)
    return [step(env) for _ in range(steps)]


def step(env):
    if hasattr(env, "agent_iter"):
        if not env.agents:
            env.reset()
        seen, reward, terminated, truncated, info = env.last()
        env.step(None if terminated or truncated else seen["action_mask"].argmax())
        return [seen, reward, terminated, truncated, info.get("events"), env.game.history[-3:]]
    if hasattr(env, "possible_agents"):
        if not env.agents:
            env.reset()
        return env.step(dict.fromkeys(env.agents, env.game.legal_actions()[0]))[:4]
    actions = env.unwrapped.action_masks().argmax(axis=-1)
    if hasattr(env, "step_wait"):
        return env.step(actions)[:3]
    *result, info = env.step(actions)
    if not hasattr(env, "num_envs") and result[2]:
        env.reset()
    return [*result, info.get("events")]


def future(name, thing):
    if name in ("rules", "state", "record"):
        return repr(thing)
    if isinstance(thing, Game):
        return played(thing, 1000).history
    if isinstance(thing, Batch):
        winners = thing.play_out()
        thing.reset()
        return [winners, thing.play_out(), thing.throws]
    if isinstance(thing, Positions):
        return [thing.observe(), load_agent("random").act_batch(thing)]
    if isinstance(thing, Solution):
        return thing.first_player_wins
    if hasattr(thing, "act"):
        game = Game({"perfect": SMALL, "response": ONE_PAWN}.get(name, RULES), seed=9)
        while game.winner is None:
            game.play(thing.act(game))
        return game.history
    if hasattr(thing, "reset"):
        return env_future(thing, 200)
    if isinstance(thing, arena.Decisions):
        return [thing.observation, thing.action, thing.result, thing.about]
    if isinstance(thing, Run):
        return [thing.steps, [point.win_rate for point in thing.curve]]
    if isinstance(thing, Sweep):
        return [setting.win_rates for setting in thing.settings]
    return json.loads(thing.to_json())


def digest(name, thing):
    def rounded(array):
        return np.round(np.asarray(array, float), 4).tolist()

    text = json.dumps(future(name, thing), default=rounded, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def write_sample():
    things = games() | agents() | environments() | results()
    sample = {name: (pickle.dumps(thing), digest(name, thing)) for name, thing in things.items()}
    release = trefliki.__version__.rpartition(".")[0]
    with gzip.open(SAMPLES / f"objects-{release}.pickle.gz", "xb") as file:
        pickle.dump(sample, file)


if __name__ == "__main__":
    from tests.promises import pickled  # So that the pickles name this module, and not __main__.

    pickled.write_sample()
