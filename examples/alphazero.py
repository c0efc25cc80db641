"""AlphaZero with dice: a batched tree search with chance nodes, for two to four players.

    python examples/alphazero.py [--players N] [--steps N]

Three things set it apart from the search for Go or chess:

- A move leads to a chance node. All six faces are expanded together and averaged, because one
  sampled throw would drown the small difference between two moves.
- A player may move twice running, and there may be four players. So a value is a vector with
  everybody's chances, and each mover maximises their own. No sign is ever flipped.
- A game's result is mostly luck, so the value learns from the search's value in its place.
"""

import argparse

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import nn

import trefliki
from trefliki import Positions
from trefliki.arena import exam

ACTIONS = 4
FACES = 6
GAMES = 256  # Played side by side.
SIMULATIONS = 3  # For each move in self-play.
EXPLORATION = 0.1  # PUCT's constant, on the scale of winning chances.
TEMPERATURE = 0.005  # A move that is worse by this much gets 1/e of the weight.
LEARNING_RATE = 2e-3
BUDGETS = (0, 1, 2, 4, 8, 16, 32)  # The simulations with which the trained network is graded.


def legal_masks(positions):
    """(n, 4). After an unusable throw, and in a finished game, action 0 stands for passing."""
    masks = positions.action_masks().astype(bool)
    masks[:, 0] |= positions.dice == 0
    return masks


def after_moves(positions, actions):
    """`positions.play(actions)`, where some of them pass."""
    moving = np.flatnonzero(positions.dice > 0)
    passing = np.flatnonzero(positions.dice == 0)
    joined = Positions.of([positions[moving].play(actions[moving]), positions[passing]])
    return joined[np.argsort(np.concatenate([moving, passing]))]


class Network(nn.Module):
    """A policy over the four actions, and each player's winning chances."""

    def __init__(self, players):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(318, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU())
        self.policy_head = nn.Linear(64, ACTIONS)
        self.value_head = nn.Linear(64, players)

    def forward(self, positions):
        """The logits of both, the second in the players' order."""
        hidden = self.body(torch.from_numpy(positions.observe()))
        is_masked = torch.from_numpy(~legal_masks(positions))
        policy_logits = self.policy_head(hidden).masked_fill(is_masked, -1e9)

        # The network sees the table from the mover's seat.
        players = positions.rules.players
        seats = (np.arange(players) - positions.players[:, None]) % players
        return policy_logits, self.value_head(hidden).gather(1, torch.from_numpy(seats))

    @torch.no_grad()
    def priors_and_values(self, positions):
        priors, values = (logits.softmax(dim=1).numpy() for logits in self(positions))
        over = positions.over
        values[over] = positions.returns[over] > 0
        return priors, values


