"""The settings of a training run. Each method adds sections of its own."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator
from pydantic.fields import FieldInfo

from trefliki.arena.options import MOST_GAMES
from trefliki.game.encoding import Encoding
from trefliki.game.options import Rules
from trefliki.support.user_code import is_import
from trefliki.train.keys import (
    NAMES_AGENTS,
    NAMES_CODE,
    AgentOrNone,
    Agents,
    Code,
    Count,
    Positive,
    Section,
    Share,
    Weight,
    Whole,
    key,
    lower,
    whole,
)
from trefliki.train.ppo.sections import PPO_KEYS, LeagueKeys, Ppo
from trefliki.train.td.sections import TD_KEYS, Td

_METHOD_KEYS = {"ppo": PPO_KEYS, "td": TD_KEYS}


def _whole_options(rules: Any) -> Any:
    return {name: whole(one) for name, one in rules.items()} if isinstance(rules, dict) else rules


class Selection(Section):
    against: Annotated[str, NAMES_AGENTS] = key("heuristic", "The opponent of the learning curve")
    games: Count = key(20_000, "For each point of the curve", le=MOST_GAMES)
    every: Count = key(1_000_000, "Steps")


class Config(Section):
    format_version: Literal[1] = key(1, "")
    method: Annotated[Literal["ppo", "td"], BeforeValidator(lower)] = key("ppo", 'Or `"td"`')
    seed: Whole = key(0, "Fixes the whole run, on one machine's CPU")
    steps: Count = key(5_000_000, "Rounded up to whole rollouts")
    rules: Annotated[Rules, BeforeValidator(_whole_options)] = key(Rules(), "")
    opponents: Agents = key(["heuristic"], "The pool's fixed [agents](agents.md), for `ppo`")
    starts: Code = key(None, "[Positions](own.md#your-own-starts) that training games begin from")
    start_from: AgentOrNone = key(None, "An agent of the same method. It sets the network's shape.")
    device: Annotated[str, BeforeValidator(lower)] = key("cpu", '`"auto"`, or any torch device')
    threads: Count = key(1, "For torch", le=1024)
    games: Count = key(1024, "Played side by side")
    rollout: Whole = key(32, "Steps in each game between two rounds of learning", ge=2)
    batch_size: Whole = key(2048, "Steps in one gradient step", ge=2)
    learning_rate: Positive = key(2e-3, "At the start")
    final_learning_rate: Weight = key(0.0, "At the end, reached in a straight line")
    trace_decay: Share = key(0.85, "The λ of GAE, or of TD(λ)")
    checkpoint_every: Count = key(1_000_000, "Steps")
    report_games: Count = key(20_000, "Against each baseline, at the end", le=MOST_GAMES)
    half_precision: bool = key(False, "Store our own networks' weights as float16")
    ppo: Ppo = Ppo()
    league: LeagueKeys = LeagueKeys()
    td: Td = Td()
    selection: Selection = Selection()

    def named_agents(self) -> dict[str, list[str] | str | None]:
        """Every key that names agents, by its dotted name."""
        return {name: value for name, one, value in keys_of(self) if NAMES_AGENTS in one.metadata}

    def agent_specs(self, but: str = "") -> list[str]:
        """Those of a method's own section come last, as checkpoints have them."""
        names = sorted(
            self.named_agents().items(), key=lambda item: item[0].split(".")[0] in _METHOD_KEYS
        )
        listed = (named or [] for name, named in names if name != but)
        return [spec for one in listed for spec in ([one] if isinstance(one, str) else one)]

    def code(self) -> list[Any]:
        """The user's own classes and functions, or their names."""
        own = [value for _, one, value in keys_of(self) if NAMES_CODE in one.metadata]
        return [one for one in (*own, *self.agent_specs()) if callable(one) or is_import(one)]

    def encoding(self) -> Encoding:
        """For the learner, and for any policy of the user's that it meets."""
        return Encoding(self.ppo.observation or "features")

    def changed(self, values: Mapping[str, Any]) -> "Config":
        """With other values, unchecked, by dotted key."""
        config = self
        for dotted, value in values.items():
            section, _, name = dotted.rpartition(".")
            update = getattr(config, section).model_copy(update={name: value}) if section else value
            config = config.model_copy(update={section or name: update})
        return config

    def renamed_agents(self, rename: Callable[[str], str]) -> dict[str, Any]:
        """Overrides that put another name or path in the place of each agent's."""
        return {
            name: rename(named) if isinstance(named, str) else list(map(rename, named))
            for name, named in self.named_agents().items()
            if named is not None
        }

    def idle_keys(self) -> list[str]:
        """The keys and tables that were changed, but belong to the other method."""
        idle = (
            name
            for method, names in _METHOD_KEYS.items()
            if method != self.method
            for name in names
        )
        return [name for name in idle if getattr(self, name) != Config.model_fields[name].default]

    def learning_rate_at(self, steps: int) -> float:
        """The schedule: a straight line from `learning_rate` to `final_learning_rate`."""
        done = min(steps / self.steps, 1)
        return self.learning_rate * (1 - done) + self.final_learning_rate * done


def keys_of(section: Section, prefix: str = "") -> Iterator[tuple[str, FieldInfo, Any]]:
    """Each key's dotted name, its declaration and its value."""
    for name, declared in type(section).model_fields.items():
        if isinstance(value := getattr(section, name), Section):
            yield from keys_of(value, f"{name}.")
        else:
            yield prefix + name, declared, value


def is_due(every: int, before: int, now: int) -> bool:
    """Whether a multiple of `every` steps was passed between two step counts."""
    return now // every > before // every
