"""What a user's own rewards, starts, loop, sampling and network cost, beside the plain forms."""

import time
from functools import partial

import numpy as np
import torch

import trefliki
from benchmarks.timing import race, timed
from benchmarks.workloads import PLAIN_PPO, WORKLOADS, choices, training_steps, vector_moves
from trefliki.arena import best_response, compare

RULES = trefliki.Rules(players=2)


class StockShape(torch.nn.Module):
    """The default scorer and critic, as a user would write them."""

    def __init__(self, observation_size: int) -> None:
        super().__init__()
        linear = torch.nn.Linear
        relu = torch.nn.ReLU
        self.scorer = torch.nn.Sequential(linear(32, 32), relu(), linear(32, 1))
        self.critic = torch.nn.Sequential(linear(222, 64), relu(), linear(64, 1))

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        blocks = observations[:, 190:].reshape(-1, 4, 32)
        seen = torch.cat((observations[:, :190], blocks.amax(dim=1)), dim=1)
        return self.scorer(blocks)[:, :, 0], self.critic(seen)[:, 0]


def tree(rounds: int) -> None:
    moves = [game.state for game in choices(RULES, 100)]
    turns = [trefliki.State(RULES, state.pawns, state.player) for state in moves]
    faces = [state.die for state in moves]
    actions = [state.legal_actions()[-1] for state in moves]
    positions = trefliki.Positions.of(turns)
    arrays = np.array(faces), np.array(actions)

    def batched() -> int:
        return len(positions.throw(arrays[0]).play(arrays[1]))

    def one_by_one() -> int:
        for turn, face, action in zip(turns, faces, actions, strict=True):
            turn.throw(face).play(action)
        return len(turns)

    runners = {f"Positions, {len(turns):,} at once": timed(batched), "State": timed(one_by_one)}
    race("A throw and a move", runners, rounds)


def own(rounds: int) -> None:
    runners = {
        "with events, rewards and starts": WORKLOADS["vector-own"](),
        "self_play_env": WORKLOADS["self-play"](),
        "collect, with baselines": WORKLOADS["collect"](),
    }
    plain = vector_moves()
    for name, runner in runners.items():
        race("Decisions", {name: runner, "the plain vector environment": plain}, rounds)


def sampling(rounds: int) -> None:
    sampled = {"sampled ppo": vector_moves(opponents="ppo@temperature=1")}
    race("Vector steps", sampled | {"ppo": WORKLOADS["vector-ppo"]()}, rounds)
    baselines = ["random", "runner", "greedy", "heuristic"]
    mixed = {"a mixture of the baselines": vector_moves(opponents=trefliki.mixture(baselines))}
    race("Vector steps", mixed | {name: vector_moves(opponents=name) for name in baselines}, rounds)

    print("The best response to ppo with two pawns (exploitability in points, and seconds)")
    respond = partial(best_response, rules=trefliki.Rules(2, pawns=2), progress=False)
    respond("greedy@epsilon=0.5")
    for temperature in (0, 0.5, 1, 2):
        began = time.perf_counter()
        points = 100 * respond(trefliki.load_agent("ppo", temperature=temperature)).exploitability
        print(f"  temperature {temperature:<4}{points:8.4f}{time.perf_counter() - began:6.1f}")


def network(rounds: int) -> None:
    runners = {
        "an own network of the stock shape": training_steps(
            PLAIN_PPO, **{"ppo.network": StockShape}
        ),
        "the stock network": training_steps(PLAIN_PPO),
    }
    race("Learner steps of PPO", runners, min(rounds, 3))


def pairing(rounds: int) -> None:
    print("The games that pairing saves in `compare`, against heuristic in 20,000 games (factor)")
    measure = partial(compare, rules=RULES, games=20_000)
    for a, b in (("greedy", "heuristic"), ("heuristic", "ppo"), ("ppo", "expert")):
        print(f"  {a} and {b}: {measure(a, b).pairing_gain:.2f}")