class Search:
    """One tree for each root. Their nodes are positions after a throw, in one set of arrays."""

    def __init__(self, network, roots, simulations):
        self.network = network
        self.roots = np.arange(len(roots))
        nodes = len(roots) * (1 + FACES * simulations)
        self.movers = np.zeros(nodes, int)
        self.masks = np.zeros((nodes, ACTIONS), bool)
        self.priors = np.zeros((nodes, ACTIONS))
        self.values = np.zeros((nodes, roots.rules.players))
        self.q_values = np.zeros((nodes, ACTIONS, roots.rules.players))
        self.visits = np.zeros((nodes, ACTIONS), int)
        self.children = np.zeros((nodes, ACTIONS), int)  # The first of the six faces' nodes.

        self.positions = roots[:0]
        self.add_nodes(roots)
        for _ in range(simulations):
            path, leaves, actions = self.descend()
            self.expand(leaves, actions)
            self.back_up(path)

    def add_nodes(self, positions):
        nodes = slice(len(self.positions), len(self.positions) + len(positions))
        self.positions = Positions.of([self.positions, positions])
        self.movers[nodes] = positions.players
        self.masks[nodes] = legal_masks(positions)
        self.priors[nodes], self.values[nodes] = self.network.priors_and_values(positions)
        self.q_values[nodes] = self.values[nodes, None]  # Until a move has been tried.

    def descend(self):
        """The nodes and actions on each level, and the untried move at which each tree stopped."""
        path = []
        leaves = np.zeros_like(self.roots)
        last_actions = np.zeros_like(self.roots)
        trees = self.roots
        nodes = self.roots
        while len(trees):
            actions = self.select(nodes, at_root=not path)
            path.append((nodes, actions))
            leaves[trees] = nodes
            last_actions[trees] = actions

            visits = self.visits[nodes, actions]
            faces = visits % FACES  # A chance node gives each face its turn.
            trees = trees[visits > 0]
            nodes = (self.children[nodes, actions] + faces)[visits > 0]
        return path, leaves, last_actions

    def select(self, nodes, at_root):
        """By PUCT, except that a root tries every move once."""
        visits = self.visits[nodes]
        bonus = self.priors[nodes] * np.sqrt(1 + visits.sum(axis=1, keepdims=True)) / (1 + visits)
        scores = self.movers_q_values(nodes) + EXPLORATION * bonus
        if at_root:
            scores += visits == 0
        return np.where(self.masks[nodes], scores, -np.inf).argmax(axis=1)

    def expand(self, nodes, actions):
        afterstates = after_moves(self.positions[nodes], actions)
        faces = np.tile(np.arange(1, FACES + 1), len(nodes))
        self.children[nodes, actions] = len(self.positions) + FACES * self.roots
        self.add_nodes(afterstates[self.roots.repeat(FACES)].throw(faces))

    def back_up(self, path):
        for nodes, actions in reversed(path):
            children = self.children[nodes, actions, None] + np.arange(FACES)
            self.q_values[nodes, actions] = self.values[children].mean(axis=1)
            self.visits[nodes, actions] += 1
            self.values[nodes] = np.einsum("na,nap->np", self.policy(nodes), self.q_values[nodes])

    def movers_q_values(self, nodes):
        return self.q_values[nodes, :, self.movers[nodes]]

    def policy(self, nodes):
        """The improved policy: a softmax of the tried moves' values. Without any, the prior."""
        is_tried = self.visits[nodes] > 0
        if not is_tried.any():
            return self.priors[nodes]
        logits = np.where(is_tried, self.movers_q_values(nodes) / TEMPERATURE, -np.inf)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)


class AlphaZero(trefliki.BatchAgent):
    def __init__(self, network, simulations):
        self.network = network
        self.simulations = simulations

    def act_batch(self, positions):
        actions = []
        for start in range(0, len(positions), GAMES):  # The trees of a whole exam would not fit.
            search = Search(self.network, positions[start : start + GAMES], self.simulations)
            actions.append(search.policy(search.roots).argmax(axis=1))
        return np.concatenate(actions)


def train(rules, steps):
    """Each step is a throw and a move in every game, and one update on those positions."""
    network = Network(rules.players)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
    rng = np.random.default_rng(0)
    empty_board = np.full((rules.players, rules.pawns), -1)
    new_games = Positions.from_arrays(rules, empty_board, players=np.zeros(GAMES, int))

    turns = new_games
    for _ in range(steps):
        positions = turns.throw(rng.integers(1, FACES + 1, GAMES))
        search = Search(network, positions, SIMULATIONS)
        policy = search.policy(search.roots)

        policy_logits, value_logits = network(positions)
        values = search.values[search.roots]
        policy_loss = nn.functional.cross_entropy(policy_logits, torch.tensor(policy).float())
        value_loss = nn.functional.cross_entropy(value_logits, torch.tensor(values).float())
        optimizer.zero_grad()
        (value_loss + 0.02 * policy_loss).backward()
        optimizer.step()
        schedule.step()

        turns = after_moves(positions, policy.argmax(axis=1))
        turns = Positions.of([turns[~turns.over], new_games[turns.over]])
    return network


def plot(grades, path):
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    labels = [str(budget) for budget in grades]
    lows, highs = 100 * np.array([grade.interval for grade in grades.values()]).T
    axes.plot(labels, [100 * grade.win_rate for grade in grades.values()], marker="o")
    axes.fill_between(labels, lows, highs, alpha=0.2)
    axes.set(xlabel="Simulations a move", ylabel="Grade (%, with 95% interval)")
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--steps", type=int, default=6000)
    parser.add_argument("--games", type=int, default=1200, help="For each grade.")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    rules = trefliki.Rules(players=arguments.players)
    network = train(rules, arguments.steps)

    grades = {}
    for budget in BUDGETS:
        grade = exam(AlphaZero(network, budget), 100, rules, games=arguments.games)
        low, high = grade.interval
        print(f"{budget:3} simulations: {grade.win_rate:.1%} ({low:.1%} to {high:.1%})", flush=True)
        grades[budget] = grade
    plot(grades, "alphazero.png")


if __name__ == "__main__":
    main()
