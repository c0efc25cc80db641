"""`"package.module:name"`, by which a user names code of their own."""

import hashlib
import importlib
import os
import re
import sys
from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from trefliki.errors import ArgumentError, TreflikiError, unknown, with_place

_IMPORT = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")

# Things by their names, on a worker that has been sent them in the place of their modules.
AT_HAND: ContextVar[Mapping[str, Any]] = ContextVar("at_hand")


def is_import(spec: object) -> bool:
    return isinstance(spec, str) and bool(_IMPORT.fullmatch(spec)) and not os.path.exists(spec)  # noqa: PTH110


def resolved(spec: Any, kind: str, error: type[TreflikiError] = ArgumentError) -> Any:
    """The thing that a text names. Anything else is returned as it is."""
    if not is_import(spec):
        return spec
    if spec in (at_hand := AT_HAND.get({})):
        return at_hand[spec]
    module_name, attributes = spec.split(":")
    try:
        found: Any = importlib.import_module(module_name)
    except (Exception, SystemExit) as problem:
        cause = f"importing {module_name} raised {with_place(problem)}.{_cure(spec, problem)}"
        raise error(f"Cannot load the {kind} {spec}: {cause}") from problem
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            public = [name for name in dir(found) if not name.startswith("_")]
            raise error(f"Cannot load the {kind} {spec}. {unknown('name', attribute, public)}")
        found = getattr(found, attribute)
    return found


def name_of(thing: Any) -> str:
    """What messages and configs call a function or a class, or an object by its class."""
    if isinstance(thing, str):
        return thing
    named = getattr(thing, "func", thing)  # A partial goes by its function.
    named = named if hasattr(named, "__qualname__") else type(named)
    return f"{named.__module__}:{named.__qualname__}"


def source_digest(spec: str) -> str | None:
    """The SHA-256 of the module that a name points into, once that is imported."""
    source = getattr(sys.modules.get(spec.split(":")[0]), "__file__", None)
    return (
        hashlib.sha256(Path(source).read_bytes()).hexdigest()
        if source and Path(source).is_file()
        else None
    )


def as_import(spec: str) -> str | None:
    """What `folder/policy.py:act` was probably meant to be."""
    file, colon, name = spec.rpartition(":")
    module = re.sub(r"[/\\]", ".", file[:-3]).lstrip(".")
    return f"{module}:{name}" if colon and file.endswith(".py") else None


def _cure(spec: str, problem: BaseException) -> str:
    if isinstance(problem, SystemExit):
        return ' Put what it does as a script under `if __name__ == "__main__":`.'
    if not isinstance(problem, ModuleNotFoundError):
        return ""
    if meant := as_import(spec):
        return f" Leave out the .py: {meant}."
    return f" {problem.name} must be installed, or lie in the current folder."


def module_of(thing: Any) -> str:
    """The module that a name points into, or in which something was written."""
    named = getattr(thing, "func", thing)
    if isinstance(named, str):
        return named.partition(":")[0]
    return str((named if hasattr(named, "__qualname__") else named.__class__).__module__)
