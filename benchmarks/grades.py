"""How true the grade is, and what it costs.

python -m benchmarks.grades cost       # The default grades, and the CPU time of their games.
python -m benchmarks.grades coverage   # Against exact win rates, over many seeds.
python -m benchmarks.grades tables     # Three and four players, against long plain matches.
python -m benchmarks.grades stand-in   # The error of the judge that stands in for the table.
"""

import argparse
import time
import warnings

import numpy as np

from trefliki import BatchAgent, Rules, load_agent
from trefliki.agents.loading import load_judge, load_seated
from trefliki.arena import evaluate, exact_win_rate, exam, exam_positions
from trefliki.arena.exams.grade import STAND_IN, grader_of, played_grade, stand_in_grader
from trefliki.errors import OtherRulesWarning
from trefliki.solver import solve

AGENTS = ("random", "runner", "greedy", "heuristic", "ppo", "expert", "master")
OTHER_RULES = (
    Rules(2, pawns=3),
    Rules.preset("maedn", players=2, pawns=3, tries=3),
    Rules(characters=("Treflik", "Treflinka"), pawns=3),
)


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
        "worst always": with_chance(1),
        "worst on sixes": lambda positions: positions.dice == 6,
        "worst early": lambda positions: mean_progress(positions) < 10,
        "worst late": lambda positions: mean_progress(positions) > 30,
        "worst far ahead": lambda positions: lead(positions) > 15,
        "worst far behind": lambda positions: lead(positions) < -15,
    }
    return [Lapsing(name, judge, where) for name, where in lapses.items()]


def with_reach(rate):
    low, high = rate.interval
    return f"{rate.win_rate:7.3%} ({low:7.3%} to {high:7.3%})"


def cost():
    for players, agents in ((2, AGENTS), (3, ["ppo"]), (4, ["ppo"])):
        for agent in agents:
            exam(agent, 1, Rules(players), games=12)
            began = time.process_time()
            graded = exam(agent, 1, Rules(players), games=usual_games(Rules(players)))
            seconds = time.process_time() - began
            print(f"{players} players  {agent:10} {with_reach(graded)} {seconds:6.1f} s")


def usual_games(rules):
    return grader_of(rules, None).usual_games


def coverage(seeds=200):
    rules = Rules(2, pawns=2)
    print(f"Two pawns: the exact win rate, and the share of {seeds} seeds whose interval holds it")
    for agent in [*AGENTS[:5], *odd_agents(load_agent("perfect"))]:
        truth = exact_win_rate(agent, "perfect", rules=rules, progress=False)
        grades = [exam(agent, 1, rules, games=usual_games(rules), seed=at) for at in range(seeds)]
        held = np.mean([one.interval[0] <= truth <= one.interval[1] for one in grades])
        mean = np.mean([one.win_rate for one in grades])
        print(f"{grades[0].agent.name:18} {truth:7.3%}  mean {mean:7.3%} {held:6.1%}")


def tables(games=120_000):
    for players in (3, 4):
        for agent in ("greedy", "ppo"):
            rules = Rules(players)
            graded = exam(agent, 1, rules, games=usual_games(rules))
            plain = evaluate(agent, graded.against.name, rules=rules, games=games, seed=2026)
            print(f"{players} players  {agent:10} {with_reach(graded)}  plain {with_reach(plain)}")


def stand_in(deals=2500):
    print("Exam 1: the points given away in a decision, by the table and by the stand-in")
    paper = exam_positions()
    each = np.arange(len(paper))
    estimated = load_judge(STAND_IN, Rules(2)).own_chances_after(paper.positions)
    for agent in AGENTS[1:]:
        actions = load_agent(agent).act_batch(paper.positions)
        true, seen = (
            100 * np.mean(np.nanmax(chances, axis=1) - chances[each, actions])
            for chances in (paper.move_chances, estimated)
        )
        print(f"  {agent:10} {true:7.4f} {seen:7.4f}")

    for rules in OTHER_RULES:
        print(f"{rules}: the grade by the table, and by the stand-in")
        solve(rules)
        for name in AGENTS[:-1]:
            agent = load_seated(name).for_rules(rules)
            agent.prepare(rules)
            graders = grader_of(rules, "perfect"), stand_in_grader(rules)
            grades = [played_grade(agent, one, deals, 0, "raise", 2, False) for one in graders]
            print(f"  {name:10}", *map(with_reach, grades))


if __name__ == "__main__":
    parts = {"cost": cost, "coverage": coverage, "tables": tables, "stand-in": stand_in}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.grades")
    parser.add_argument("part", choices=parts)
    warnings.simplefilter("ignore", OtherRulesWarning)
    parts[parser.parse_args().part]()
