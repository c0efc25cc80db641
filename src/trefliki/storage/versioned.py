"""Results as versioned JSON, and the one check of every format's version."""

import json
import os
from collections import Counter
from dataclasses import fields
from typing import Any, ClassVar, Self, TypeVar

from trefliki.errors import ResultsError, TreflikiError
from trefliki.inputs.checks import int_if_whole
from trefliki.inputs.messages import shown, with_reason
from trefliki.storage.files import PathLike, read_bytes, user_path, write_whole
from trefliki.storage.kinds import kind_of, not_a

FORMAT_VERSION = 1
SIZE_LIMIT = 256 * 1024**2

Stored = TypeVar("Stored")


class JsonResult:
    """A dataclass that saves as JSON, and loads again."""

    _kind: ClassVar[str]  # Its `format` is "trefliki" and this.
    _file_name: ClassVar[str] = ""  # Inside its folder, if it has one.

    def to_json(self) -> str:
        """The result as one JSON object, which `load` reads."""
        return as_json(self._kind, self)

    def save(self, path: PathLike) -> None:
        """Write `to_json()` to a file.

        Args:
            path: The file. One that is there already is replaced.
        """
        write_whole(user_path(path), self.to_json())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote, what `--json` printed, or a tournament's or a sweep's folder.

        Args:
            path: The file, or the folder.
        """
        file = user_path(path)
        if os.path.isdir(file):
            file /= cls._file_name
        return read_json(file, cls._kind, cls)


def header(kind: str, version: int = FORMAT_VERSION) -> dict[str, Any]:
    return {"format": f"trefliki {kind}", "format_version": version}


def check_version(version: object, newest: int, source: str, error: type[TreflikiError]) -> int:
    """The `format_version` of a file, if this release reads it. `source` opens the message."""
    version = int_if_whole(version)
    if type(version) is int and 1 <= version <= newest:
        return version
    if type(version) is int and version > newest:
        message = f"format_version is {shown(version)}, and this release reads up to {newest}"
        raise with_reason(error(f"{source} {message}. Upgrade trefliki."), "newer")

    found = "missing" if version is None else shown(version)
    message = f"format_version is {found}, and must be a whole number without quotes, such as 1"
    raise with_reason(error(f"{source} {message}."), "noVersion")


def as_json(kind: str, result: Any) -> str:
    """A dataclass as JSON. Fields that do not apply are left out."""
    document = header(kind) | _stored_fields(result)
    return json.dumps(document, indent=2, allow_nan=False, default=_stored_fields) + "\n"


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

    def unusable(fault: str, reason: str, **values: int) -> TreflikiError:
        if kind_of(content) not in (None, kind):
            return with_reason(error(not_a(kind, source, content)), "notRecord")
        message = f"Cannot read {source} as a {kind} file: {fault}. Use a whole, unedited one."
        return with_reason(error(message), reason, **values)

    try:
        document = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as problem:
        place = f"at line {problem.lineno}, column {problem.colno}"
        if problem.pos >= len(problem.doc.rstrip()) or problem.msg.startswith("Unterminated"):
            raise unusable(f"{place} it is cut short", "cutShort") from None
        fault = f"{place} it is not valid JSON ({problem.msg})"
        raise unusable(fault, "notJson", line=problem.lineno) from None
    except UnicodeDecodeError:
        raise unusable("it is not UTF-8 text", "notRecord") from None
    except RecursionError:
        raise unusable("it is nested too deeply", "damaged") from None
    except ValueError as problem:
        raise unusable(str(problem)[:120], "damaged") from None

    found = document.pop("format", None) if isinstance(document, dict) else None
    if found != f"trefliki {kind}":
        raise with_reason(error(not_a(kind, source, content)), "notRecord")
    check_version(document.pop("format_version", None), newest, f"{source}: its", error)
    try:
        return validated(document, shape)
    except ValueError as problem:
        raise unusable(str(problem), "damaged") from None


def validated(document: Any, shape: type[Stored]) -> Stored:
    """Parsed JSON in a `shape`. A `ValueError` names the first value that does not fit."""
    from pydantic import ConfigDict, TypeAdapter, ValidationError  # A plain game does not wait.

    # pydantic takes a config only for a container of dataclasses.
    adapter = TypeAdapter(list[shape], config=ConfigDict(allow_inf_nan=False))  # type: ignore[valid-type]
    try:
        [result] = adapter.validate_python([document])
    except ValidationError as problem:
        first = problem.errors()[0]
        place = ".".join(map(str, first["loc"][1:]))
        fault = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise ValueError(f"{shown(place)}: {fault}") from None
    return result


def set_fields(result: Any) -> dict[str, Any]:
    """A dataclass's fields, but for those that are None or do not take part in comparisons."""
    values = {field.name: getattr(result, field.name) for field in fields(result) if field.compare}
    return {name: value for name, value in values.items() if value is not None}


def _stored_fields(result: Any) -> dict[str, Any]:
    """A dataclass may say with a method `_stored` what is to be stored of it."""
    stored: dict[str, Any] = result._stored() if hasattr(result, "_stored") else set_fields(result)
    return stored


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Libraries keep the last of two equal keys, which would be a guess."""
    values = dict(pairs)
    if len(values) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {shown(key)} appears twice")
    return values
