"""Learning a value network by self-play."""

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.errors import ConfigError
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config
from trefliki.train.learner import all_finite, generator, restore_torch, torch_state
from trefliki.train.td.games import opening_turns, other_rules, play_lesson
from trefliki.train.td.teaching import learn_choices, play_choices
from trefliki.train.td.values import ValueLearning


class TdLearner:
    @staticmethod
    def kind(config: Config) -> str:
        return "value"

    def __init__(self, config: Config, start: AgentFile | None) -> None:
        self._config, self.steps, td = config, 0, config.td
        self._values = ValueLearning(config, td.hidden, start)
        if td.teacher and td.other_rules:
            raise ConfigError("A teacher is asked under the run's rules. Leave td.other_rules out.")
        self._teacher = None if td.teacher is None else load_judge(td.teacher, config.rules)
        if self._teacher:
            self._teacher.prepare(config.rules)
        others = int(config.games * td.other_rules)
        groups = [(config.rules, config.games - others)]
        groups += [(rules, others) for rules in other_rules(config.rules) if others]
        chance = generator(config, "starters", 0)
        self._games = [(rules, opening_turns(rules, games, chance)) for rules, games in groups]

    def improve(self) -> dict[str, float]:
        config, chance = self._config, generator(self._config, "td", self.steps)
        self._values.set_rate(rate := config.learning_rate_at(self.steps))
        error = self._from(self._teacher, chance) if self._teacher else self._from_games(chance)
        return {"train/learning_rate": rate, "train/value_error": error}

    def _from_games(self, chance: np.random.Generator) -> float:
        config, playing, judge = self._config, self._games[:1], self._values.judge()
        if len(self._games) > 1:
            playing.append(self._games[chance.integers(1, len(self._games))])
        ways = config.rollout, config.trace_decay, config.td.exploration
        lessons = [play_lesson(rules, turns, judge, *ways, chance) for rules, turns in playing]
        self.steps += sum(len(lesson.turns) for lesson in lessons)
        return self._values.learn(lessons, config.batch_size, chance)

    def _from(self, teacher: Judge, chance: np.random.Generator) -> float:
        config, judge, (rules, turns) = self._config, self._values.judge(), self._games[0]
        played = [
            play_choices(rules, turns, judge, config.td.exploration, chance)
            for _ in range(config.rollout)
        ]
        self.steps += config.rollout * len(turns)
        return learn_choices(self._values, rules, played, teacher, config.batch_size, chance)

    def agent_file(self) -> AgentFile:
        return self._values.agent_file(self._config.td.lookahead)

    def is_finite(self) -> bool:
        return all_finite(self._values.network)

    def state(self) -> Saved:
        games, values = [turns for _, turns in self._games], self._values
        return {
            "steps": self.steps,
            "games": games,
            **torch_state(values.network, values.optimiser),
        }

    def restore(self, state: Saved) -> None:
        self.steps = state["steps"]
        for (_, turns), stored in zip(self._games, state["games"], strict=True):
            turns[:] = stored
        restore_torch(self._values.network, self._values.optimiser, state)
