"""Users' own code: loading it by `"package.module:name"`, and running it."""

import hashlib
import os
import pkgutil
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from trefliki.errors import AgentError, ArgumentError, TreflikiError
from trefliki.inputs.messages import shown, unknown

_IMPORT = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_NOT_THE_USERS = ("trefliki.", "importlib", "contextlib", "pkgutil")
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))

# Things by their names, on a worker that has been sent them in the place of their modules.
AT_HAND: ContextVar[Mapping[str, Any]] = ContextVar("at_hand")


def is_import(spec: object) -> bool:
    return isinstance(spec, str) and bool(_IMPORT.fullmatch(spec)) and not os.path.exists(spec)


def resolved(spec: Any, kind: str, error: type[TreflikiError] = ArgumentError) -> Any:
    """The thing that a text names. Anything else is returned as it is."""
    if not is_import(spec):
        return spec
    at_hand = AT_HAND.get({})
    if spec in at_hand:
        return at_hand[spec]
    try:
        return pkgutil.resolve_name(spec)
    except (Exception, SystemExit) as problem:
        raise error(f"Cannot load the {kind} {spec}: {_import_fault(spec, problem)}") from problem


def named_thing(spec: Any, kind: str) -> Any:
    """As `resolved`, where a text can be nothing but an import."""
    if isinstance(spec, str) and not is_import(spec):
        module, dot, name = spec.rpartition(".")
        meant = as_import(spec) or (f"{module}:{name}" if dot else "my_module:name")
        raise ArgumentError(
            f"A text for the {kind} must be a 'module:name', such as {meant!r}, not {shown(spec)}."
        )
    return resolved(spec, kind)


def name_of(thing: Any) -> str:
    """What messages and configs call a function or a class, or an object by its class."""
    if isinstance(thing, str):
        return thing
    named = getattr(thing, "func", thing)  # A partial goes by its function.
    if not (hasattr(named, "__qualname__") and hasattr(named, "__module__")):
        named = type(named)
    return f"{named.__module__}:{named.__qualname__}"


def module_of(thing: Any) -> str:
    """The module that a name points into, or in which something was written."""
    return name_of(thing).partition(":")[0]


def is_installed(module: str) -> bool:
    """Whether a module is Python's, ours or a library's, and so not one of the user's own."""
    package = module.partition(".")[0]
    if package == "__main__":
        return False
    file = getattr(sys.modules.get(package), "__dict__", {}).get("__file__")
    if package == "trefliki" or not file:
        return package == "trefliki" or package in sys.stdlib_module_names
    return _is_library_file(file)


def source_digest(spec: str) -> str | None:
    """The SHA-256 of the module that a name points into, once that is imported."""
    source = getattr(sys.modules.get(module_of(spec)), "__file__", None)
    if not source or not Path(source).is_file():
        return None
    return hashlib.sha256(Path(source).read_bytes()).hexdigest()


def as_import(spec: str) -> str | None:
    """How `folder/policy.py:act` is written as an import."""
    file, colon, name = spec.rpartition(":")
    if not colon or not file.endswith(".py"):
        return None
    module = re.sub(r"[/\\]", ".", file.removesuffix(".py")).lstrip(".")
    return f"{module}:{name}"


@contextmanager
def blaming(
    culprit: str, error: type[TreflikiError] = ArgumentError, when: str = ""
) -> Iterator[None]:
    """Runs a user's code. Whatever it raises, `sys.exit()` too, becomes an error that names it."""
    try:
        yield
    except AgentError:
        raise
    except (Exception, SystemExit) as problem:
        detail = str(problem) if isinstance(problem, TreflikiError) else with_place(problem)
        raise error(f"{culprit} raised {detail.rstrip('.')}{when}.") from problem


def with_place(problem: BaseException) -> str:
    """An exception from a user's code, with the last line of theirs that it passed through."""
    place = ""
    for frame, line in traceback.walk_tb(problem.__traceback__):
        file = frame.f_code.co_filename
        module = str(frame.f_globals.get("__name__"))
        if not module.startswith(_NOT_THE_USERS) and not _is_library_file(file):
            place = f" at {file}, line {line}"
    return f"{problem!r}{place}"


def _is_library_file(file: str) -> bool:
    return file.startswith((*_LIBRARY_FOLDERS, "<frozen ")) or "site-packages" in file


def _import_fault(spec: str, problem: BaseException) -> str:
    module = module_of(spec)
    # A module that failed to run is not kept, so here only the name is missing from it.
    if isinstance(problem, AttributeError) and module in sys.modules:
        public = [name for name in dir(problem.obj) if not name.startswith("_")]
        return unknown("name", problem.name, public)

    fault = f"importing {module} raised {with_place(problem)}."
    if isinstance(problem, SystemExit):
        return f'{fault} Put what it does as a script under `if __name__ == "__main__":`.'
    if isinstance(problem, ModuleNotFoundError) and as_import(spec):
        return f"{fault} Leave out the .py: {as_import(spec)}."
    if isinstance(problem, ModuleNotFoundError):
        return f"{fault} {problem.name} must be installed, or lie in the current folder."
    return fault
