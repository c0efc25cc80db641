"""Writes the parts of the docs that follow from the code: `python docs/generate.py`."""

import dataclasses
import inspect
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import trefliki.arena
import trefliki.errors
import trefliki.openspiel
import trefliki.solver
import trefliki.train
from trefliki.train.config import Config, keys_of

DOCS = Path(__file__).parent
MODULES = (
    trefliki,
    trefliki.arena,
    trefliki.solver,
    trefliki.train,
    trefliki.openspiel,
    trefliki.errors,
)
MADE_BY_USERS = (
    "Batch",
    "Game",
    "Rules",
    "State",
    "env",
    "parallel_env",
    "raw_env",
    "self_play_env",
)
_KEYS = re.compile(r"\| Key \| Default \| \|\n(?:\|.*\n)+")


def signature(function: Callable[..., Any]) -> str:
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([one.replace(annotation=one.empty) for one in parameters]))


def members(thing: type) -> list[str]:
    own = [base for base in thing.__mro__ if base.__module__.startswith("trefliki")]
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    names = {key for base in own for key in vars(base) if hasattr(thing, key)}
    names |= {field.name for field in fields}
    return sorted(name for name in names if not name.startswith("_"))


def _row(name: str, thing: Any, called: bool) -> str:
    described = inspect.isroutine(thing) or inspect.isclass(thing) or isinstance(thing, property)
    summary = ((described and thing.__doc__) or "").strip().partition("\n")[0]
    call = re.sub(r"\(self,? ?", "(", signature(thing)) if called else ""
    return f"| `{name}{call}` | {summary.replace('|', '/')} |"


def reference() -> str:
    lines = ["# Reference", "", "Every public name. `python docs/generate.py` writes this page."]
    for module in MODULES:
        lines += ["", f"## {module.__name__}", "", "| Name | |", "| --- | --- |"]
        for name in module.__all__:
            thing = getattr(module, name)
            lines.append(_row(name, thing, inspect.isfunction(thing) or name in MADE_BY_USERS))
            if inspect.isclass(thing) and not issubclass(thing, BaseException):
                for member in members(thing):
                    found = getattr(thing, member, None)
                    lines.append(_row(f"{name}.{member}", found, callable(found)))
    return "\n".join(lines) + "\n"


def config_keys() -> str:
    rows = ["| Key | Default | |", "| --- | --- | --- |"]
    for name, declared, default in keys_of(Config()):
        if name != "rules":
            value = (
                f"{default:_}"
                if type(default) is int
                else json.dumps("none" if default is None else default)
            )
            rows.append(f"| `{name}` | `{value}` | {declared.description} |")
    return "\n".join(rows) + "\n"


def pages() -> dict[Path, str]:
    training = (DOCS / "training.md").read_text("utf-8")
    return {
        DOCS / "reference.md": reference(),
        DOCS / "training.md": _KEYS.sub(lambda _: config_keys(), training),
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
