"""Results as versioned JSON, and the one reader for all of them."""

import json
from dataclasses import asdict
from typing import Annotated, Any, TypeVar

from pydantic import PlainValidator, TypeAdapter, ValidationError

from trefliki.errors import ResultsError, RulesError, shown
from trefliki.files import PathLike, decode, read_bytes
from trefliki.game.rules import Rules, rules_from

FORMAT_VERSION = 1
SIZE_LIMIT = 16 * 1024**2

Stored = TypeVar("Stored")


def _rules(options: Any) -> Rules:
    if not isinstance(options, dict):
        raise RulesError(f"expected a table of rule options, not {shown(options)}")
    return rules_from(options)


StoredRules = Annotated[Rules, PlainValidator(_rules)]


def as_json(kind: str, result: Any) -> str:
    """A dataclass as JSON. Fields that do not apply are left out."""
    fields = asdict(result, dict_factory=lambda pairs: {k: v for k, v in pairs if v is not None})
    header = {"format": f"trefliki {kind}", "format_version": FORMAT_VERSION}
    return json.dumps(header | fields, indent=2, allow_nan=False) + "\n"


def read_json(path: PathLike, kind: str, shape: type[Stored]) -> Stored:
    text = decode(read_bytes(path, kind, SIZE_LIMIT, ResultsError), str(path), ResultsError)
    try:
        fields = json.loads(text, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError) as problem:
        raise _unusable(path, kind, f"it is cut off or damaged ({str(problem)[:120]})") from None
    if not isinstance(fields, dict) or fields.get("format") != f"trefliki {kind}":
        raise _unusable(path, kind, "it holds something else")
    if (version := fields.get("format_version")) != FORMAT_VERSION:
        raise ResultsError(
            f"{path} has format_version {shown(version)}, and this release reads "
            f"{FORMAT_VERSION}. Upgrade trefliki."
        )
    try:
        return TypeAdapter(shape).validate_python(fields)
    except ValidationError as problem:
        first = problem.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise _unusable(path, kind, f"{place}: {first['msg']}") from None


def _finite(text: str) -> float:
    if not abs(number := float(text)) < float("inf"):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _unusable(path: PathLike, kind: str, reason: str) -> ResultsError:
    return ResultsError(f"Cannot read {path} as a {kind} file: {reason}. Check the file.")
