"""How well the exam agrees with real matches against its judge, and how often its intervals hold.

    python benchmarks/exam_agreement.py --players 4 --games 1200
    python benchmarks/exam_agreement.py --players 2 --pawns 2 --games 20000 --odd-agents

The last columns give the share of short exams whose interval holds the match's win rate. Each is
a random subset of the positions, of the size in the heading.
"""

import argparse
import warnings

import numpy as np

from trefliki import BatchAgent, Rules, load_agent
from trefliki.arena import evaluate, exam, exam_positions
from trefliki.arena.exams.choices import Choices
from trefliki.arena.exams.estimate import Estimator
from trefliki.errors import OtherRulesWarning

SEED = 2026
AGENTS = ("expert", "ppo", "heuristic", "greedy", "runner", "random")
SIZES = (1, 10, 50, 200, 2000)
REPEATS = 400


class Lapsing(BatchAgent):
    """Plays as a judge does, but for the worst move wherever `lapses(positions)` holds."""

    def __init__(self, name, judge, lapses):
        self.name = name
        self.judge = judge
        self.lapses = lapses

    def act_batch(self, positions):
        chances = self.judge.move_chances(positions)
        own = chances[np.arange(len(positions)), :, positions.players]
        own[self.lapses(positions)] *= -1
        return np.nan_to_num(own, nan=-2).argmax(axis=1)


def odd_agents(judge):
    """Their mistakes are rare and large, or gather in one part of the game."""

    def with_chance(chance):
        return lambda positions: positions.hashes % 1000 < 1000 * chance

    def mean_progress(positions):
        return positions.sides[:, 0].mean(axis=1)

    def lead(positions):
        return mean_progress(positions) - positions.sides[:, 1:].mean(axis=(1, 2))

    lapses = {
        "worst in 1%": with_chance(0.01),
        "worst in 10%": with_chance(0.1),
        "worst always": with_chance(1),
        "worst on sixes": lambda positions: positions.dice == 6,
        "worst early": lambda positions: mean_progress(positions) < 10,
        "worst late": lambda positions: mean_progress(positions) > 30,
        "worst ahead": lambda positions: lead(positions) > 5,
        "worst behind": lambda positions: lead(positions) < -5,
        "worst far ahead": lambda positions: lead(positions) > 15,
        "worst far behind": lambda positions: lead(positions) < -15,
    }
    return [Lapsing(name, judge, where) for name, where in lapses.items()]


def real_win_rate(agent, paper, games):
    """From the agent's own games, with the noise of the dice taken out."""
    judge = paper.judge.name
    options = {"rules": paper.positions.rules, "games": games, "seed": SEED}
    if paper.is_exact:
        return evaluate(agent, judge, **options).against_perfect
    return evaluate(agent, judge, **options, luck_adjusted=judge).luck_adjusted


def coverage(losses, paper, size, truth):
    rng = np.random.default_rng(SEED)
    every = Choices(paper.positions, paper.move_chances, paper.games)
    estimator = Estimator.of(every, paper.is_exact, may_forfeit=False)
    movers = paper.positions.players

    held = 0
    for _ in range(REPEATS):
        asked = rng.choice(len(paper), size, replace=False)
        loss = estimator.mean_loss(losses[asked], paper.games[asked], movers[asked])
        low, high = estimator.win_rate(loss).interval
        held += low <= truth <= high
    return held / REPEATS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--pawns", type=int, default=4)
    parser.add_argument("--tries", type=int, default=1)
    parser.add_argument("--preset", default="trefliki")
    parser.add_argument("--games", type=int, default=1200)
    parser.add_argument("--odd-agents", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", OtherRulesWarning)

    rules = Rules.preset(
        options.preset, players=options.players, pawns=options.pawns, tries=options.tries
    )
    paper = exam_positions(rules)
    agents = list(AGENTS)
    if options.odd_agents:
        agents += odd_agents(load_agent(paper.judge.name))

    print(f"Against {paper.judge.name}: match, exam, the exam's interval, coverage at {SIZES}")
    for agent in agents:
        graded = exam(agent, rules=rules)
        real = real_win_rate(agent, paper, options.games)
        reach = (real.interval[1] - real.interval[0]) / 2
        low, high = graded.interval
        shares = [coverage(graded.losses, paper, size, real.win_rate) for size in SIZES]
        print(
            f"{graded.agent.name:16} {real.win_rate:6.2%} ± {100 * reach:.2f}",
            f"{graded.win_rate:6.2%} ({low:6.2%} to {high:6.2%})",
            *(f"{share:6.1%}" for share in shares),
            sep="  ",
            flush=True,
        )


if __name__ == "__main__":
    main()
