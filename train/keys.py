"""The kinds of value that a config holds."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
)

from trefliki.game.positions import Positions
from trefliki.game.rewards import checked_rewards
from trefliki.game.starts import Starts
from trefliki.inputs.checks import int_if_whole
from trefliki.inputs.identity import label
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import name_of

_LARGEST = 1e30  # Torch works in 32 bits.

# Marks for keys. What they name is checked for changes, and travels with a sweep to its workers.
NAMES_CODE = "names code"
NAMES_AGENTS = "names agents"


class Section(BaseModel):
    """A table of a config."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def key(default: Any, description: str, **limits: Any) -> Any:
    """Declare a key. It also needs a row in docs/training.md, and a value in the test of keys."""
    return Field(default, description=description, **limits)


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _unless_none(value: Any) -> Any:
    """TOML has no word for nothing, so the text "none" stands for it."""
    return None if isinstance(value, str) and lower(value) == "none" else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _checked_agent_name(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(
            f"a config holds an agent's name, not {shown(value)}. Give a built-in name, a path, or "
            'a "module:name" such as "__main__:act"'
        )
    return value


def _checked_code(value: Any) -> Any:
    if not (value is None or isinstance(value, str | Positions) or callable(value)):
        raise ValueError(f'it must be a "module:name", not {shown(value)}')
    return _unless_none(value)


def _features_unless_given(value: Any) -> Any:
    return "features" if value is None else value


def code_name(value: Any) -> str | None:
    """What configs are compared by. Their fingerprints tell things of one name apart."""
    if value is None:
        return None
    if isinstance(value, Positions):
        return f"<positions {Starts(value, value.rules).fingerprint()}>"
    name, _, _ = name_of(value).partition(" <")  # It may have been read as `described` wrote it.
    return name


def described(value: Any) -> str | None:
    """For a run's config.toml, where a partial or an object must not pass for its bare name."""
    has_arguments = isinstance(value, partial) or not hasattr(value, "__qualname__")
    if callable(value) and has_arguments:
        return f"{code_name(value)} <{label(value, short=True)}>"
    return code_name(value)


def is_description(value: Any) -> bool:
    """Whether a text only tells of what a run was given in Python, and so cannot be imported."""
    return isinstance(value, str) and "<" in value


def _checked_weights(value: Any) -> dict[str, float] | None:
    weights = _unless_none(value)
    if not (weights is None or isinstance(weights, Mapping)):
        raise ValueError(
            f"{shown(value)} is not a table of weights. Give each event a key of its own, "
            "such as ppo.rewards.capture=0.1"
        )
    return checked_rewards(weights)


Whole = Annotated[int, BeforeValidator(int_if_whole), Field(ge=0, lt=2**63)]
Count = Annotated[Whole, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=_LARGEST)]
Weight = Annotated[float, Field(ge=0, le=_LARGEST)]
Widths = Annotated[list[Annotated[Count, Field(le=4096)]], Field(min_length=1, max_length=8)]
RewardWeights = Annotated[dict[str, float] | None, BeforeValidator(_checked_weights)]
AgentName = Annotated[str, BeforeValidator(_checked_agent_name)]
AgentOrNone = Annotated[AgentName | None, BeforeValidator(_unless_none), NAMES_AGENTS]
Agents = Annotated[list[AgentName], BeforeValidator(_as_list), NAMES_AGENTS]
# In Python the thing itself may stand for its name. Only the name is stored.
Code = Annotated[Any, PlainValidator(_checked_code), PlainSerializer(code_name), NAMES_CODE]
Observation = Annotated[Code, AfterValidator(_features_unless_given)]
