"""Off-policy evaluation: one policy's win rate from another's games, beside the exact answer.

Usage: python examples/off_policy_evaluation.py [GAMES]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import trefliki
from trefliki.arena import collect, exact_win_rate

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 32_000
RULES = trefliki.Rules(players=2, pawns=2)  # Small enough to know the truth.
BEHAVIOUR = "heuristic@epsilon=0.5"
TARGET = "heuristic@epsilon=0.1"
OPPONENT = "greedy"
BOARD_SIZE = 190  # An observation has the board first, and then the features of each move.


def logged_steps():
    """The episodes of player 0, with the probabilities that both policies give each action."""
    decisions = collect([BEHAVIOUR, OPPONENT], rules=RULES, games=GAMES, seed=0)
    transitions = decisions.transitions()
    steps = {name: array[transitions["player"] == 0] for name, array in transitions.items()}

    is_own = decisions.player == 0
    policies = {
        "behaviour": decisions.probabilities[is_own],
        "target": trefliki.load_agent(TARGET).probabilities(decisions.positions[is_own]),
    }
    # A player who never had a choice has one step, whose only action is a pass.
    is_choice = steps["mask"].sum(axis=1) > 1
    for name, probabilities in policies.items():
        steps[name] = steps["mask"].astype(float)
        steps[name][is_choice] = probabilities
    steps["win"] = (steps["reward"] > 0).astype(float)
    return steps


def importance_sampling(steps):
    """Each game counts by how much likelier the target is to make its moves (self-normalised)."""
    played = np.arange(len(steps["action"])), steps["action"]
    log_ratios = np.log(steps["target"][played] / steps["behaviour"][played])
    weights = np.exp(np.bincount(steps["game"], log_ratios))
    return np.average(steps["win"][steps["terminal"]], weights=weights)


def fitted_values(steps):
    """LSTD-Q: the linear action values that agree best with the target's Bellman equation."""
    boards = steps["observation"][:, :BOARD_SIZE]
    moves = steps["observation"][:, BOARD_SIZE:].reshape(len(boards), 4, -1)

    def features(probabilities):
        mean_move = np.einsum("na,naf->nf", probabilities, moves)
        return np.column_stack([boards, mean_move, np.ones(len(boards))])

    played = features(np.eye(4)[steps["action"]])
    on_target = features(steps["target"])
    following = np.roll(on_target, -1, axis=0) * ~steps["terminal"][:, None]
    ridge = np.eye(played.shape[1])
    weights = np.linalg.solve(played.T @ (played - following) + ridge, played.T @ steps["win"])

    is_first = np.roll(steps["terminal"], 1)
    return np.mean(on_target[is_first] @ weights)


def logged_win_rate(steps):
    return np.mean(steps["win"][steps["terminal"]])


truth = exact_win_rate(TARGET, OPPONENT, rules=RULES)
print(f"The exact win rate of {TARGET} against {OPPONENT} is {truth:.2%}.")

steps = logged_steps()
sizes = [GAMES // 2**halvings for halvings in range(7, -1, -1)]
figure = Figure(layout="constrained")
axes = figure.subplots()
for estimator in (importance_sampling, fitted_values, logged_win_rate):
    estimates = []
    for size in sizes:
        is_seen = steps["game"] < size
        estimates.append(estimator({name: array[is_seen] for name, array in steps.items()}))
    name = estimator.__name__.replace("_", " ")
    axes.semilogx(sizes, estimates, marker="o", label=name)
    print(f"{name}: {estimates[-1]:.2%} from {GAMES:,} games, {estimates[2]:.2%} from {sizes[2]:,}")

axes.axhline(truth, color="black", linestyle="--", label="exact")
axes.set(xlabel=f"Games of {BEHAVIOUR}", ylabel=f"Win rate of {TARGET}")
axes.legend()
figure.savefig("off_policy_evaluation.png")
