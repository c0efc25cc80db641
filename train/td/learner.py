"""Learning a value network by self-play."""

import numpy as np

from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_judge
from trefliki.agents.networks.agent_file import AgentFile
from trefliki.errors import ConfigError
from trefliki.game.tree import from_stored_form, stored_form
from trefliki.train.checkpoint import Saved
from trefliki.train.config import Config
from trefliki.train.learner import all_finite, generator, restore_torch, torch_state
from trefliki.train.td.games import openings, other_rules, self_play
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
        self._games = [openings(rules, games, chance) for rules, games in groups]

    def improve(self) -> dict[str, float]:
        config, chance = self._config, generator(self._config, "td", self.steps)
        self._values.set_rate(rate := config.learning_rate_at(self.steps))
        error = self._from(self._teacher, chance) if self._teacher else self._from_games(chance)
        return {"train/learning_rate": rate, "train/value_error": error}

    def _from_games(self, chance: np.random.Generator) -> float:
        config, playing, judge = self._config, [0], self._values.judge()
        if len(self._games) > 1:
            playing.append(int(chance.integers(1, len(self._games))))
        ways = config.rollout, config.trace_decay, config.td.exploration
        lessons = []
        for group in playing:
            samples, self._games[group] = self_play(self._games[group], judge, *ways, chance)
            lessons.append(samples)
        self.steps += sum(len(lesson.turns) for lesson in lessons)
        return self._values.learn(lessons, config.batch_size, chance)

    def _from(self, teacher: Judge, chance: np.random.Generator) -> float:
        config, judge, played = self._config, self._values.judge(), []
        for _ in range(config.rollout):
            choices, self._games[0] = play_choices(
                self._games[0], judge, config.td.exploration, chance
            )
            played.append(choices)
        self.steps += config.rollout * len(self._games[0])
        return learn_choices(self._values, played, teacher, config.batch_size, chance)

    def agent_file(self) -> AgentFile:
        return self._values.agent_file(self._config.td.lookahead)

    def is_finite(self) -> bool:
        return all_finite(self._values.network)

    def state(self) -> Saved:
        games, values = [stored_form(turns) for turns in self._games], self._values
        return {
            "steps": self.steps,
            "games": games,
            **torch_state(values.network, values.optimiser),
        }

    def restore(self, state: Saved) -> None:
        self.steps = state["steps"]
        groups = zip(self._games, state["games"], strict=True)
        self._games = [from_stored_form(turns.rules, stored) for turns, stored in groups]
        restore_torch(self._values.network, self._values.optimiser, state)
