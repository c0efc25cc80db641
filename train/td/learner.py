"""A value network that plays itself, and learns from the games or from a teacher."""

import itertools

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.agents.torch.turns import alongside
from trefliki.errors import ConfigError
from trefliki.game.positions import Positions
from trefliki.game.tree import from_stored_form, stored_form
from trefliki.rules.options import CHARACTERS, HOUSE_RULES, Rules
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config
from trefliki.train.networks.seeding import rng_for
from trefliki.train.networks.state import all_finite
from trefliki.train.td.distillation import distil, play_choices
from trefliki.train.td.self_play import openings, self_play
from trefliki.train.td.values import ValueModel


class TdLearner:
    """The `Learner` of `method = "td"`. A step is one throw."""

    def __init__(self, config: Config, start: AgentFile | None) -> None:
        self._config = config
        self._model = ValueModel(config, config.td.hidden, start)
        self._teacher = _teacher_of(config)
        # The games in progress, in groups of the same rules. The first has the run's own.
        self._games = _first_games(config)
        self.steps = 0

    def improve(self) -> dict[str, float]:
        rng = rng_for(self._config, "td", self.steps)
        learning_rate = self._config.learning_rate_at(self.steps)
        self._model.set_learning_rate(learning_rate)

        with alongside():
            if self._teacher is None:
                value_error = self._learn_from_games(rng)
            else:
                value_error = self._learn_from_teacher(self._teacher, rng)
        return {"train/learning_rate": learning_rate, "train/value_error": value_error}

    def _learn_from_games(self, rng: np.random.Generator) -> float:
        config = self._config
        judge = self._model.judge(config.thread_count())
        playing = [0]
        if len(self._games) > 1:  # The groups under other rules take turns, by lot.
            playing.append(int(rng.integers(1, len(self._games))))

        groups = []
        for group in playing:
            samples, self._games[group] = self_play(
                self._games[group],
                judge,
                throws=config.rollout,
                td_lambda=config.trace_decay,
                exploration=config.td.exploration,
                rng=rng,
            )
            groups.append(samples)
            self.steps += len(samples.turns)
        return self._model.learn(groups, config.batch_size, rng)

    def _learn_from_teacher(self, teacher: Judge, rng: np.random.Generator) -> float:
        config = self._config
        choices, self._games[0] = play_choices(
            self._games[0],
            self._model.judge(config.thread_count()),
            config.rollout,
            config.td.exploration,
            rng,
        )
        self.steps += config.rollout * config.games
        return distil(self._model, choices, teacher, config.batch_size, rng)

    def agent_file(self) -> AgentFile:
        return self._model.agent_file(self._config.td.lookahead)

    def is_finite(self) -> bool:
        return all_finite(self._model.network)

    def state(self) -> Saved:
        games = [stored_form(turns) for turns in self._games]
        return {"steps": self.steps, "games": games, **self._model.state()}

    def restore(self, state: Saved) -> None:
        self.steps = state["steps"]
        groups = zip(self._games, state["games"], strict=True)
        self._games = [from_stored_form(turns.rules, stored) for turns, stored in groups]
        self._model.restore(state)


def _teacher_of(config: Config) -> Judge | None:
    if config.td.teacher is None:
        return None
    if config.td.other_rules:
        raise ConfigError(
            "A teacher is only asked under the run's own rules, and this config has "
            f"td.other_rules = {config.td.other_rules}. Set td.other_rules=0."
        )
    teacher = load_judge(config.td.teacher, config.rules)
    teacher.prepare(config.rules)
    return teacher


def _first_games(config: Config) -> list[Positions]:
    rng = rng_for(config, "starters", 0)
    under_other_rules = int(config.games * config.td.other_rules)
    groups = [openings(config.rules, config.games - under_other_rules, rng)]
    if under_other_rules:
        groups += [openings(rules, under_other_rules, rng) for rules in _other_rules(config.rules)]
    return groups


def _other_rules(rules: Rules) -> list[Rules]:
    """Every mix of house rules at a table of this size, with a spread of seats and pawns."""
    seatings = itertools.cycle(itertools.combinations(CHARACTERS, rules.players))
    pawns = itertools.cycle((4, 3, 2, 4, 1))
    spread = []
    for values in itertools.product(*(rule["choices"] for rule in HOUSE_RULES.values())):
        house_rules = dict(zip(HOUSE_RULES, values, strict=True))
        spread.append(Rules(None, next(pawns), rules.characters, **house_rules))
        spread.append(Rules(None, next(pawns), next(seatings), **house_rules))
    return spread
