"""The settings of a training run. Each method adds sections of its own."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator
from pydantic.fields import FieldInfo

from trefliki.agents.agent import AgentSpec
from trefliki.agents.naming import file_named, import_named
from trefliki.arena.options import MOST_GAMES
from trefliki.game.encoding import Encoding
from trefliki.inputs.checks import int_if_whole
from trefliki.inputs.labels import label, numbered
from trefliki.rules.deciders import BASELINES
from trefliki.rules.options import Rules
from trefliki.system.threads import thread_count
from trefliki.train.keys import (
    NAMES_AGENTS,
    NAMES_CODE,
    AgentOrNone,
    Agents,
    AnyAgent,
    Code,
    Count,
    Positive,
    Section,
    Share,
    Threads,
    Weight,
    Whole,
    key,
    lower,
    stands_for_object,
)
from trefliki.train.ppo.sections import PPO_KEYS, LeagueKeys, Ppo
from trefliki.train.td.sections import TD_KEYS, Td

FORMAT_VERSION = 1
_METHOD_KEYS = {"ppo": PPO_KEYS, "td": TD_KEYS}


def _with_whole_numbers(rules: Any) -> Any:
    if not isinstance(rules, dict):
        return rules
    return {name: int_if_whole(value) for name, value in rules.items()}


class Selection(Section):
    """The matches that measure the learner as it goes."""

    against: Annotated[AnyAgent, NAMES_AGENTS] = key(
        "heuristic", "The opponent that the learning curve is measured against"
    )
    games: Count = key(20_000, "The games behind each point of the curve", le=MOST_GAMES)
    every: Count = key(1_000_000, "The steps between two points of the curve")
    keep: bool = key(True, "Keep the agent of every point, and not only the selected one")


class Config(Section):
    """Every key of a run. `load_config` makes one from a file, a recipe's name or a dict."""

    format_version: Whole = key(FORMAT_VERSION, "The version of this format")
    method: Annotated[Literal["ppo", "td"], BeforeValidator(lower)] = key(
        "ppo", '`"ppo"` learns a policy, and `"td"` an afterstate value function'
    )
    seed: Whole = key(0, "Fixes the whole run, on one machine's CPU")
    steps: Count = key(5_000_000, "The length of the run, rounded up to whole rollouts")
    rules: Annotated[Rules, BeforeValidator(_with_whole_numbers)] = key(
        Rules(), "The game that is learnt"
    )
    opponents: Agents = key(["heuristic"], "The fixed agents that `ppo` plays against")
    starts: Code = key(None, "The positions that `ppo`'s training games begin from")
    start_from: AgentOrNone = key(
        None, "An agent of the same method, whose network's shape and weights the run begins with"
    )
    device: Annotated[str, BeforeValidator(lower)] = key(
        "cpu", 'Where torch computes: any torch device, or `"auto"` for CUDA if there is one'
    )
    threads: Threads = key(None, "The most cores that the run uses. By default it has them all.")
    games: Count = key(1024, "The games that are played side by side (`num_envs`)")
    rollout: Whole = key(32, "The steps in each game between two updates (`num_steps`)", ge=2)
    batch_size: Whole = key(2048, "The steps in one minibatch", ge=2)
    learning_rate: Positive = key(2e-3, "Adam's learning rate at the start")
    final_learning_rate: Weight = key(0.0, "The rate at the end, reached in a straight line")
    trace_decay: Share = key(0.85, "The λ of GAE (`gae_lambda`) and of TD(λ), wherever they serve")
    checkpoint_every: Count = key(1_000_000, "The steps between two checkpoints")
    report_games: Count = key(
        20_000, "The games against each baseline and opponent at the end of the run", le=MOST_GAMES
    )
    half_precision: bool = key(False, "Store the built-in networks' weights as float16")
    ppo: Ppo = Ppo()
    league: LeagueKeys = LeagueKeys()
    td: Td = Td()
    selection: Selection = Selection()

    def thread_count(self) -> int:
        """The cores that the run's work outside torch may use."""
        cores = thread_count(None)
        return min(self.threads or cores, cores)

    def encoding(self) -> Encoding:
        """For the learner, and for any policy of the user's that it meets."""
        return Encoding(self.ppo.observation)

    def learning_rate_at(self, steps: int) -> float:
        """The schedule: a straight line from `learning_rate` to `final_learning_rate`."""
        done = min(steps / self.steps, 1)
        return self.learning_rate * (1 - done) + self.final_learning_rate * done

    def named_agents(self) -> dict[str, Any]:
        """The values of the keys that name agents, by dotted key."""
        return self._marked(NAMES_AGENTS)

    def agents(self) -> dict[str, AgentSpec]:
        """Every agent that the config names, by its dotted key and its place in a list."""
        named = self.named_agents()
        # A method's own section comes last, as in the digests of a checkpoint.
        keys = sorted(named, key=lambda name: name.split(".")[0] in _METHOD_KEYS)

        agents: dict[str, AgentSpec] = {}
        for name in keys:
            if isinstance(named[name], list):
                agents |= {f"{name}[{place}]": one for place, one in enumerate(named[name])}
            elif named[name] is not None:
                agents[name] = named[name]
        return agents

    def named_code(self) -> dict[str, Any]:
        """The values of the keys that may name the user's code, by dotted key."""
        return self._marked(NAMES_CODE)

    def own_things(self) -> dict[str, Any]:
        """What the user gave as an object or as a `"module:name"`, keyed as in `agents`."""
        return {
            name: value
            for name, value in (self.named_code() | self.agents()).items()
            if import_named(value) or not isinstance(value, str | None)
        }

    def final_opponents(self) -> dict[str, AgentSpec]:
        """Whom the finished agent is measured against, by the names that `Run.results` has."""
        trained_against = self.opponents if self.method == "ppo" else []
        specs = [*BASELINES, self.selection.against, *trained_against]
        return dict(zip(numbered(specs, list(map(label, specs))), specs, strict=True))

    def selection_name(self) -> str:
        """That of `selection.against` among them."""
        specs = [*BASELINES, self.selection.against]
        return numbered(specs, list(map(label, specs)))[-1]

    def changed(self, values: Mapping[str, Any]) -> "Config":
        """A copy with other values, by dotted key. They are not checked."""
        config = self
        for dotted, value in values.items():
            section, _, name = dotted.rpartition(".")
            if section:
                table = getattr(config, section).model_copy(update={name: value})
                config = config.model_copy(update={section: table})
            else:
                config = config.model_copy(update={name: value})
        return config

    def with_agents(self, change: Callable[[AgentSpec], AgentSpec]) -> "Config":
        """A copy with another agent in the place of each."""
        changed = {}
        for name, value in self.named_agents().items():
            if value is not None:
                changed[name] = (
                    list(map(change, value)) if isinstance(value, list) else change(value)
                )
        return self.changed(changed)

    def with_files(self, move: Callable[[str], str]) -> "Config":
        """A copy with another path for each agent file, and the same options after it."""

        def moved(spec: AgentSpec) -> AgentSpec:
            file = file_named(spec)
            return (
                spec if file is None or stands_for_object(spec) else move(file) + spec[len(file) :]
            )

        return self.with_agents(moved)

    def _marked(self, mark: str) -> dict[str, Any]:
        return {name: value for name, field, value in keys_of(self) if mark in field.metadata}


def keys_of(section: Section, prefix: str = "") -> Iterator[tuple[str, FieldInfo, Any]]:
    """Each key's dotted name, its declaration and its value."""
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from keys_of(value, f"{name}.")
        else:
            yield prefix + name, field, value


def is_due(every: int, before: int, now: int) -> bool:
    """Whether a multiple of `every` steps was passed between two step counts."""
    return now // every > before // every
