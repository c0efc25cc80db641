"""The kinds of value that a config holds."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, PlainValidator

from trefliki.game.positions import Positions
from trefliki.game.starts import Starts
from trefliki.support.messages import shown
from trefliki.support.user_code import name_of


def whole(value: Any) -> Any:
    """TOML reads `1e6` as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _unless_none(value: Any) -> Any:
    """TOML has no word for nothing."""
    return None if lower(value) == "none" else value


def _code(value: Any) -> Any:
    if not (value is None or isinstance(value, str | Positions) or callable(value)):
        raise ValueError(f'it must be a "module:name", not {shown(value)}')
    return _unless_none(value)


def _code_name(value: Any) -> str | None:
    if isinstance(value, Positions):
        return f"<positions {Starts(value, value.rules).fingerprint()}>"
    return value and name_of(value)


_LARGEST = 1e30  # Torch works in 32 bits.
NAMES_CODE = "names code"  # Marks a key whose class or function travels with a sweep.
NAMES_AGENTS = "names agents"  # Marks a key whose paths are resolved, and travel with a sweep.

Whole = Annotated[int, BeforeValidator(whole), Field(ge=0, lt=2**63)]
Count = Annotated[Whole, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=_LARGEST)]
Weight = Annotated[float, Field(ge=0, le=_LARGEST)]
Widths = Annotated[list[Annotated[Count, Field(le=4096)]], Field(min_length=1, max_length=8)]
AgentOrNone = Annotated[str | None, BeforeValidator(_unless_none), NAMES_AGENTS]
Agents = Annotated[
    list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v), NAMES_AGENTS
]
# In Python the thing itself may stand for its name. Only the name is stored.
Code = Annotated[Any, PlainValidator(_code), PlainSerializer(_code_name), NAMES_CODE]


def key(default: Any, description: str, **limits: Any) -> Any:
    """The description is the key's line in docs/training.md."""
    return Field(default, description=description, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)
