"""Dataclasses as versioned JSON, and the one reader for all of them."""

import json
from collections import Counter
from typing import Any, ClassVar, Self, TypeVar

from trefliki.errors import ResultsError, TreflikiError, because, shown
from trefliki.storage.files import PathLike, decode, read_bytes, user_path, write_whole

FORMAT_VERSION = 1
SIZE_LIMIT = 256 * 1024**2

Stored = TypeVar("Stored")


def header(kind: str, version: int = FORMAT_VERSION) -> dict[str, Any]:
    return {"format": f"trefliki {kind}", "format_version": version}


def as_json(kind: str, result: Any) -> str:
    """A dataclass as JSON. Fields that do not apply are left out."""
    document = header(kind) | _fields(result)
    return json.dumps(document, indent=2, allow_nan=False, default=_fields) + "\n"


def read_json(path: PathLike, kind: str, shape: type[Stored]) -> Stored:
    content = read_bytes(path, kind, SIZE_LIMIT, ResultsError)
    return from_json(content, str(path), kind, shape, ResultsError)


def from_json(
    content: bytes,
    source: str,
    kind: str,
    shape: type[Stored],
    error: type[TreflikiError],
    newest: int = FORMAT_VERSION,
) -> Stored:
    """What a file holds, in the `shape` of a dataclass. `source` is what messages call the file."""
    from pydantic import TypeAdapter, ValidationError  # A plain game does not wait for it.

    def unusable(fault: str, reason: str = "damaged") -> TreflikiError:
        message = f"Cannot read {source} as a {kind} file: {fault}. Use a whole, unedited one."
        return because(error(message), reason)

    text, hooks = (
        decode(content, source, error),
        {"parse_constant": _finite, "parse_float": _finite},
    )
    try:
        fields = json.loads(text, object_pairs_hook=_object, **hooks)  # type: ignore[arg-type]
    except json.JSONDecodeError as problem:
        unfinished = problem.pos >= len(text.rstrip()) or problem.msg.startswith("Unterminated")
        cause = "it is cut short" if unfinished else f"it is not valid JSON ({problem.msg})"
        raise unusable(
            f"at line {problem.lineno}, column {problem.colno} {cause}",
            "cutShort" if unfinished else "notRecord",
        ) from None
    except RecursionError:
        raise unusable("it is nested too deeply") from None
    except ValueError as problem:
        raise unusable(str(problem)[:120]) from None
    if not isinstance(fields, dict) or fields.pop("format", None) != f"trefliki {kind}":
        raise unusable("it holds something else", "notRecord")
    if (version := fields.pop("format_version", None)) not in range(1, newest + 1):
        message = f"{source} has format_version {shown(version)}, and this release reads {newest}."
        raise because(error(f"{message} Upgrade trefliki."), "newer")
    try:
        return TypeAdapter(shape).validate_python(fields)
    except ValidationError as problem:
        first = problem.errors()[0]
        place, reason = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise unusable(f"{shown(place)}: {reason.rstrip('.')}") from None


def _fields(result: Any) -> dict[str, Any]:
    return {name: value for name, value in result.__getstate__().items() if value is not None}


def _finite(text: str) -> float:
    if not abs(number := float(text)) < float("inf"):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {shown(key)} appears twice")
    return found


class Kept:
    """A result that saves as JSON, and loads again."""

    _kind: ClassVar[str]

    def to_json(self) -> str:
        return as_json(self._kind, self)

    def save(self, path: PathLike) -> None:
        write_whole(user_path(path), self.to_json())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote, or what the command printed with `--json`."""
        return read_json(path, cls._kind, cls)
