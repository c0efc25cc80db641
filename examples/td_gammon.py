"""TD-Gammon's method: a value network learns by TD(λ) from the games that it plays against itself.

    python examples/td_gammon.py [--rollouts N]

It needs no exploration, since the dice do that. At the end the exam's exact answers show in which
phase of the game the network is still wrong.
"""

import argparse

import numpy as np
import torch
from torch import nn

import trefliki
from trefliki import Positions
from trefliki.arena import evaluate, exam, exam_positions

RULES = trefliki.Rules(players=2)
GAMES = 256  # Played side by side.
STEPS = 16  # Moves in each game between two rounds of learning.
LAMBDA = 0.7
LEARNING_RATE = 3e-3


class ValueNetwork(nn.Module):
    """From the board, as the player to throw sees it, to that player's chance of winning."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(190, 128), nn.ReLU(), nn.Linear(128, 1))

    def forward(self, positions):
        """(n, 2): the chances of players 0 and 1."""
        boards = torch.from_numpy(positions.observe("board"))
        throwers = torch.sigmoid(self.layers(boards)[:, 0])
        firsts = torch.where(torch.from_numpy(positions.players == 0), throwers, 1 - throwers)
        return torch.stack([firsts, 1 - firsts], dim=1)

    @torch.no_grad()
    def chances(self, positions):
        return self(positions).numpy()


def play(batch, agent):
    """Some moves in every game. Returns the afterstates, step by step."""
    afterstates = []
    for _ in range(STEPS):
        actions = agent.act_batch(batch)
        afterstates.append(batch.play(actions))
        batch.step(actions)
        batch.reset(batch.over)
    return afterstates


def lambda_returns(afterstates, agent):
    """A target for each afterstate but the last. A finished game's chances are its result."""
    values = [agent.chances(positions) for positions in afterstates]
    returns = [values[-1]]
    for step in reversed(range(STEPS - 1)):
        following = (1 - LAMBDA) * values[step + 1] + LAMBDA * returns[0]
        is_over = afterstates[step].over[:, None]
        returns.insert(0, np.where(is_over, values[step], following))
    return returns[:-1]


def train(rollouts):
    network = ValueNetwork()
    agent = trefliki.value_agent(network.chances)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, rollouts)
    batch = trefliki.Batch(RULES, GAMES, seed=0)

    for _ in range(rollouts):
        afterstates = play(batch, agent)
        turns = Positions.of(afterstates[:-1])
        targets = torch.from_numpy(np.concatenate(lambda_returns(afterstates, agent))).float()
        for minibatch in torch.randperm(len(turns)).chunk(4):
            predictions = network(turns[minibatch.numpy()])
            loss = nn.functional.mse_loss(predictions, targets[minibatch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        schedule.step()
    return agent


def print_errors_by_phase(agent):
    paper = exam_positions()
    positions = paper.positions
    movers_chances = agent.move_chances(positions)[np.arange(len(positions)), :, positions.players]
    errors = movers_chances - paper.move_chances  # NaN where a move is masked.

    most_at_home = (positions.pawns >= 40).sum(axis=2).max(axis=1)
    print("Leader's pawns at home  Positions  Value error (RMS)")
    for phase in np.unique(most_at_home):
        in_phase = most_at_home == phase
        error = np.sqrt(np.nanmean(errors[in_phase] ** 2))
        print(f"{phase:22} {in_phase.sum():10,} {error:18.2%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rollouts", type=int, default=2000)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    agent = train(arguments.rollouts)

    print(evaluate(agent, "heuristic", rules=RULES, games=10_000, seed=1))
    print(exam(agent))
    print_errors_by_phase(agent)


if __name__ == "__main__":
    main()
