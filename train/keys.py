"""The kinds of value that a config holds."""

import inspect
import os
from collections.abc import Mapping
from numbers import Number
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
from trefliki.inputs.checks import as_list, int_if_whole, is_listing
from trefliki.inputs.labels import label
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import is_import, name_of
from trefliki.system.threads import MOST_THREADS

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


def _checked_agent(value: Any) -> Any:
    if value is None or isinstance(value, Number | Mapping) or is_listing(value):
        raise ValueError(
            f"it must be an agent, not {shown(value)}. Give a built-in name, a path, a "
            '"module:name", or in Python anything that load_agent takes'
        )
    return value


def _agent_unless_none(value: Any) -> Any:
    return None if _unless_none(value) is None else _checked_agent(value)


def _checked_code(value: Any) -> Any:
    if not (value is None or isinstance(value, str | Positions) or callable(value)):
        raise ValueError(f'it must be a "module:name", not {shown(value)}')
    return _unless_none(value)


def _features_unless_given(value: Any) -> Any:
    return "features" if value is None else value


def agent_text(value: Any) -> str | None:
    """What a config stores of an agent. For an object, that is only that one was given."""
    return value if value is None or isinstance(value, str) else f"<{label(value)}>"


def code_text(value: Any) -> str | None:
    """Likewise for code, of which a plain function or class goes by its import."""
    if isinstance(value, Positions):
        return f"<positions {Starts(value, value.rules).sha256()}>"
    if inspect.isfunction(value) or inspect.isclass(value):
        return name_of(value) if is_import(name_of(value)) else agent_text(value)
    return agent_text(value)


def stands_for_object(value: Any) -> bool:
    """Whether a stored text only says that the key was given as an object, in Python."""
    return isinstance(value, str) and "<" in value and not os.path.exists(value)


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
# In Python the thing itself may stand for its name.
AnyAgent = Annotated[Any, PlainValidator(_checked_agent), PlainSerializer(agent_text)]
AgentOrNone = Annotated[
    Any, PlainValidator(_agent_unless_none), PlainSerializer(agent_text), NAMES_AGENTS
]
Agents = Annotated[list[AnyAgent], BeforeValidator(as_list), NAMES_AGENTS]
Code = Annotated[Any, PlainValidator(_checked_code), PlainSerializer(code_text), NAMES_CODE]
Observation = Annotated[Code, AfterValidator(_features_unless_given)]
Threads = Annotated[Annotated[Count, Field(le=MOST_THREADS)] | None, BeforeValidator(_unless_none)]
