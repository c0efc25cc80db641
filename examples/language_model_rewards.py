"""Prompts and a reward function for fine-tuning a language model, from `collect` and a judge.

The rows and `regret_reward` have the form that trainers for reinforcement fine-tuning take. A
stand-in for the model learns from them here, by comparing groups of its own answers, as in GRPO.
"""

import json
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

import trefliki
from trefliki.arena import collect, exam

RULES = trefliki.Rules(players=2)
ILLEGAL_REWARD = -1.0  # Below that of any legal move.
GROUP_SIZE = 8
LEARNING_RATE = 0.1


def make_rows(games):
    """A prompt for each decision, with the position and the judge's chances after each move."""
    decisions = collect("heuristic", rules=RULES, games=games, seed=0, judge="expert")
    rows = []
    for index, chances in enumerate(decisions.move_chances):
        state = decisions.positions.state(index)
        rows.append(
            {
                "prompt": trefliki.prompt_for(state),
                "position": {"pawns": state.pawns, "player": state.player, "die": state.die},
                "chances": np.nan_to_num(chances).tolist(),  # JSON has no NaN.
            }
        )
    return rows


def regret_reward(completions, position, chances, **other_columns):
    """For each completion, minus the winning chances that its move gives away."""
    rewards = []
    for completion, where, by_move in zip(completions, position, chances, strict=True):
        move = trefliki.read_move(completion, trefliki.State(RULES, **where))
        rewards.append(ILLEGAL_REWARD if move is None else by_move[move] - max(by_move))
    return rewards


class StandInModel:
    """It scores each listed move by a weight for each pair of neighbouring words in its line."""

    def __init__(self, rng):
        self.weights = defaultdict(float)
        self.rng = rng

    def __call__(self, prompt):
        completions, _, probs = self._policy(prompt)
        return completions[probs.argmax()]

    def learn(self, row):
        completions, features, probs = self._policy(row["prompt"])
        group = self.rng.choice(len(probs), GROUP_SIZE, p=probs)
        rewards = regret_reward(
            [completions[pick] for pick in group],
            position=[row["position"]] * GROUP_SIZE,
            chances=[row["chances"]] * GROUP_SIZE,
        )
        advantages = (rewards - np.mean(rewards)) / (np.std(rewards) + 0.01)

        # The advantages sum to 0, so only the picked moves' terms remain of the policy gradient.
        for pick, advantage in zip(group, advantages, strict=True):
            for feature in features[pick]:
                self.weights[feature] += LEARNING_RATE * advantage / GROUP_SIZE

    def _policy(self, prompt):
        moves = re.findall(r"^Move (\d): (.*)", prompt, re.MULTILINE)
        completions = [f"Answer: {number}" for number, _ in moves]
        features = [list(pairwise(re.findall(r"\w+", line))) for _, line in moves]
        logits = np.array([sum(self.weights[one] for one in own) for own in features])
        probs = np.exp(logits - logits.max())
        return completions, features, probs / probs.sum()


def report(title, model):
    result = exam(trefliki.text_agent(model), positions=1000)
    print(f"{title}: the best move in {result.best_share:.1%} of {result.positions:,} positions")


rows = make_rows(games=30)
Path("prompts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

rng = np.random.default_rng(0)
model = StandInModel(rng)
report("Before", model)
for index in rng.permutation(len(rows)):
    model.learn(rows[index])
report(f"After {len(rows):,} prompts", model)
