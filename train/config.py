"""The settings of a training run. docs/training.md explains every key."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
)

from trefliki.game.rules import Rules, rules_from


def _whole(value: Any) -> Any:
    """TOML reads `1e6` as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _unless_none(value: Any) -> Any:
    """TOML has no word for nothing."""
    return None if _lower(value) == "none" else value


def _rules(value: Any) -> Rules:
    if isinstance(value, Rules):
        return value
    if not isinstance(value, dict):
        raise ValueError("it must be a table with the fields of Rules, such as players = 2")
    return rules_from({name: _whole(option) for name, option in value.items()})


Whole = Annotated[int, BeforeValidator(_whole), Field(ge=0, lt=2**63)]
Count = Annotated[Whole, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
AgentOrNone = Annotated[str | None, BeforeValidator(_unless_none)]
Widths = Annotated[list[Annotated[Count, Field(le=4096)]], Field(min_length=1, max_length=8)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Ppo(Section):
    scorer: Widths = [32]
    scorer_sees_board: bool = False
    scorer_sees_squares: bool = False
    critic: Widths = [64]
    epochs: Count = 2
    gamma: Share = 1.0
    clip_range: Positive = 0.2
    entropy_weight: Weight = 0.01
    value_weight: Weight = 0.5
    max_grad_norm: Positive = 0.5
    shaping: Weight = 0.0
    coach: AgentOrNone = None
    coach_weight: Positive = 10.0


class League(Section):
    snapshots: Annotated[Whole, Field(le=256)] = 0
    snapshot_every: Count = 1_000_000
    focus: Annotated[Weight, Field(le=32)] = 2.0


class Td(Section):
    hidden: Widths = [128, 32]
    exploration: Share = 0.05
    other_rules: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    lookahead: Annotated[Whole, Field(le=3)] = 1


class Selection(Section):
    against: str = "heuristic"
    games: Count = 20_000
    every: Count = 1_000_000


class Config(Section):
    format_version: Literal[1] = 1
    method: Annotated[Literal["ppo", "td"], BeforeValidator(_lower)] = "ppo"
    seed: Whole = 0
    steps: Count = 5_000_000
    rules: Annotated[Rules, PlainValidator(_rules), PlainSerializer(asdict)] = Rules()
    opponents: Annotated[list[str], BeforeValidator(_listed)] = ["heuristic"]
    start_from: AgentOrNone = None
    device: Annotated[str, BeforeValidator(_lower)] = "cpu"
    threads: Annotated[Count, Field(le=1024)] = 1
    games: Count = 1024
    rollout: Annotated[Count, Field(ge=2)] = 32
    batch_size: Annotated[Count, Field(ge=2)] = 2048
    learning_rate: Positive = 2e-3
    final_learning_rate: Weight = 0.0
    trace_decay: Share = 0.85
    checkpoint_every: Count = 1_000_000
    report_games: Count = 20_000
    half_precision: bool = False
    ppo: Ppo = Ppo()
    league: League = League()
    td: Td = Td()
    selection: Selection = Selection()

    def named_agents(self) -> dict[str, list[str] | str | None]:
        """Every key that names agents, by its dotted name."""
        return {
            "opponents": self.opponents,
            "start_from": self.start_from,
            "ppo.coach": self.ppo.coach,
            "selection.against": self.selection.against,
        }

    def agent_specs(self) -> set[str]:
        return {spec for named in self.named_agents().values() for spec in _listed(named) or ()}

    def renamed_agents(self, rename: Callable[[str], str]) -> dict[str, Any]:
        """Overrides that put another name or path in the place of each agent's."""
        return {
            key: rename(named) if isinstance(named, str) else list(map(rename, named))
            for key, named in self.named_agents().items()
            if named is not None
        }

    def idle_keys(self) -> list[str]:
        """The keys and tables that were changed, but belong to the other method."""
        keys = ("td",) if self.method == "ppo" else ("opponents", "ppo", "league")
        return [key for key in keys if getattr(self, key) != Config.model_fields[key].default]

    def learning_rate_at(self, steps: int) -> float:
        """The schedule: a straight line from `learning_rate` to `final_learning_rate`."""
        done = min(steps / self.steps, 1)
        return self.learning_rate * (1 - done) + self.final_learning_rate * done


def is_due(every: int, before: int, now: int) -> bool:
    """Whether a multiple of `every` steps was passed between two step counts."""
    return now // every > before // every
